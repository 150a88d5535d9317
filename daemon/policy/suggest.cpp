// SPDX-License-Identifier: Apache-2.0
#include "daemon/policy/suggest.h"

#include <algorithm>
#include <cctype>
#include <numeric>
#include <utility>

#include "daemon/base/text.h"

namespace keywall::policy {
namespace {

bool same_letter(unsigned char a, unsigned char b)
{
    return std::tolower(a) == std::tolower(b);
}

// Levenshtein's, ignoring case, if it is below "limit"; else at least that. Only the cells within
// "limit" of the diagonal matter, so the time is linear.
size_t distance(std::string_view a, std::string_view b, size_t limit)
{
    if (a.size() >= b.size() + limit || b.size() >= a.size() + limit)
        return limit;
    std::vector<size_t> row(b.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    for (size_t i = 1; i <= a.size(); i++) {
        const size_t first = i > limit ? i - limit : 0;
        size_t diagonal = std::exchange(row[first], i);
        size_t least = i;
        for (size_t j = first + 1; j < std::min(row.size(), i + limit); j++) {
            const size_t replaced = diagonal + (same_letter(a[i - 1], b[j - 1]) ? 0 : 1);
            diagonal = row[j];
            row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
            least = std::min(least, row[j]);
        }
        if (least >= limit)
            return limit;
    }
    return row.back();
}

} // namespace

std::optional<std::string_view> nearest(std::string_view word,
                                        const std::vector<std::string_view> &candidates)
{
    std::optional<std::string_view> best;
    size_t best_distance = std::clamp<size_t>(word.size() / 2, 1, 3) + 1;
    for (const std::string_view candidate : candidates) {
        if (const size_t found = distance(word, candidate, best_distance); found < best_distance) {
            best = candidate;
            best_distance = found;
        }
    }
    return best;
}

std::string suggestion(std::string_view word, const std::vector<std::string_view> &candidates)
{
    if (const auto best = nearest(word, candidates))
        return "did you mean " + quote(*best) + "?";
    return "use one of: " + join({candidates.begin(), candidates.end()}, ", ");
}

} // namespace keywall::policy
