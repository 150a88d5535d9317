// SPDX-License-Identifier: Apache-2.0
#include "daemon/policy/detailed/fit.h"

#include <algorithm>

#include <fmt/core.h>

#include "daemon/base/files.h"
#include "daemon/base/text.h"

namespace keywall::policy::detailed {
namespace {

using Name = Located<std::string>;

bool is_pattern(const Name &name)
{
    return name.value.find('*') != std::string::npos;
}

bool matches(std::string_view pattern, std::string_view name)
{
    size_t star = pattern.find('*');
    if (star == std::string_view::npos || !name.starts_with(pattern.substr(0, star)))
        return pattern == name;
    name.remove_prefix(star);
    for (pattern.remove_prefix(star + 1); (star = pattern.find('*')) != std::string_view::npos;
         pattern.remove_prefix(star + 1)) {
        const size_t found = name.find(pattern.substr(0, star));
        if (found == std::string_view::npos)
            return false;
        name.remove_prefix(found + star);
    }
    return name.ends_with(pattern);
}

bool check_version(const std::vector<Name> &fits, const std::string &path, Diagnostics &diagnostics)
{
    constexpr std::string_view mark = ".so.";
    const std::string file = base_name(path);
    const size_t found = file.find(mark);
    const std::string version = found == std::string::npos ? "" : file.substr(found + mark.size());
    std::vector<std::string> wanted;
    for (const Name &name : fits) {
        if ((version + ".").starts_with(name.value + "."))
            return true;
        wanted.push_back(name.value);
    }
    if (!fits.empty())
        diagnostics.error(fits[0].position,
                          fmt::format("fits: the profile is for version {}, but {} {}; compare it "
                                      "with what \"keywall profile\" drafts for that library, and "
                                      "put a copy that fits in /etc/keywall/profiles.d",
                                      join(wanted, " or "), path,
                                      version.empty() ? "has none" : "is version " + version));
    return fits.empty();
}

class Fitter {
public:
    Fitter(const Profile &profile, const Exports &exports, Diagnostics &diagnostics)
        : profile_(profile), exports_(exports), diagnostics_(diagnostics)
    {
    }

    Callable fit()
    {
        // Whatever comes first here wins.
        for (const bool wants_patterns : {false, true}) {
            for (const auto &[names, rules] : profile_.functions) {
                for (const Name &name : names) {
                    if (is_pattern(name) == wants_patterns)
                        add(name, &rules);
                }
            }
        }
        for (const Name &name : profile_.entries)
            add(name, nullptr);
        for (const Name &name : profile_.optional) {
            if (!is_pattern(name) && exports_.has(name.value) && !callable_.contains(name.value))
                diagnostics_.error(name.position,
                                   fmt::format("optional: {} can't be called yet; list it under "
                                               "\"entries\" or \"functions\" too",
                                               quote(name.value)));
        }
        return std::move(callable_);
    }

private:
    void add(const Name &name, const Rules *rules)
    {
        // The names are sorted, so all that match start in one range.
        const std::string start = name.value.substr(0, name.value.find('*'));
        bool is_exported = false;
        for (auto next = std::ranges::lower_bound(exports_.names, start);
             next != exports_.names.end() && next->starts_with(start); ++next) {
            if (next->empty() || !matches(name.value, *next))
                continue;
            is_exported = true;
            if (callable_.emplace(*next, rules).second && rules != nullptr)
                check_helpers(*rules);
        }
        if (!is_exported && std::ranges::none_of(profile_.optional, [&](const Name &optional) {
                return matches(optional.value, name.value);
            }))
            exports_.require(name.value, name.position, diagnostics_);
    }

    // The functions that the monitor calls for these rules must be there, even if optional.
    void check_helpers(const Rules &first)
    {
        for (std::vector waiting{&first}; !waiting.empty();) {
            const Rules *rules = waiting.back();
            waiting.pop_back();
            if (!checked_.insert(rules).second)
                continue;
            for (const Rule &rule : *rules) {
                if (const Rules *nested = check_helpers(rule))
                    waiting.push_back(nested);
            }
        }
    }

    // Returns the rules that it leads to, if any.
    const Rules *check_helpers(const Rule &rule)
    {
        for (const Terms *terms :
             {&rule.when, &rule.size, &rule.count, &rule.from, &rule.upto, &rule.owner}) {
            for (const Term &term : *terms) {
                if (term.kind == KW_TERM_CALL)
                    exports_.require(term.function, rule.position, diagnostics_);
            }
        }
        if (rule.target.empty())
            return rule.pointee.get();
        if (rule.kind == KW_RULE_CALLBACK)
            return profile_.callbacks.at(rule.target).get();
        const Struct &target = profile_.structs.at(rule.target);
        if (!target.cleanup.value.empty() && cleaned_.insert(&target).second)
            exports_.require(target.cleanup.value, target.cleanup.position, diagnostics_);
        return &target.fields;
    }

    const Profile &profile_;
    const Exports &exports_;
    Diagnostics &diagnostics_;
    Callable callable_;
    std::set<const Rules *> checked_;
    std::set<const Struct *> cleaned_;
};

} // namespace

Callable fit(const Profile &profile, const Exports &exports, Diagnostics &diagnostics)
{
    if (!check_version(profile.fits, exports.path, diagnostics))
        return {};
    return Fitter(profile, exports, diagnostics).fit();
}

} // namespace keywall::policy::detailed
