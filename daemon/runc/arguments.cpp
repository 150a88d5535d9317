// SPDX-License-Identifier: Apache-2.0
#include "daemon/runc/arguments.h"

#include <algorithm>

#include "daemon/base/text.h"

namespace keywall::runc {
namespace {

// The options that take a value, by verb. A colon puts a short name after the long one.
std::string_view valued_options(std::string_view verb)
{
    if (verb.empty())
        return "cgroup-manager criu log log-format log-level root rootless";
    if (verb == "create" || verb == "run")
        return "bundle:b config:f console-socket pid-file pidfd-socket preserve-fds";
    if (verb == "restore")
        return "bundle:b console-socket empty-ns image-path lsm-mount-context lsm-profile "
               "manage-cgroups-mode pid-file work-path";
    if (verb == "exec")
        return "additional-gids:g apparmor cap:c cgroup console-socket cwd env:e pid-file "
               "pidfd-socket preserve-fds process:p process-label user:u";
    return "";
}

// Empty if the option takes no value.
std::string long_name(std::string_view verb, std::string_view name)
{
    for (const std::string_view option : split(valued_options(verb), " ")) {
        const auto names = split(option, ":");
        if (std::ranges::count(names, name) != 0)
            return std::string(names.front());
    }
    return "";
}

} // namespace

std::string Arguments::value(const std::string &option, const char *otherwise) const
{
    const auto found = values.find(option);
    return found == values.end() ? otherwise : found->second;
}

Arguments parse_arguments(std::vector<std::string> words)
{
    Arguments parsed{std::move(words)};
    // After the id of "exec" comes a command. Elsewhere, options may follow it.
    for (size_t at = 0; at < parsed.words.size() && (parsed.verb != "exec" || parsed.id.empty());
         at++) {
        std::string_view word = parsed.words[at];
        if (!word.starts_with('-') && parsed.verb.empty()) {
            parsed.verb = word;
            parsed.verb_at = at;
        } else if (!word.starts_with('-')) {
            parsed.id = parsed.id.empty() ? word : parsed.id;
        } else {
            const bool is_short = !word.starts_with("--");
            word.remove_prefix(is_short ? 1 : 2);
            const size_t equals = word.find('=');
            if (const std::string name = long_name(parsed.verb, word.substr(0, equals));
                name.empty()) {
                // crun takes "-bDIR".
                if (const std::string joined = long_name(parsed.verb, word.substr(0, 1));
                    is_short && !joined.empty())
                    parsed.values[joined] = word.substr(1);
            } else if (equals != std::string_view::npos) {
                parsed.values[name] = word.substr(equals + 1);
            } else if (at + 1 < parsed.words.size()) {
                parsed.values[name] = parsed.words[++at];
            }
        }
    }
    return parsed;
}

} // namespace keywall::runc
