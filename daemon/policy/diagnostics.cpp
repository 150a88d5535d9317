// SPDX-License-Identifier: Apache-2.0
#include "daemon/policy/diagnostics.h"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "daemon/base/text.h"

namespace keywall::policy {

std::string Diagnostic::text() const
{
    return printable(fmt::format("{}:{}:{}: {}", file, position.line, position.column, message));
}

void Diagnostics::error(Position position, std::string message)
{
    if (full())
        return;
    if (errors_.size() == limit)
        message = fmt::format("more than {} errors; the rest are not shown", limit);
    errors_.push_back({file_, position, std::move(message)});
}

void Diagnostics::adopt(const Diagnostic &error)
{
    if (!full())
        errors_.push_back(error);
}

std::vector<Diagnostic> Diagnostics::sorted() const
{
    std::vector<Diagnostic> result;
    std::set<std::string> seen;
    for (const Diagnostic &error : errors_) {
        if (seen.insert(error.text()).second)
            result.push_back(error);
    }
    std::stable_sort(result.begin(), result.end(),
                     [](const auto &a, const auto &b) { return a.position < b.position; });
    return result;
}

} // namespace keywall::policy
