// SPDX-License-Identifier: Apache-2.0
#include "daemon/policy/profile_exports.h"

#include <algorithm>

#include <fmt/core.h>

#include "daemon/base/text.h"
#include "daemon/policy/blind/version_1.h"
#include "daemon/policy/detailed/fit.h"
#include "daemon/policy/profile.h"
#include "daemon/policy/suggest.h"

namespace keywall::policy {

bool Exports::has(const std::string &name) const
{
    return std::ranges::binary_search(names, name);
}

void Exports::require(const std::string &name, Position position, Diagnostics &diagnostics) const
{
    if (diagnostics.full() || has(name))
        return;
    const auto close = diagnostics.count() < max_searches
                           ? nearest(name, {names.begin(), names.end()})
                           : std::nullopt;
    diagnostics.error(position, fmt::format("{} exports no function {}; {}", path, quote(name),
                                            close ? "did you mean " + quote(*close) + "?"
                                                  : "the profile is for another version"));
}

void fit_profile(Profile &profile, const Exports &exports, kw_kind kind, Diagnostics &diagnostics)
{
    if (profile.detailed && kind == KW_KIND_CONFINE) {
        profile.callable = detailed::fit(*profile.detailed, exports, diagnostics);
        if (profile.blind && diagnostics.empty())
            profile.blind_callable = detailed::fit(*profile.blind, exports, diagnostics);
        return;
    }
    if (!profile.detailed)
        profile.blind = blind::from_version_1(profile, exports);
    if (profile.blind && !profile.detailed) {
        for (const auto &[names, rules] : profile.blind->functions)
            profile.blind_callable[names[0].value] = &rules;
    }
    for (const auto &[name, function] : profile.functions) {
        const bool is_every =
            name == KW_EVERY_FUNCTION && function.is_allocator && function.rules.empty();
        if (is_every || (function.is_optional && !exports.has(name)))
            continue;
        exports.require(name, function.position, diagnostics);
        for (const Rule &rule : function.rules) {
            if (rule.measure == KW_MEASURE_CALL)
                exports.require(rule.measurer, rule.position, diagnostics);
        }
    }
}

} // namespace keywall::policy
