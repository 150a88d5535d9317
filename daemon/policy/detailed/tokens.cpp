// SPDX-License-Identifier: Apache-2.0
#include "daemon/policy/detailed/tokens.h"

#include <algorithm>
#include <cctype>
#include <charconv>

#include <fmt/core.h>

#include "daemon/base/text.h"

namespace keywall::policy::detailed {
namespace {

bool is_word_character(unsigned char c)
{
    return std::isalnum(c) != 0 || c == '_' || c == '.';
}

bool is_digit(unsigned char c)
{
    return std::isdigit(c) != 0;
}

} // namespace

bool is_word(std::string_view text)
{
    return !text.empty() && !is_digit(text[0]) && text[0] != '.' &&
           std::ranges::all_of(text, is_word_character);
}

std::string_view Tokens::peek() const
{
    const std::string_view rest = trim(rest_);
    if (const size_t length = std::ranges::find_if_not(rest, is_word_character) - rest.begin())
        return rest.substr(0, length);
    for (const std::string_view pair : {"->", "==", "!=", "<=", ">=", "&&", "||", "<<", ">>"}) {
        if (rest.starts_with(pair))
            return rest.substr(0, pair.size());
    }
    return rest.substr(0, 1);
}

std::string_view Tokens::next()
{
    const std::string_view token = peek();
    rest_ = trim(rest_).substr(token.size());
    return token;
}

bool Tokens::at_number() const
{
    return !done() && is_digit(peek()[0]);
}

bool Tokens::take(std::string_view token)
{
    return peek() == token && !next().empty();
}

void Tokens::expect(std::string_view token)
{
    if (!take(token))
        refuse(quote(token));
}

std::string Tokens::word(std::string_view what)
{
    if (!is_word(peek()))
        refuse(what);
    return std::string(next());
}

int64_t Tokens::number(std::string_view what)
{
    if (!at_number())
        refuse(what);
    const std::string_view token = next();
    const bool is_hex = token.starts_with("0x") || token.starts_with("0X");
    int64_t value = 0;
    const auto [end, error] =
        std::from_chars(token.begin() + (is_hex ? 2 : 0), token.end(), value, is_hex ? 16 : 10);
    if (error != std::errc() || end != token.end() ||
        (!is_hex && token.size() > 1 && token[0] == '0'))
        throw Mistake{quote(token) + " is not a number below 2^63; write it in decimal with no "
                                     "leading zero, or in hex after 0x"};
    return value;
}

void Tokens::refuse(std::string_view what) const
{
    throw Mistake{done() ? fmt::format("expected {} at the end", what)
                         : fmt::format("expected {} at {}", what, quote(trim(rest_)))};
}

} // namespace keywall::policy::detailed
