// SPDX-License-Identifier: Apache-2.0
#include "daemon/cli/open_guards.h"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/core.h>

#include "daemon/api/advice.h"
#include "daemon/base/text.h"

namespace keywall::cli {
namespace {

// The label, and beside it the text in lines that fit a terminal.
std::string labelled(std::string_view label, std::string_view text)
{
    constexpr size_t width = 100;
    const std::string safe = printable(text);
    std::string done;
    std::string line = fmt::format("  {:<12}", label);
    const size_t margin = line.size();
    for (const std::string_view word : split(safe, " ")) {
        if (line.size() > margin && line.size() + word.size() >= width) {
            done += line + "\n";
            line.assign(margin, ' ');
        }
        line.append(" ").append(word);
    }
    return done + line + "\n";
}

std::string describe(const v1::OpenGuards &open)
{
    const api::GuardAdvice advice = api::advise(open);
    return labelled("Cause:", advice.cause) +
           labelled("Open guards:", join(to_vector(open.guard_names()), ", ")) +
           labelled("Remedy:", advice.remedy);
}

} // namespace

void print_open_guards(const Processes &processes)
{
    // Most processes stand alike, so each cause appears once, with all that it concerns.
    std::map<std::string, std::set<std::string>> concerned;
    for (const v1::Process &process : processes) {
        if (std::ranges::all_of(process.domains(), [](const v1::Domain &domain) {
                return domain.open_guards().empty();
            }))
            continue;
        const std::string role = api::role_of(process);
        for (const v1::Domain &domain : process.domains()) {
            for (const v1::OpenGuards &open : domain.open_guards())
                concerned[describe(open)].insert(
                    fmt::format("{}/{} in {}", process.policy(), domain.name(), role));
        }
    }
    for (const auto &[text, domains] : concerned)
        fmt::print("\nBelow full: {}\n{}", printable(join({domains.begin(), domains.end()}, ", ")),
                   text);
}

} // namespace keywall::cli
