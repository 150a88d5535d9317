// SPDX-License-Identifier: Apache-2.0
#include "daemon/rollout/switches.h"

#include <fcntl.h>
#include <strings.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <csignal>

#include "daemon/base/files.h"
#include "daemon/policy/field.h"
#include "daemon/policy/markers.h"
#include "daemon/policy/policy_files.h"
#include "daemon/service/staged_file.h"
#include "daemon/systemd/unit.h"

namespace keywall::rollout {
namespace {

constexpr const char *units_directory = "/etc/systemd/system";
constexpr size_t max_drop_in_size = 1 << 20;

std::string disabled_marker(const std::string &policy)
{
    return policy::marker_directory(policy::default_directory, policy::Marker::disabled) + "/" +
           policy;
}

std::string audit_marker(const std::string &policy)
{
    return policy::marker_directory(policy::default_directory, policy::Marker::audit) + "/" +
           policy;
}

bool exists(const std::string &path)
{
    return ::access(path.c_str(), F_OK) == 0;
}

Result<> make_directory(const std::string &path)
{
    return exists(path) ? Result<>() : make_own_directory(path, 0755);
}

Result<> put(const std::string &path, const std::string &text)
{
    service::StagedFile file(path);
    return make_directory(directory_name(path))
        .and_then([&] { return file.stage(text, 0644); })
        .and_then([&] { return file.publish(); });
}

// Takes the directory too, if that leaves it empty.
Result<> take_away(const std::string &path)
{
    if (::unlink(path.c_str()) == 0)
        ::rmdir(directory_name(path).c_str());
    else if (errno != ENOENT)
        return fail_errno("can't remove {}", path);
    return {};
}

Result<> set_marker(const std::string &path, bool is_set)
{
    return is_set ? put(path, "") : take_away(path);
}

// The units that have a drop-in of Keywall's, by policy.
std::map<std::string, std::vector<std::string>> units_by_policy()
{
    const auto names_in = [](const std::string &directory) {
        return list_directory(directory).value_or(std::vector<std::string>());
    };
    std::map<std::string, std::vector<std::string>> units;
    for (const std::string &folder : names_in(units_directory)) {
        if (!folder.ends_with(".service.d"))
            continue;
        for (const std::string &file : names_in(fmt::format("{}/{}", units_directory, folder))) {
            if (file.starts_with(systemd::drop_in_prefix) && file.ends_with(".conf"))
                units[file.substr(0, file.rfind('.')).substr(systemd::drop_in_prefix.size())]
                    .push_back(folder.substr(0, folder.rfind('.')));
        }
    }
    return units;
}

} // namespace

std::string drop_in_file(const std::string &policy, const std::string &unit)
{
    return fmt::format("{}/{}.d/{}{}.conf", units_directory, unit, systemd::drop_in_prefix, policy);
}

Result<Switches> read_switches(const std::string &policy)
{
    Switches switches{exists(disabled_marker(policy)), exists(audit_marker(policy)), {}};
    auto units = units_by_policy();
    for (const std::string &unit : units[policy]) {
        const auto text = read_file(drop_in_file(policy, unit), max_drop_in_size);
        if (!text)
            return fail(text.error());
        switches.drop_ins[unit] = *text;
    }
    return switches;
}

// In this order, a crash half way never leaves a policy in force without its drop-ins.
Result<> write_switches(const std::string &policy, const Switches &switches)
{
    Result<> done;
    if (switches.is_disabled)
        done = set_marker(disabled_marker(policy), true);
    for (const auto &drop_in : switches.drop_ins)
        done =
            done.and_then([&] { return put(drop_in_file(policy, drop_in.first), drop_in.second); });
    done = done.and_then([&] { return set_marker(audit_marker(policy), switches.is_audited); });
    if (done && !switches.is_disabled)
        done = set_marker(disabled_marker(policy), false);
    auto units = units_by_policy();
    for (const std::string &unit : units[policy]) {
        if (done && !switches.drop_ins.contains(unit))
            done = take_away(drop_in_file(policy, unit));
    }
    return done;
}

Result<std::map<std::string, std::string>> policy_files()
{
    std::map<std::string, std::string> by_name;
    if (!exists(policy::default_directory))
        return by_name;
    const auto files = policy::list_policy_files(policy::default_directory);
    if (!files)
        return fail(files.error(), "{}", policy::default_directory);
    for (const std::string &path : files->paths)
        by_name.emplace(policy::name_of_policy(path), path);
    return by_name;
}

// Takes only names, so that a directory which the daemon won't trust doesn't block the way out.
Result<std::set<std::string>> known_policies()
{
    const auto files = list_directory(policy::default_directory);
    if (!files && files.error().code != ENOENT)
        return fail(files.error());
    std::set<std::string> names;
    for (const std::string &file : files.value_or(std::vector<std::string>())) {
        const std::string name = policy::name_of_policy(file);
        const auto is_ending = [&](const char *ending) {
            return ::strcasecmp(file.c_str() + name.size(), ending) == 0;
        };
        if (policy::is_name(name) &&
            std::any_of(policy::file_endings.begin(), policy::file_endings.end(), is_ending))
            names.insert(name);
    }
    for (const auto &[name, units] : units_by_policy())
        names.insert(name);
    return names;
}

Result<Fd> begin_rollout()
{
    if (::geteuid() != 0)
        return fail("only root may enable or disable a policy");
    const std::string home = directory_name(policy::default_directory);
    if (const auto made = make_directory(home); !made)
        return fail(made.error());
    // Only root can open the file, so no other user can hold the lock.
    const std::string path = home + "/.lock";
    Fd lock(::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600));
    if (!lock || ::flock(lock.get(), LOCK_EX) != 0)
        return fail_errno("can't lock {}", path);
    for (const int number : {SIGHUP, SIGINT, SIGPIPE})
        (void)std::signal(number, SIG_IGN);
    (void)std::signal(SIGCHLD, SIG_DFL);
    // The drop-ins are for the system daemon, whichever one the caller talks to.
    ::unsetenv("KEYWALL_RUNTIME_DIR");
    return lock;
}

} // namespace keywall::rollout
