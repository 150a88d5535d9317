// SPDX-License-Identifier: Apache-2.0
#include "daemon/runc/complement.h"

#include <array>
#include <set>

#include "daemon/base/text.h"

namespace keywall::runc {
namespace {

using nlohmann::json;

constexpr size_t argument_count = 6;
constexpr size_t most_patterns = 1024;
constexpr uint64_t all_bits = ~uint64_t{0};

// The values that have these bits under this mask.
struct Bits {
    uint64_t mask = 0;
    uint64_t value = 0;
};

using Pattern = std::array<Bits, argument_count>;
using Patterns = std::vector<Pattern>; // Their union.

// A value that differs from "limit" does so first at some bit, where "limit" has a 1 if it is less.
std::vector<Bits> values_for(const std::string &op, uint64_t limit)
{
    const bool less = op == "LT" || op == "LE" || op == "NE";
    const bool greater = op == "GT" || op == "GE" || op == "NE";
    std::vector<Bits> values;
    if (op == "EQ" || op == "LE" || op == "GE")
        values.push_back({all_bits, limit});
    for (uint64_t bit = 1; bit != 0; bit <<= 1) {
        const uint64_t mask = ~(bit - 1);
        if ((limit & bit) != 0 ? less : greater)
            values.push_back({mask, (limit ^ bit) & mask});
    }
    return values;
}

Result<std::vector<Bits>> values_for(const json &condition)
{
    const std::string name = condition.at("op");
    const std::string op = name.substr(name.starts_with("SCMP_CMP_") ? 9 : 0);
    const uint64_t value = condition.value("value", uint64_t{0});
    if (op == "MASKED_EQ")
        return std::vector<Bits>{{value, condition.value("valueTwo", uint64_t{0}) & value}};
    if (!std::set<std::string>{"EQ", "NE", "LT", "LE", "GT", "GE"}.contains(op))
        return fail("{} is not a comparison", quote(name));
    return values_for(op, value);
}

// All conditions must hold. But if two are on one argument, runc and crun take each by itself.
Result<Patterns> patterns_for(const json &conditions)
{
    Patterns together(1);
    Patterns apart;
    std::set<size_t> arguments;
    for (const json &condition : conditions) {
        const size_t index = condition.value("index", size_t{0});
        const auto values = values_for(condition);
        if (!values)
            return fail(values.error());
        if (index >= argument_count || together.size() > most_patterns)
            return fail("its conditions are too many");
        arguments.insert(index);
        Patterns narrower;
        for (const Bits bits : *values) {
            apart.emplace_back()[index] = bits;
            for (const Pattern &pattern : together)
                narrower.emplace_back(pattern)[index] = bits;
        }
        together = std::move(narrower);
    }
    return arguments.size() == conditions.size() ? together : apart;
}

// Adds the parts of "whole" that lie outside "hole".
void add_difference(Patterns &parts, Pattern whole, const Pattern &hole)
{
    for (size_t i = 0; i < argument_count; i++) {
        if (((whole[i].value ^ hole[i].value) & whole[i].mask & hole[i].mask) != 0) {
            parts.push_back(whole);
            return;
        }
    }
    for (size_t i = 0; i < argument_count; i++) {
        for (uint64_t bit = uint64_t{1} << 63; bit != 0; bit >>= 1) {
            if ((hole[i].mask & ~whole[i].mask & bit) == 0)
                continue;
            whole[i] = {whole[i].mask | bit, whole[i].value | (hole[i].value & bit)};
            parts.emplace_back(whole)[i].value ^= bit;
        }
    }
}

} // namespace

Result<std::vector<json>> complement_of(const std::vector<json> &rules)
{
    Patterns rest(1);
    for (const json &conditions : rules) {
        auto holes = patterns_for(conditions);
        if (!holes)
            return fail(holes.error());
        // The widest first, which leaves the fewest parts.
        for (auto hole = holes->rbegin(); hole != holes->rend(); ++hole) {
            for (const Pattern &pattern : std::exchange(rest, {}))
                add_difference(rest, pattern, *hole);
            if (rest.size() > most_patterns)
                return fail("its conditions are too many");
        }
    }
    std::vector<json> result;
    for (const Pattern &pattern : rest) {
        json &conditions = result.emplace_back(json::array());
        for (size_t i = 0; i < argument_count; i++) {
            if (pattern[i].mask != 0)
                conditions.push_back({{"index", i},
                                      {"op", "SCMP_CMP_MASKED_EQ"},
                                      {"value", pattern[i].mask},
                                      {"valueTwo", pattern[i].value}});
        }
    }
    return result;
}

} // namespace keywall::runc
