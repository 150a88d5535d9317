// SPDX-License-Identifier: Apache-2.0
#include "daemon/kernel/module.h"

#include <fcntl.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>

#include "daemon/base/text.h"
#include "daemon/policy/kernel.h"

namespace keywall {
namespace {

// All that the module queues.
constexpr size_t batch_size = 256;

Failure refusal_at(const policy::Policy &policy, policy::Position position, const Error &cause)
{
    const policy::Diagnostic diagnostic{policy.file, position, "kernel: " + cause.message};
    return Failure(Error{diagnostic.text(), cause.code});
}

Result<> send_policy(const Fd &device, const policy::Policy *policy)
{
    const auto request = std::make_unique<kw_kernel_apply>();
    request->refusal.region = request->refusal.rule = -1;
    if (policy != nullptr) {
        request->policy = policy->kernel->rules;
        request->policy.flags = (policy->flags & KW_GRANT_AUDIT) != 0 ? KW_KERNEL_AUDIT : 0;
    }
    if (ioctl(device.get(), KW_KERNEL_APPLY, request.get()) == 0)
        return {};

    Error cause = fail_errno("keywall.ko refused the policy").value();
    if (request->refusal.reason[0] != '\0')
        cause.message = field_text(request->refusal.reason);
    if (policy == nullptr)
        return fail(cause, "can't lift the kernel policy");
    return refusal_at(*policy, policy->kernel->position_of(request->refusal), cause);
}

} // namespace

Module::Module() : readiness_(epoll_create1(EPOLL_CLOEXEC)) {}

Result<> Module::open_device()
{
    Fd device(open(KW_KERNEL_DEVICE, O_RDWR | O_NONBLOCK | O_CLOEXEC));
    if (!device && errno == ENOENT)
        return Failure(Error{"keywall.ko isn't loaded; run \"modprobe keywall\"", ENOENT});
    if (!device)
        return fail_errno("can't open {}", KW_KERNEL_DEVICE);
    if (const int version = ioctl(device.get(), KW_KERNEL_GET_VERSION);
        version != KW_KERNEL_VERSION)
        return Failure(
            Error{fmt::format(
                      "the loaded keywall.ko has interface {}, and this daemon needs {}; load the "
                      "module of this release",
                      version, KW_KERNEL_VERSION),
                  EPROTO});
    epoll_event readable{.events = EPOLLIN, .data = {}};
    if (epoll_ctl(readiness_.get(), EPOLL_CTL_ADD, device.get(), &readable) != 0)
        return fail_errno("can't wait for {}", KW_KERNEL_DEVICE);
    device_ = std::move(device);
    lost_seen_ = 0;
    return {};
}

Result<> Module::apply(const policy::Policy *policy)
{
    const std::scoped_lock lock(mutex_);
    if (const auto opened = device_ ? Result<>() : open_device(); !opened) {
        if (policy != nullptr)
            return refusal_at(*policy, policy->kernel->position, opened.error());
        // Without the module, or the right or the means to use it, there is nothing that we can
        // lift.
        const int code = opened.error().code;
        return code == ENOENT || code == EACCES || code == EPERM || code == EPROTO ? Result<>()
                                                                                   : opened;
    }
    auto sent = send_policy(device_, policy);
    if (sent)
        policy_ = policy != nullptr ? policy->name : "";
    if (policy_.empty())
        device_.reset();
    return sent;
}

ModuleEvents Module::take_events()
{
    const std::scoped_lock lock(mutex_);
    ModuleEvents taken;
    if (!device_)
        return taken;
    taken.policy = policy_;
    taken.events.resize(batch_size);
    const ssize_t size =
        read(device_.get(), taken.events.data(), batch_size * sizeof(kw_kernel_event));
    taken.events.resize(size > 0 ? size / sizeof(kw_kernel_event) : 0);

    // Events are lost when the queue is full, so there are then others to take.
    if (const auto state = std::make_unique<kw_kernel_state>();
        size > 0 && ioctl(device_.get(), KW_KERNEL_GET_STATE, state.get()) == 0)
        taken.lost = state->events_lost - std::exchange(lost_seen_, state->events_lost);
    return taken;
}

Result<std::unique_ptr<ModuleStatus>> Module::status()
{
    const std::scoped_lock lock(mutex_);
    if (!device_)
        return nullptr;
    auto status = std::make_unique<ModuleStatus>();
    status->policy = policy_;
    if (ioctl(device_.get(), KW_KERNEL_GET_STATE, &status->state) != 0)
        return fail_errno("can't read the state of keywall.ko");
    return status;
}

} // namespace keywall
