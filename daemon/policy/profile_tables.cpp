// SPDX-License-Identifier: Apache-2.0
// Until finish(), a detail or a term counts the bytes of another table from 1, so that 0 is none.
#include "daemon/policy/profile_tables.h"

namespace keywall::policy {
namespace {

template <typename T> std::string bytes_of(const std::vector<T> &records)
{
    static_assert(std::has_unique_object_representations_v<T> && alignof(T) == sizeof(__u32));
    const auto *start = reinterpret_cast<const char *>(records.data());
    return {start, start + records.size() * sizeof(T)};
}

__u32 placed(__u32 offset, size_t table)
{
    return offset != 0 ? table + offset - 1 : 0;
}

} // namespace

__u32 ProfileTables::add_name(const std::string &name)
{
    const auto offset = static_cast<__u32>(names_.size());
    names_.append(name).push_back('\0');
    return offset;
}

__u32 ProfileTables::share_name(const std::string &name)
{
    if (name.empty())
        return 0;
    const auto [found, is_new] = shared_names_.try_emplace(name);
    if (is_new)
        found->second = add_name(name) + 1;
    return found->second;
}

__u32 ProfileTables::share_expression(const Terms &terms)
{
    if (terms.empty())
        return 0;
    std::vector<kw_term> records;
    for (const Term &term : terms) {
        const __s32 value = term.kind == KW_TERM_CALL ? share_name(term.function) : term.value;
        records.push_back({static_cast<__u8>(term.kind), term.width, term.count, value});
    }
    records.push_back({KW_TERM_END, 0, 0, 0});
    const auto [found, is_new] =
        shared_expressions_.try_emplace(bytes_of(records), terms_.size() * sizeof(kw_term) + 1);
    if (is_new)
        terms_.insert(terms_.end(), records.begin(), records.end());
    return found->second;
}

__u32 ProfileTables::share_detail(const kw_detail &detail)
{
    const auto [found, is_new] =
        shared_details_.try_emplace(bytes_of(std::vector{detail}), details_.size() * sizeof detail);
    if (is_new)
        details_.push_back(detail);
    return found->second;
}

kw_rules ProfileTables::add_rules(const std::vector<kw_rule> &rules)
{
    const kw_rules place{static_cast<__u32>(rules.empty() ? 0 : rules_.size()),
                         static_cast<__u32>(rules.size())};
    rules_.insert(rules_.end(), rules.begin(), rules.end());
    return place;
}

kw_rules ProfileTables::share_rules(const std::vector<kw_rule> &rules)
{
    const auto [found, is_new] = shared_rules_.try_emplace(bytes_of(rules));
    if (is_new)
        found->second = add_rules(rules);
    return found->second;
}

void ProfileTables::add_function(const std::string &name, __u32 flags, kw_rules rules)
{
    functions_.try_emplace(name, kw_function{add_name(name), flags, rules});
}

std::string ProfileTables::finish() const
{
    if (functions_.empty())
        return "";
    const size_t details_start = sizeof(kw_profile) + functions_.size() * sizeof(kw_function) +
                                 rules_.size() * sizeof(kw_rule);
    const size_t terms_start = details_start + details_.size() * sizeof(kw_detail);
    const size_t names_start = terms_start + terms_.size() * sizeof(kw_term);

    std::vector<kw_function> functions;
    for (const auto &[name, function] : functions_)
        functions.emplace_back(function).name += names_start;
    std::vector<kw_rule> rules = rules_;
    for (kw_rule &rule : rules) {
        if (rule.measure == KW_MEASURE_CALL || rule.measure == KW_MEASURE_DETAIL)
            rule.operand += rule.measure == KW_MEASURE_CALL ? names_start : details_start;
    }
    std::vector<kw_detail> details = details_;
    for (kw_detail &detail : details) {
        for (__u32 *name : {&detail.name, &detail.cleanup})
            *name = placed(*name, names_start);
        for (__u32 *expression :
             {&detail.when, &detail.size, &detail.count, &detail.from, &detail.upto, &detail.owner})
            *expression = placed(*expression, terms_start);
    }
    std::vector<kw_term> terms = terms_;
    for (kw_term &term : terms) {
        if (term.kind == KW_TERM_CALL)
            term.value = placed(term.value, names_start);
    }

    kw_profile header{};
    header.size = names_start + names_.size();
    header.function_count = functions.size();
    header.rule_count = rules.size();
    return bytes_of(std::vector{header}) + bytes_of(functions) + bytes_of(rules) +
           bytes_of(details) + bytes_of(terms) + names_;
}

} // namespace keywall::policy
