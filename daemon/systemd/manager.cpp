// SPDX-License-Identifier: Apache-2.0
#include "daemon/systemd/manager.h"

#include <unistd.h>

#include <charconv>

#include "daemon/base/subprocess.h"
#include "daemon/base/text.h"

namespace keywall::systemd {
namespace {

Result<std::string> systemctl(std::vector<std::string> words)
{
    const std::string verb = words.front();
    words.insert(words.begin(), {"systemctl", "--no-ask-password", "--no-pager"});
    auto output = output_of(std::move(words));
    if (!output)
        return fail("systemctl {}: {}", verb, split(output.error().message, "\n").front());
    return output;
}

void ignore(const std::string &) {}

} // namespace

bool is_running()
{
    return ::access("/run/systemd/system", F_OK) == 0;
}

Result<> reload_units()
{
    return systemctl({"daemon-reload"}).map(ignore);
}

Result<> start(const std::string &unit)
{
    return systemctl({"start", "--", unit}).map(ignore);
}

Result<> restart(const std::string &unit)
{
    (void)systemctl({"reset-failed", "--", unit});
    return systemctl({"restart", "--", unit}).map(ignore);
}

Result<UnitState> state_of(const std::string &unit)
{
    const auto text =
        systemctl({"show", "--property=ActiveState,InvocationID,MainPID", "--", unit});
    if (!text)
        return fail(text.error());
    UnitState state;
    for (const std::string_view line : split(*text, "\n")) {
        const std::string_view value = line.substr(line.find('=') + 1);
        if (line.starts_with("ActiveState="))
            state.activity = value;
        else if (line.starts_with("InvocationID="))
            state.invocation = value;
        else if (line.starts_with("MainPID="))
            std::from_chars(value.begin(), value.end(), state.main_pid);
    }
    return state;
}

Result<std::vector<std::string>> started_units(const std::string &unit)
{
    std::string pattern = unit;
    if (const size_t at = unit.find("@."); at != std::string::npos)
        pattern.insert(at + 1, "*");
    const auto text = systemctl({"list-units", "--plain", "--no-legend", "--full",
                                 "--state=active,activating,reloading,failed", "--", pattern});
    if (!text)
        return fail(text.error());
    std::vector<std::string> units;
    for (const std::string_view line : split(*text, "\n")) {
        if (const auto name = split(trim(line), " ").front(); name.ends_with(".service"))
            units.emplace_back(name);
    }
    return units;
}

std::vector<std::string> last_words(const std::string &unit, std::time_t since)
{
    (void)output_of({"journalctl", "--sync"});
    const auto text =
        output_of({"journalctl", "--quiet", "--no-pager", "--output=cat", "--lines=10",
                   fmt::format("--since=@{}", since), "--unit=" + unit});
    if (!text || trim(*text).empty())
        return {};
    const auto lines = split(trim(*text), "\n");
    return {lines.begin(), lines.end()};
}

} // namespace keywall::systemd
