// SPDX-License-Identifier: Apache-2.0
#include "daemon/policy/blind/unchecked.h"

#include <algorithm>
#include <cstring>
#include <vector>

#include "sdk/abi/profile.h"

namespace keywall::policy::blind {
namespace {

// The profile may come from a grant that an earlier daemon wrote, so this stays within its bytes.
template <typename Record>
std::vector<Record> records_at(const std::string &bytes, size_t offset, size_t count)
{
    offset = std::min(offset, bytes.size());
    std::vector<Record> records(std::min(count, (bytes.size() - offset) / sizeof(Record)));
    std::copy_n(bytes.data() + offset, records.size() * sizeof(Record),
                reinterpret_cast<char *>(records.data()));
    return records;
}

} // namespace

std::string first_unchecked(const std::string &profile)
{
    const auto header = records_at<kw_profile>(profile, 0, 1);
    if (header.empty())
        return "";
    const auto functions =
        records_at<kw_function>(profile, sizeof(kw_profile), header[0].function_count);
    const auto rules = records_at<kw_rule>(
        profile, sizeof(kw_profile) + functions.size() * sizeof(kw_function), header[0].rule_count);
    // How many of the rules before each are, or lead to, such a value. Nested ones come first.
    std::vector<size_t> before{0};
    const auto has_any = [&](kw_rules list) {
        const size_t end = size_t{list.first} + list.count;
        return end < before.size() && before[end] != before[list.first];
    };
    for (const kw_rule &rule : rules)
        before.push_back(before.back() +
                         (rule.kind == KW_RULE_RAW || has_any(rule.nested) ? 1 : 0));
    for (const kw_function &function : functions) {
        if (has_any(function.rules) && function.name < profile.size())
            return profile.c_str() + function.name;
    }
    return "";
}

} // namespace keywall::policy::blind
