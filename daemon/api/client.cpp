// SPDX-License-Identifier: Apache-2.0
#include "daemon/api/client.h"

#include <chrono>

#include <grpcpp/create_channel_posix.h>
#include <grpcpp/support/channel_arguments.h>

#include "daemon/base/unix_socket.h"
#include "daemon/service/runtime_dir.h"
#include "keywall/v1/keywall.grpc.pb.h"

namespace keywall::api {
namespace {

using Stub = v1::Keywall::Stub;

constexpr std::chrono::minutes patience(2);

// Connecting by hand gives the real errno, and leaves proxies and resolvers out of it.
Result<std::unique_ptr<Stub>> connect()
{
    auto socket = connect_socket(service::RuntimeDir::from_environment().admin_socket());
    if (!socket)
        return fail("{}; is keywalld running?", socket.error().message);
    grpc::ChannelArguments arguments;
    arguments.SetMaxReceiveMessageSize(-1);
    return v1::Keywall::NewStub(
        grpc::CreateCustomInsecureChannelFromFd("localhost", socket->release(), arguments));
}

Failure failure_of(const grpc::Status &status)
{
    if (status.error_code() == grpc::DEADLINE_EXCEEDED)
        return fail("the daemon did not answer in time");
    if (status.error_code() == grpc::UNAVAILABLE || status.error_code() == grpc::CANCELLED)
        return fail("the daemon closed the connection: it has stopped, or has too many clients");
    return fail("{}", status.error_message());
}

template <typename Request, typename Reply>
Result<Reply> unary(grpc::Status (Stub::*method)(grpc::ClientContext *, const Request &, Reply *),
                    const Request &request)
{
    const auto stub = connect();
    if (!stub)
        return fail(stub.error());
    grpc::ClientContext context;
    context.set_deadline(std::chrono::system_clock::now() + patience);
    Reply reply;
    if (const grpc::Status status = (**stub.*method)(&context, request, &reply); !status.ok())
        return failure_of(status);
    return reply;
}

} // namespace

Result<v1::StatusReply> call(const v1::StatusRequest &request)
{
    return unary(&Stub::Status, request);
}

Result<v1::DomainsReply> call(const v1::DomainsRequest &request)
{
    return unary(&Stub::Domains, request);
}

Result<v1::ReloadReply> call(const v1::ReloadRequest &request)
{
    return unary(&Stub::Reload, request);
}

Result<v1::WhyReply> call(const v1::WhyRequest &request)
{
    return unary(&Stub::Why, request);
}

Result<v1::MetricsReply> call(const v1::MetricsRequest &request)
{
    return unary(&Stub::Metrics, request);
}

Result<> call(const v1::EventsRequest &request,
              const std::function<bool(const v1::EventsReply &)> &take)
{
    const auto stub = connect();
    if (!stub)
        return fail(stub.error());
    grpc::ClientContext context;
    if (!request.follow())
        context.set_deadline(std::chrono::system_clock::now() + patience);
    const auto stream = (*stub)->Events(&context, request);
    for (v1::EventsReply reply; stream->Read(&reply);) {
        if (!take(reply)) {
            context.TryCancel();
            return {};
        }
    }
    if (const grpc::Status status = stream->Finish(); !status.ok())
        return failure_of(status);
    return {};
}

} // namespace keywall::api
