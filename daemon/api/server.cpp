// SPDX-License-Identifier: Apache-2.0
#include "daemon/api/server.h"

#include <chrono>
#include <optional>

#include <grpc/support/log.h>
#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/resource_quota.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>
#include <grpcpp/server_posix.h>

#include "daemon/api/explain.h"
#include "daemon/api/metrics.h"
#include "daemon/api/peers.h"
#include "daemon/api/replies.h"
#include "daemon/api/worker.h"
#include "daemon/base/text.h"
#include "keywall/v1/keywall.grpc.pb.h"
#include "keywall/v1/sdk.grpc.pb.h"

namespace keywall::api {
namespace {

using service::Viewer;

constexpr int max_message_size = 1 << 20;
constexpr int max_calls_per_connection = 8;
constexpr int max_reflection_threads = 4; // Reflection is the only service that holds a thread.
constexpr size_t events_per_reply = 128;

grpc::Status status_of(const Result<> &result)
{
    if (result)
        return grpc::Status::OK;
    const std::string message = printable(result.error().message);
    switch (result.error().code) {
    case ENOENT:
        return {grpc::NOT_FOUND, message};
    case EPERM:
        return {grpc::PERMISSION_DENIED, message};
    case EDQUOT:
        return {grpc::RESOURCE_EXHAUSTED, message};
    case ENOKEY:
    case ENOTSUP:
        return {grpc::FAILED_PRECONDITION, message};
    default:
        return {grpc::INTERNAL, message};
    }
}

grpc::Status unknown_caller()
{
    return {grpc::UNAUTHENTICATED, "can't tell who is calling"};
}

// One Events call. It holds no thread, has at most one write in flight, and deletes itself.
class EventStream final : public grpc::ServerWriteReactor<v1::EventsReply> {
public:
    explicit EventStream(const grpc::Status &refusal) : busy_(true) { Finish(refusal); }

    EventStream(service::EventLog &log, Viewer viewer, bool follow) : follow_(follow), busy_(true)
    {
        reader_.emplace(log, viewer,
                        follow ? std::function<void()>([this] { advance(); }) : nullptr);
        reply_ = events_reply(reader_->take(events_per_reply));
        StartWrite(&reply_);
    }

    void OnWriteDone(bool ok) override
    {
        {
            const std::scoped_lock lock(mutex_);
            busy_ = false;
            broken_ = broken_ || !ok;
        }
        advance();
    }

    void OnCancel() override
    {
        {
            const std::scoped_lock lock(mutex_);
            broken_ = true;
        }
        advance();
    }

    void OnDone() override
    {
        reader_.reset(); // Waits for a wake-up in progress.
        delete this;
    }

private:
    void advance()
    {
        std::unique_lock lock(mutex_);
        if (busy_)
            return;
        const bool broken = broken_;
        const auto batch = broken ? service::EventBatch() : reader_->take(events_per_reply);
        const bool has_news = !batch.events.empty() || batch.lost != 0;
        if (!has_news && follow_ && !broken)
            return;
        busy_ = true;
        lock.unlock();

        if (has_news) {
            reply_ = events_reply(batch);
            StartWrite(&reply_);
        } else {
            Finish(broken ? grpc::Status::CANCELLED : grpc::Status::OK);
        }
    }

    const bool follow_ = false;
    std::mutex mutex_; // Guards the two flags.
    bool busy_;        // A write is in flight, or the call is finished.
    bool broken_ = false;
    v1::EventsReply reply_;
    std::optional<service::EventLog::Reader> reader_;
};

class Service final : public v1::Keywall::CallbackService {
public:
    using Context = grpc::CallbackServerContext;

    explicit Service(service::State &state) : state_(state) {}

    grpc::ServerUnaryReactor *Status(Context *context, const v1::StatusRequest *request,
                                     v1::StatusReply *reply) override
    {
        return defer(context, request, reply);
    }

    grpc::ServerUnaryReactor *Domains(Context *context, const v1::DomainsRequest *request,
                                      v1::DomainsReply *reply) override
    {
        return defer(context, request, reply);
    }

    grpc::ServerUnaryReactor *Reload(Context *context, const v1::ReloadRequest *request,
                                     v1::ReloadReply *reply) override
    {
        return defer(context, request, reply);
    }

    grpc::ServerUnaryReactor *Why(Context *context, const v1::WhyRequest *request,
                                  v1::WhyReply *reply) override
    {
        return defer(context, request, reply);
    }

    grpc::ServerUnaryReactor *Metrics(Context *context, const v1::MetricsRequest *request,
                                      v1::MetricsReply *reply) override
    {
        return defer(context, request, reply);
    }

