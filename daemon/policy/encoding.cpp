// SPDX-License-Identifier: Apache-2.0
#include "daemon/policy/encoding.h"

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/core.h>

#include "daemon/base/text.h"

namespace keywall::policy {
namespace {

using namespace std::string_view_literals;

constexpr char32_t not_a_character = 0xffffffff;
constexpr char32_t byte_order_mark = 0xfeff;

struct Encoding {
    std::string_view start; // "?" is any byte.
    size_t unit;
    bool big_endian;
};

// A file with no mark starts with ASCII, so its zero bytes give the encoding away.
Encoding detect_encoding(std::string_view bytes)
{
    constexpr std::array<Encoding, 8> encodings{{
        {"\0\0\xfe\xff"sv, 4, true},
        {"\xff\xfe\0\0"sv, 4, false},
        {"\0\0\0?"sv, 4, true},
        {"?\0\0\0"sv, 4, false},
        {"\xfe\xff"sv, 2, true},
        {"\xff\xfe"sv, 2, false},
        {"\0?"sv, 2, true},
        {"?\0"sv, 2, false},
    }};
    for (const Encoding &encoding : encodings) {
        const auto start = bytes.substr(0, encoding.start.size());
        if (std::equal(start.begin(), start.end(), encoding.start.begin(), encoding.start.end(),
                       [](char byte, char wanted) { return wanted == '?' || byte == wanted; }))
            return encoding;
    }
    return {"", 1, false};
}

char32_t take_unit(std::string_view &bytes, const Encoding &encoding)
{
    if (bytes.size() < encoding.unit) {
        bytes = {};
        return not_a_character;
    }
    char32_t unit = 0;
    for (size_t i = 0; i < encoding.unit; i++) {
        const size_t index = encoding.big_endian ? i : encoding.unit - 1 - i;
        unit = unit << 8 | static_cast<unsigned char>(bytes[index]);
    }
    bytes.remove_prefix(encoding.unit);
    return unit;
}

char32_t take_character(std::string_view &bytes, const Encoding &encoding)
{
    if (encoding.unit == 1) {
        const auto [code, length] = first_character(bytes);
        bytes.remove_prefix(std::max<size_t>(length, 1));
        return length == 0 ? not_a_character : code;
    }
    const char32_t code = take_unit(bytes, encoding);
    if (encoding.unit == 2 && code >= 0xd800 && code < 0xdc00) {
        const char32_t low = take_unit(bytes, encoding);
        if (low >= 0xdc00 && low <= 0xdfff)
            return 0x10000 + ((code - 0xd800) << 10) + (low - 0xdc00);
    }
    return code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff) ? not_a_character : code;
}

// Editors disagree on whether these end a line, so a comment could hide a rule behind one.
bool may_end_line(char32_t code)
{
    return code == 0x0b || code == 0x0c || code == 0x85 || code == 0x2028 || code == 0x2029;
}

std::string describe(char32_t code)
{
    const auto number = static_cast<uint32_t>(code);
    if (code == 0xa0 || code == 0x202f || code == 0x2007)
        return fmt::format("a no-break space (U+{:04X}); replace it with a plain space", number);
    return fmt::format("an invisible character (U+{:04X}); delete it, or use a plain space",
                       number);
}

void end_line(std::string &text)
{
    while (text.ends_with(' ') || text.ends_with('\t'))
        text.pop_back();
    text += '\n';
}

} // namespace

std::optional<std::string> clean_text(std::string_view bytes, Diagnostics &diagnostics)
{
    const Encoding encoding = detect_encoding(bytes);
    std::string text;
    Position position;
    bool in_comment = false;
    char32_t previous = '\n';

    while (!bytes.empty() && !diagnostics.full()) {
        const char32_t code = take_character(bytes, encoding);
        const char32_t before = std::exchange(previous, code);
        if ((code == byte_order_mark && text.empty()) || (code == '\n' && before == '\r'))
            continue;
        if (code == '\n' || code == '\r') {
            end_line(text);
            position = {position.line + 1, 1};
            in_comment = false;
            continue;
        }
        if (code == 0 || (code == not_a_character && !in_comment)) {
            diagnostics.error(position, "this is not UTF-8 or UTF-16 text; save the file as UTF-8");
            return std::nullopt;
        }

        in_comment |= code == '#' && (position.column == 1 || before == ' ' || before == '\t');
        const bool invisible = code != '\t' && is_invisible(code);
        if (invisible && (!in_comment || may_end_line(code))) {
            diagnostics.error(position, describe(code));
            text += ' ';
        } else {
            append_utf8(text, invisible || code == not_a_character ? replacement_character : code);
        }
        position.column++;
    }
    end_line(text);
    return text;
}

} // namespace keywall::policy
