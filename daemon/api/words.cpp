// SPDX-License-Identifier: Apache-2.0
#include "daemon/api/words.h"

#include <pwd.h>

#include <array>
#include <cctype>
#include <ctime>
#include <system_error>

#include <fmt/core.h>

#include "daemon/base/files.h"
#include "daemon/base/text.h"
#include "daemon/service/container_name.h"

namespace keywall::api {
namespace {

std::string describe_kernel_access(const v1::KernelAccess &access)
{
    std::string text = access.alias() ? ", an alias," : "";
    text += " in region " + quote(access.region());
    if (!access.object().empty())
        text += fmt::format(" ({})", access.object());
    text += " from " + access.function();
    if (!access.caller().empty())
        text += ", called by " + access.caller();
    return text;
}

} // namespace

std::string word_for(const std::string &enum_name)
{
    const size_t prefix_end =
        enum_name.starts_with("KERNEL_BACKEND_") ? enum_name.rfind('_') : enum_name.find('_');
    std::string word = enum_name.empty() ? "unknown" : enum_name.substr(prefix_end + 1);
    for (char &letter : word)
        letter = letter == '_' ? '-' : static_cast<char>(std::tolower(letter));
    return word;
}

const char *mode_of(const v1::Policy &policy)
{
    return policy.audit() ? "audit" : "enforce";
}

std::string describe(v1::Origin origin)
{
    switch (origin) {
    case v1::ORIGIN_FILES:
        return "those of the files";
    case v1::ORIGIN_LAST_GOOD:
        return "THE LAST GOOD ONES are in force, because the files were refused";
    case v1::ORIGIN_OFF:
        return "NONE is in force, because keywall=off is on the kernel command line";
    default:
        return "ONLY PART of the files is in force";
    }
}

std::string describe(const v1::Container &container)
{
    return service::ContainerName{container.id(), container.name(), container.pod(),
                                  container.namespace_()}
        .text();
}

std::string role_of(const v1::Process &process)
{
    passwd entry{};
    passwd *found = nullptr;
    std::array<char, 4096> room{};
    // The host's names mean nothing in a container.
    if (!process.has_container())
        (void)::getpwuid_r(process.uid(), &entry, room.data(), room.size(), &found);
    return fmt::format("{} as {}", base_name(process.program()),
                       found != nullptr ? found->pw_name : fmt::format("uid {}", process.uid()));
}

std::string time_text(int64_t unix_nanos)
{
    const std::time_t seconds = unix_nanos / 1'000'000'000;
    std::tm parts{};
    std::array<char, 32> text{};
    gmtime_r(&seconds, &parts);
    (void)std::strftime(text.data(), text.size(), "%FT%T", &parts);
    return fmt::format("{}.{:03}Z", text.data(), unix_nanos / 1'000'000 % 1000);
}

std::string time_of(const v1::Event &event)
{
    return time_text(event.unix_nanos());
}

std::string describe(const v1::Event &event)
{
    std::string text =
        fmt::format("{}[{}] policy {}: {}: {}", event.program(), event.pid(), quote(event.policy()),
                    word_for(Outcome_Name(event.outcome())), word_for(Cause_Name(event.cause())));
    if (event.address() != 0)
        text += fmt::format(" at {:#x}", event.address());
    if (event.has_kernel())
        text += describe_kernel_access(event.kernel());
    if (!event.domain().empty())
        text += " in domain " + quote(event.domain());
    if (!event.detail().empty())
        text += fmt::format(" ({})", event.detail());
    if (!event.code().empty())
        text += fmt::format(" from {}+{:#x}", event.code(), event.code_offset());
    if (event.count() > 1)
        text += fmt::format(", {} times", event.count());
    if (event.has_container())
        text += ", in container " + describe(event.container());
    if (event.error() != 0)
        text += ": " + std::generic_category().message(static_cast<int>(event.error()));
    return printable(text);
}

std::vector<std::string> exposures(const v1::StatusReply &reply)
{
    std::vector<std::string> lines;
    for (const v1::Key &key : reply.keys()) {
        for (const v1::KeyReader &reader : key.read_by()) {
            if (reader.exposes())
                lines.push_back(fmt::format("{}[{}], of the service of policy {}, read {} outside "
                                            "the domain at {}",
                                            reader.program(), reader.pid(), quote(key.policy()),
                                            key.path(), reader.time()));
        }
    }
    return lines;
}

} // namespace keywall::api