    grpc::ServerWriteReactor<v1::EventsReply> *Events(Context *context,
                                                      const v1::EventsRequest *request) override
    {
        const auto viewer = viewer_of(context->peer());
        if (!viewer)
            return new EventStream(unknown_caller());
        state_.catch_up();
        return new EventStream(state_.events(), *viewer, request->follow());
    }

private:
    template <typename Request, typename Reply>
    grpc::ServerUnaryReactor *defer(Context *context, const Request *request, Reply *reply)
    {
        grpc::ServerUnaryReactor *reactor = context->DefaultReactor();
        const auto viewer = viewer_of(context->peer());
        const auto job = [=, this] {
            reactor->Finish(context->IsCancelled()
                                ? grpc::Status::CANCELLED
                                : status_of(answer(state_, *viewer, *request, *reply)));
        };
        if (!viewer)
            reactor->Finish(unknown_caller());
        else if (!(viewer->is_admin ? admins_ : users_).post(job))
            reactor->Finish({grpc::RESOURCE_EXHAUSTED, "the daemon is busy; try again"});
        return reactor;
    }

    service::State &state_;
    Worker admins_; // Apart, so that no user can keep an admin waiting.
    Worker users_;
};

// These calls only look things up, so they are answered on gRPC's own threads.
class SdkService final : public v1::Sdk::CallbackService {
public:
    using Context = grpc::CallbackServerContext;

    explicit SdkService(service::State &state) : state_(state) {}

    grpc::ServerUnaryReactor *RequestDomain(Context *context, const v1::DomainRequest *request,
                                            v1::DomainReply *reply) override
    {
        return finish(context, [&](pid_t caller) {
            return state_.holdings()
                .request(state_, caller, request->name())
                .map([&](auto granted) {
                    reply->set_grant(granted.grant_id);
                    reply->set_pkey(granted.pkey);
                });
        });
    }

    grpc::ServerUnaryReactor *ReleaseDomain(Context *context, const v1::DomainRequest *request,
                                            v1::ReleaseReply * /*reply*/) override
    {
        return finish(context, [&](pid_t caller) {
            return state_.holdings().release(state_, caller, request->name());
        });
    }

private:
    static grpc::ServerUnaryReactor *finish(Context *context,
                                            const std::function<Result<>(pid_t)> &work)
    {
        const auto viewer = viewer_of(context->peer());
        grpc::ServerUnaryReactor *reactor = context->DefaultReactor();
        reactor->Finish(viewer ? status_of(work(viewer->pid)) : unknown_caller());
        return reactor;
    }

    service::State &state_;
};

void set_limits(grpc::ServerBuilder &builder)
{
    builder.SetMaxReceiveMessageSize(max_message_size);
    // The size limit applies only after decompression.
    builder.SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_DEFLATE, false);
    builder.SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_GZIP, false);
    builder.AddChannelArgument(GRPC_ARG_ENABLE_PER_MESSAGE_DECOMPRESSION, 0);
    builder.AddChannelArgument(GRPC_ARG_MAX_CONCURRENT_STREAMS, max_calls_per_connection);
    builder.AddChannelArgument(GRPC_ARG_HTTP2_BDP_PROBE, 0);
    builder.AddChannelArgument(GRPC_ARG_ENABLE_CHANNELZ, 0);
    builder.SetSyncServerOption(grpc::ServerBuilder::NUM_CQS, 1);
    builder.SetResourceQuota(grpc::ResourceQuota().SetMaxThreads(max_reflection_threads));
}

} // namespace

struct Server::Parts {
    explicit Parts(service::State &state) : service(state), sdk(state) {}

    Service service;
    SdkService sdk;
    std::unique_ptr<grpc::Server> server;
    ConnectionQuota quota;
};

Server::Server(std::unique_ptr<Parts> parts) : parts_(std::move(parts)) {}

Server::~Server()
{
    parts_->server->Shutdown(std::chrono::system_clock::now());
}

Result<std::unique_ptr<Server>> Server::start(service::State &state)
{
    // gRPC would log what clients send, unescaped and without limit.
    gpr_set_log_function([](gpr_log_func_args * /*line*/) {});
    grpc::EnableDefaultHealthCheckService(true);
    grpc::reflection::InitProtoReflectionServerBuilderPlugin();

    auto parts = std::make_unique<Parts>(state);
    grpc::ServerBuilder builder;
    set_limits(builder);
    parts->server =
        builder.RegisterService(&parts->service).RegisterService(&parts->sdk).BuildAndStart();
    if (!parts->server)
        return fail("can't start the gRPC server");
    for (const char *name : {v1::Keywall::service_full_name(), v1::Sdk::service_full_name()})
        parts->server->GetHealthCheckService()->SetServingStatus(name, true);
    return std::unique_ptr<Server>(new Server(std::move(parts)));
}

void Server::serve(Fd connection)
{
    const auto viewer = viewer_of(connection.get());
    if (viewer && parts_->quota.admit(connection.get(), *viewer))
        grpc::AddInsecureChannelFromFd(parts_->server.get(), connection.release());
}

} // namespace keywall::api
