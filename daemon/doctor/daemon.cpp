// SPDX-License-Identifier: Apache-2.0
#include <unistd.h>

#include <algorithm>
#include <map>
#include <optional>
#include <set>

#include "daemon/api/client.h"
#include "daemon/api/words.h"
#include "daemon/base/architecture.h"
#include "daemon/base/text.h"
#include "daemon/doctor/findings.h"
#include "daemon/policy/load.h"
#include "daemon/policy/policy_files.h"
#include "daemon/service/monitor_file.h"
#include "daemon/service/off_switch.h"
#include "daemon/service/runtime_dir.h"

namespace keywall::doctor {
namespace {

constexpr const char *fix_and_reload = "fix what \"keywall check\" reports, then: keywall reload";

Finding monitor()
{
    const auto path = service::find_monitor();
    if (!path)
        return {"monitor", Verdict::problem, path.error().message,
                "install keywall-runtime again, or Keywall as a whole"};
    return {"monitor", Verdict::ok, *path};
}

Finding daemon(const Result<v1::StatusReply> &status)
{
    if (service::is_switched_off())
        return {"daemon", Verdict::problem, service::switched_off_notice,
                "remove that word, and reboot"};
    if (!status)
        return {"daemon", Verdict::missing, status.error().message,
                "systemctl start keywalld; until then, only what an earlier daemon left in force "
                "holds, and \"keywall run --policy\""};
    if (is_x86 && !status->hooks())
        return {"daemon", Verdict::missing,
                "it runs without hooks, so a matching program can start unprotected",
                "run keywalld as root, without --no-hooks"};
    if (status->version() != KEYWALL_VERSION)
        return {"daemon", Verdict::problem,
                fmt::format("it is version {}, and this command {}", status->version(),
                            KEYWALL_VERSION),
                "systemctl restart keywalld"};
    if (!status->hook_failures().empty())
        return {"daemon", Verdict::missing, status->hook_failures(0),
                "upgrade Keywall, or boot a kernel that it was tested on; see: keywall status"};
    return {"daemon", Verdict::ok,
            is_x86 ? "it runs, with its hooks"
                   : "it runs; a matching program is protected only if \"keywall run\" starts it"};
}

// What an earlier daemon left in force follows no link.
std::optional<Finding> unmatched_program(const policy::PolicySet &files)
{
    std::map<std::string, std::set<std::string>> in_force; // The programs, by policy.
    const auto matches = service::RuntimeDir::from_environment().read_matches();
    for (const auto &match : matches.value_or(std::vector<service::PublishedMatch>()))
        in_force[match.policy].insert(match.program);
    for (const policy::LoadedPolicy &loaded : files.policies) {
        const auto programs = in_force.find(loaded.policy.name);
        for (const policy::ResolvedPath &path : loaded.paths) {
            if (path.is_program && programs != in_force.end() &&
                !programs->second.contains(path.target))
                return Finding{"policies", Verdict::problem,
                               fmt::format("{} leads to {}, which the policy {} that an earlier "
                                           "daemon left in force doesn't match",
                                           path.name, path.target, quote(loaded.policy.name)),
                               "systemctl start keywalld"};
        }
    }
    return std::nullopt;
}

Finding policy_files()
{
    if (::access(policy::default_directory, F_OK) != 0)
        return {"policies", Verdict::ok, "none are installed"};
    const policy::PolicySet set =
        policy::load_directory(policy::default_directory, {"", policy::cpu_has_pku(), ""});
    if (set.errors.empty())
        return unmatched_program(set).value_or(Finding{
            "policies", Verdict::ok, fmt::format("files without errors: {}", set.policies.size())});
    // An ordinary user may only lack the right to read something.
    return {"policies", ::geteuid() == 0 ? Verdict::problem : Verdict::unknown,
            set.errors.front().text(), "as root, fix what \"keywall check\" reports"};
}

Finding policies(const v1::StatusReply &status)
{
    if (status.origin() == v1::ORIGIN_LAST_GOOD || status.origin() == v1::ORIGIN_PARTIAL)
        return {"policies", Verdict::problem,
                api::describe(status.origin()) +
                    (status.errors().empty() ? "" : ": " + status.errors(0)),
                fix_and_reload};
    if (!status.store_error().empty())
        return {"policies", Verdict::problem, status.store_error(),
                "free some space, then: keywall reload"};
    const auto audited = std::count_if(status.policies().begin(), status.policies().end(),
                                       [](const v1::Policy &policy) { return policy.audit(); });
    return {
        "policies", Verdict::ok,
        fmt::format("in force: {}; of those in audit mode: {}", status.policies_size(), audited)};
}

Finding processes(const v1::StatusReply &status)
{
    const auto bare = std::count_if(status.unprotected().begin(), status.unprotected().end(),
                                    [](const auto &process) { return !process.has_monitor(); });
    const auto outdated = std::count_if(status.processes().begin(), status.processes().end(),
                                        [](const auto &process) { return process.outdated(); });
    const std::string detail = fmt::format(
        "under a policy: {}; under an older one: {}; matching but unprotected: {}{}",
        status.processes_size(), outdated, bare, ::geteuid() == 0 ? "" : " (yours only)");
    if (bare == 0 && outdated == 0)
        return {"processes", Verdict::ok, detail};
    return {"processes", bare != 0 ? Verdict::problem : Verdict::missing, detail,
            fmt::format("restart those that \"keywall status\" lists{}",
                        is_x86 ? "" : ", by \"keywall run\"")};
}

Finding keys(const v1::StatusReply &status)
{
    if (const auto exposures = api::exposures(status); !exposures.empty())
        return {"keys", Verdict::problem, exposures.front(),
                "see \"keywall why\", and then restart the service"};
    const auto loaded = std::ranges::count_if(
        status.keys(), [](const v1::Key &key) { return !key.loaded_by().empty(); });
    const std::string detail =
        fmt::format("listed: {}; of those in a domain: {}{}", status.keys_size(), loaded,
                    ::geteuid() == 0 ? "" : " (yours only)");
    if (!status.keys().empty() && !status.hooks())
        return {"keys", Verdict::unknown, detail + "; only the hooks see who reads their files"};
    if (!status.keys().empty() && loaded == 0)
        return {"keys", Verdict::unknown, detail + "; some servers load one only for a connection"};
    return {"keys", Verdict::ok, detail};
}

} // namespace

std::vector<Finding> examine_daemon()
{
    const auto status = api::call(v1::StatusRequest());
    if (!status)
        return {monitor(), daemon(status), policy_files()};
    return {monitor(), daemon(status), policies(*status), processes(*status), keys(*status)};
}

} // namespace keywall::doctor
