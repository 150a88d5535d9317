// SPDX-License-Identifier: Apache-2.0
#include "daemon/learn/reach.h"

#include <algorithm>
#include <bit>
#include <optional>
#include <tuple>

#include "daemon/headers/lengths.h"

namespace keywall::learn {
namespace {

using headers::Slot;
using Kind = headers::Type::Kind;

// Past the first of these, audit mode reports only the first write to each page.
constexpr uint64_t exact_bytes = 512;
constexpr uint64_t page = 4096;
// Any small number may equal a flag by chance.
constexpr uint64_t most_by_chance = 16;
constexpr uint64_t largest_number = 1U << 30;
constexpr uint64_t largest_fixed_size = 1U << 22;

struct Term {
    std::string text;
    std::vector<uint64_t> values; // At each write.
    bool is_length = false;
    bool is_product = false;
};

std::optional<Term> term_of(const Slot &slot, size_t index, const Reach &reach)
{
    const bool is_unknown = slot.type == nullptr && slot.rule.empty();
    Term term{is_unknown ? slot.name : number_in(slot), {}, is_length(slot)};
    if (term.text.empty())
        return std::nullopt;
    const bool is_pointer = slot.is(Kind::pointer);
    const uint64_t bytes = is_unknown ? 8 : (is_pointer ? slot.type->target : slot.type)->size;
    for (const kw_finding &write : reach.writes) {
        const uint64_t word = is_pointer ? write.pointed[index] : write.arguments[index];
        term.values.push_back(word & ~0ULL >> (64 - 8 * bytes));
        if (term.values.back() > largest_number)
            return std::nullopt;
    }
    return term;
}

std::vector<Term> terms_of(const headers::Slots &arguments, size_t buffer, const Reach &reach)
{
    std::vector<Term> terms;
    for (size_t i = 0; i < std::min<size_t>(arguments.size(), KW_MAX_ARGUMENTS); i++) {
        if (const auto term = i == buffer ? std::nullopt : term_of(arguments[i], i, reach))
            terms.push_back(*term);
    }
    const size_t singles = terms.size();
    for (size_t i = 0; i < singles; i++) {
        for (size_t k = i + 1; k < singles; k++) {
            Term product{terms[i].text + " * " + terms[k].text, terms[i].values, false, true};
            for (size_t at = 0; at < product.values.size(); at++)
                product.values[at] *= terms[k].values[at];
            terms.push_back(product);
        }
    }
    return terms;
}

uint64_t farthest(const Reach &reach)
{
    return std::ranges::max(reach.writes, {}, &kw_finding::number).number;
}

// Less is better: an exact fit, then a name that suggests a length, then the simplest, then the
// tightest.
using Rank = std::tuple<bool, bool, bool, uint64_t>;

std::optional<Rank> rank(const Term &term, uint64_t factor, const Reach &reach)
{
    bool is_exact = true;
    uint64_t slack = 0;
    for (size_t at = 0; at < reach.writes.size(); at++) {
        const uint64_t size = term.values[at] * factor;
        const uint64_t reached = reach.writes[at].number;
        if (size < reached)
            return std::nullopt;
        is_exact &= size - reached < (reached > exact_bytes ? page : 1);
        slack += size - reached;
    }
    if (!term.is_length && (!is_exact || farthest(reach) <= most_by_chance))
        return std::nullopt;
    return Rank{!is_exact, !term.is_length, term.is_product, slack};
}

} // namespace

std::string size_from_arguments(const headers::Slots &arguments, size_t buffer, const Reach &reach)
{
    const uint64_t element = element_size(arguments[buffer]);
    std::optional<Rank> best;
    std::string size;
    for (const Term &term : terms_of(arguments, buffer, reach)) {
        for (const uint64_t factor : {1, 2, 3, 4, 8}) {
            const std::string text = headers::scaled(term.text, factor * element);
            const auto own = rank(term, factor * element, reach);
            if (!own || reach.refuted.contains(text))
                continue;
            if (!best || *own < *best) {
                best = own;
                size = text;
            }
            break;
        }
    }
    return size;
}

std::string fixed_size(const Reach &reach)
{
    const uint64_t reached = farthest(reach);
    uint64_t size = reached > exact_bytes ? std::bit_ceil(reached + page) : reached;
    while (reach.refuted.contains(std::to_string(size)))
        size *= 2;
    return size <= largest_fixed_size ? std::to_string(size) : "";
}

} // namespace keywall::learn
