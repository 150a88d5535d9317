// SPDX-License-Identifier: Apache-2.0
#include "daemon/policy/detailed/scope.h"

#include <fmt/core.h>

#include "daemon/base/text.h"
#include "daemon/policy/suggest.h"

namespace keywall::policy::detailed {

std::optional<int8_t> width_of(std::string_view type)
{
    static const std::map<std::string_view, int8_t> widths{{"u8", 1},   {"u16", 2}, {"u32", 4},
                                                           {"u64", 8},  {"i8", -1}, {"i16", -2},
                                                           {"i32", -4}, {"i64", -8}};
    const auto found = widths.find(type);
    return found == widths.end() ? std::nullopt : std::optional(found->second);
}

bool stands_alone(Tokens tokens)
{
    return is_word(tokens.next()) &&
           (tokens.done() || (is_word(tokens.peek()) && tokens.peek() != "in"));
}

void add_to_shape(Shape &shape, Tokens rule, const Declarations &declared)
{
    const bool is_indirect = rule.take("pointer") && rule.take("to");
    shape.is_indirect |= is_indirect;
    const std::string_view word = rule.next();
    const auto width = width_of(word == "descriptor" ? "i32" : word);
    if (width && rule.take("*")) {
        shape.pointee = *width;
    } else if (width && !is_indirect) {
        shape.width = *width;
    } else if ((word == "in" || word == "out") && stands_alone(rule)) {
        const std::string name(rule.next());
        if (const auto pointee = width_of(name))
            shape.pointee = *pointee;
        else if (declared.structs.contains(name))
            shape.structs.push_back(name);
    }
}

Mistake unknown_name(const Scope &scope, std::string_view name, std::string_view what,
                     const std::vector<std::string_view> &candidates, std::string_view remedy)
{
    const auto close = scope.may_search ? nearest(name, candidates) : std::nullopt;
    return {fmt::format("{} is not {}; {}", quote(name), what,
                        close ? "did you mean " + quote(*close) + "?" : std::string(remedy))};
}

} // namespace keywall::policy::detailed
