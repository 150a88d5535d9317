// SPDX-License-Identifier: Apache-2.0
#include "daemon/rollout/daemon.h"

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <thread>

#include "daemon/api/client.h"
#include "daemon/api/words.h"
#include "daemon/base/files.h"
#include "daemon/base/subprocess.h"
#include "daemon/base/text.h"
#include "daemon/systemd/manager.h"
#include "daemon/systemd/unit.h"
#include "sdk/abi/grant.h"

namespace keywall::rollout {
namespace {

using namespace std::chrono_literals;

constexpr const char *daemon_unit = "keywalld.service";

Result<v1::StatusReply> status(const std::string &policy = "")
{
    v1::StatusRequest request;
    request.set_name(policy);
    return api::call(request);
}

// Debian's range.
bool is_login_account(uid_t user)
{
    return user >= 1000 && user < 60000;
}

bool has_any(const v1::StatusReply &reply, const std::set<std::string> &names)
{
    return std::any_of(reply.policies().begin(), reply.policies().end(),
                       [&](const v1::Policy &policy) { return names.contains(policy.name()); });
}

// The hooks outlive the daemon, and only a daemon can change their rules. So run one for a moment.
Result<v1::StatusReply> status_of_stand_in()
{
    const auto command = real_path("/proc/self/exe");
    if (!command)
        return fail(command.error());
    auto daemon = Subprocess::start({directory_name(*command) + "/keywalld"});
    if (!daemon)
        return fail(daemon.error());
    for (; daemon->is_running(); std::this_thread::sleep_for(100ms)) {
        if (auto reply = status())
            return reply;
    }
    const auto ended = daemon->finish();
    return fail(
        "keywalld can't start, and its hooks are still in force ({}); \"keywalld --unload\" "
        "lifts every policy",
        ended ? "it gave no reason" : split(ended.error().message, "\n").back());
}

// A reload is refused for an error in any policy. A start goes on with the last good ones.
Result<v1::StatusReply> status_after_reload()
{
    const auto reply = api::call(v1::ReloadRequest());
    if (!reply)
        return fail(reply.error());
    if (!reply->errors().empty()) {
        const auto state = systemd::state_of(daemon_unit);
        if (!state || state->activity != "active")
            return fail("the daemon refused to reload: {}", reply->errors(0));
        if (const auto restarted = systemd::restart(daemon_unit); !restarted)
            return fail(restarted.error());
    }
    return status();
}

} // namespace

Result<> put_in_force(const std::string &policy, std::vector<std::string> &errors,
                      std::vector<std::string> &notes)
{
    if (const auto started = systemd::start(daemon_unit); !started)
        return fail(started.error());
    const auto reply = api::call(v1::ReloadRequest());
    if (!reply)
        return fail(reply.error());
    errors.insert(errors.end(), reply->errors().begin(), reply->errors().end());
    notes.insert(notes.end(), reply->notes().begin(), reply->notes().end());
    if (!reply->errors().empty())
        return fail("the daemon refused to reload");
    const auto now = status(policy);
    if (!now)
        return fail(now.error());
    if (!now->hooks())
        return fail("keywalld runs without its hooks, so it can't protect a unit");
    return {};
}

Result<> lift(const std::set<std::string> &policies)
{
    // No daemon has run since the boot, or "keywalld --unload" has cleared up after it.
    if (::access((directory_name(KW_GRANT_DIRECTORY) + "/matches").c_str(), F_OK) != 0)
        return {};
    auto now = status();
    if (!now)
        now = status_of_stand_in();
    else if (has_any(*now, policies))
        now = status_after_reload();
    if (!now)
        return fail(now.error());
    if (has_any(*now, policies))
        return fail("the daemon keeps the policy in force; see: keywall check");
    return {};
}

std::vector<std::string> policies_with_units()
{
    std::vector<std::string> names;
    const auto now = status().value_or(v1::StatusReply());
    for (const v1::Policy &policy : now.policies()) {
        if (!policy.units().empty())
            names.push_back(policy.name());
    }
    return names;
}

Result<Protection> protection_of(const std::string &policy, const std::string &unit)
{
    const auto now = status(policy);
    if (!now)
        return fail(now.error());
    Protection protection;
    v1::Level lowest = v1::LEVEL_FULL;
    for (const v1::Process &process : now->processes()) {
        if (!process.enrolled() || systemd::unit_of(process.pid()) != unit ||
            now->policies().empty() || process.grant() != now->policies(0).grant())
            continue;
        protection.pids.push_back(process.pid());
        protection.users.insert(process.uid());
        protection.roles[{api::role_of(process), api::word_for(Level_Name(process.level()))}]++;
        lowest = std::min(lowest, process.level());
        protection.level = api::word_for(Level_Name(lowest));
    }
    return protection;
}

Result<> check_no_deaths(const std::string &policy, std::timespec since,
                         const std::set<uid_t> &users)
{
    bool has_died = false;
    auto listed = api::call(v1::EventsRequest(), [&](const v1::EventsReply &reply) {
        for (const v1::Event &event : reply.events()) {
            has_died |=
                event.policy() == policy &&
                (!is_login_account(event.uid()) || users.contains(event.uid())) &&
                event.unix_nanos() >= since.tv_sec * 1'000'000'000 + since.tv_nsec &&
                (event.outcome() == v1::OUTCOME_FAULT || event.outcome() == v1::OUTCOME_KILL);
        }
        return true;
    });
    if (has_died)
        return fail("a violation has ended one of its processes; see: keywall why {}", policy);
    return listed;
}

} // namespace keywall::rollout
