// SPDX-License-Identifier: Apache-2.0
#include "daemon/systemd/drop_in.h"

#include <algorithm>
#include <optional>

#include "daemon/base/files.h"
#include "daemon/base/glob.h"
#include "daemon/base/loader_variables.h"
#include "daemon/base/system_calls.h"
#include "daemon/base/text.h"
#include "sdk/abi/grant.h"

namespace keywall::systemd {
namespace {

constexpr const char *sdk_calls = " connect flock ppoll recvfrom sendto setsockopt socket";

constexpr size_t max_environment_file_size = 1 << 20;

// The words of a setting, each as it would stand between double quotes. Escapes and specifiers
// are left for systemd to expand.
std::vector<std::string> words_of(std::string_view text)
{
    std::vector<std::string> words(1);
    char open_quote = 0;
    for (size_t i = 0; i < text.size(); i++) {
        const char c = text[i];
        if (c == '\\')
            words.back() += text.substr(i++, 2);
        else if (c == open_quote)
            open_quote = 0;
        else if (open_quote == 0 && (c == '"' || c == '\''))
            open_quote = c;
        else if (open_quote == 0 && (c == ' ' || c == '\t'))
            words.emplace_back();
        else
            words.back() += c == '"' ? "\\\"" : std::string(1, c);
    }
    std::erase(words, "");
    return words;
}

std::string escaped(std::string_view text)
{
    std::string result;
    for (const char c : text) {
        if (c == '%' || c == '\\' || c == '"')
            result += c == '%' ? '%' : '\\';
        result += c;
    }
    return result;
}

std::string variable(const Settings &unit, const std::string &name)
{
    std::string value;
    for (const std::string &word : words_of(join(unit.list("Environment"), " "))) {
        if (word.starts_with(name + "="))
            value = word.substr(name.size() + 1);
    }
    return value;
}

// The setting that would beat the drop-in's Environment= for a variable, if there is one.
std::optional<std::string> overrider_of(const Settings &unit, const std::string &name)
{
    const auto unset = words_of(join(unit.list("UnsetEnvironment"), " "));
    if (std::find(unset.begin(), unset.end(), name) != unset.end())
        return "UnsetEnvironment";
    for (const std::string &entry : unit.list("EnvironmentFile")) {
        const auto files = matching_files(entry.substr(entry.starts_with('-') ? 1 : 0));
        for (const std::string &file : files.value_or(std::vector<std::string>())) {
            const std::string text = read_file(file, max_environment_file_size).value_or("");
            for (const std::string_view line : split(text, "\n")) {
                if (trim(split(line, "=").front()) == name)
                    return "the environment file " + file;
            }
        }
    }
    return std::nullopt;
}

bool is_false(std::string_view value)
{
    return value == "no" || value == "false" || value == "off" || value == "0";
}

Result<> check_reach(const Settings &unit)
{
    for (const char *setting : {"RootDirectory", "RootImage"}) {
        if (!unit.last(setting).empty())
            return fail("it sets {}, so it can't see the monitor", setting);
    }
    if (is_false(unit.last("DefaultDependencies")))
        return fail("it sets DefaultDependencies=no, so waiting for keywalld could stall the boot");
    if (const auto overrider = overrider_of(unit, "LD_AUDIT"))
        return fail("{} would take the monitor out of LD_AUDIT; set that variable with "
                    "Environment= instead",
                    *overrider);
    return {};
}

void add_environment(DropIn &drop_in, const Settings &unit, const std::string &monitor)
{
    drop_in.text +=
        fmt::format("Environment=\"LD_AUDIT={}\"\nEnvironment=\"{}={}\"\n",
                    auditors_with(escaped(monitor), variable(unit, "LD_AUDIT")), KW_ENV_TUNABLES,
                    tunables_with_room(variable(unit, KW_ENV_TUNABLES)));
    if (const auto overrider = overrider_of(unit, KW_ENV_TUNABLES))
        drop_in.notes.push_back(fmt::format("{} overrides {}, which a program with jemalloc needs "
                                            "to hold {}",
                                            *overrider, KW_ENV_TUNABLES, KW_STATIC_TLS_TUNABLE));
}

// An allow-list denies every call that systemd can't name. A deny-list of all that it can name,
// less the same entries, denies only those.
void restate_as_deny_list(DropIn &drop_in, const std::vector<std::string> &filters)
{
    drop_in.text +=
        "# This systemd can't name mseal, so the unit's list is restated by what it denies.\n"
        "SystemCallFilter=\nSystemCallFilter=~@known\nSystemCallFilter=@default\n";
    for (const std::string &filter : filters)
        drop_in.text += fmt::format("SystemCallFilter={}\n", filter);
    drop_in.notes.emplace_back(
        "its SystemCallFilter now allows the calls that are too new for this "
        "systemd to name, since mseal is one of them");
}

// A plain list adds to an allow-list and takes from a deny-list, but on its own it would deny
// every other call.
void add_system_calls(DropIn &drop_in, const Settings &unit, const DropInRequest &request)
{
    const std::vector<std::string> filters = unit.list("SystemCallFilter");
    if (filters.empty())
        return;
    drop_in.notes.emplace_back("its SystemCallFilter now allows the monitor's calls");
    if (!request.can_name_mseal && !filters.front().starts_with('~'))
        restate_as_deny_list(drop_in, filters);
    drop_in.text += fmt::format("SystemCallFilter={}{}{}\n", monitor_calls,
                                request.has_sdk_domain ? sdk_calls : "",
                                request.can_name_mseal ? " mseal" : "");
}

void add_access(DropIn &drop_in, const Settings &unit, const DropInRequest &request)
{
    const std::string runtime = escaped(directory_name(request.monitor));
    if (!unit.list("NoExecPaths").empty())
        drop_in.text += fmt::format("ExecPaths=\"{}\"\n", runtime);
    if (!unit.list("TemporaryFileSystem").empty())
        drop_in.text += fmt::format("BindReadOnlyPaths=\"{}\" -{}\n", runtime,
                                    directory_name(KW_GRANT_DIRECTORY));
    if (request.has_sdk_domain && !unit.list("RestrictAddressFamilies").empty()) {
        drop_in.text += "RestrictAddressFamilies=AF_UNIX\n";
        drop_in.notes.emplace_back("it may use Unix sockets, to request its sdk domains");
    }
}

} // namespace

Result<DropIn> compute_drop_in(const Settings &unit, const DropInRequest &request)
{
    if (printable(request.monitor) != request.monitor)
        return fail("a unit file can't name the monitor {}", quote(request.monitor));
    if (const auto reachable = check_reach(unit); !reachable)
        return fail(reachable.error());

    // With Requires=, the unit would stop whenever the daemon does.
    DropIn drop_in;
    drop_in.text =
        fmt::format("# Keywall drop-in, format 1. \"keywall enable {0}\" rewrites it, and\n"
                    "# \"keywall disable {0}\" removes it.\n"
                    "[Unit]\n"
                    "Wants=keywalld.service\n"
                    "After=keywalld.service\n"
                    "# Don't start unprotected if keywalld has not put the policy in force.\n"
                    "AssertPathExists=|{1}/in-force/{0}\n"
                    "AssertKernelCommandLine=|keywall=off\n"
                    "\n"
                    "[Service]\n",
                    request.policy, directory_name(KW_GRANT_DIRECTORY));
    add_environment(drop_in, unit, request.monitor);
    add_system_calls(drop_in, unit, request);
    add_access(drop_in, unit, request);
    return drop_in;
}

} // namespace keywall::systemd
