// SPDX-License-Identifier: Apache-2.0
#include "daemon/policy/encoding.h"

#include <iconv.h>

#include <algorithm>
#include <array>
#include <memory>
#include <utility>

#include <fmt/core.h>

#include "daemon/base/result.h"
#include "daemon/base/text.h"

namespace keywall::policy {
namespace {

using namespace std::string_view_literals;

constexpr char32_t byte_order_mark = 0xfeff;
constexpr char stray_byte = '\xff'; // Never part of UTF-8.

struct Encoding {
    std::string_view start; // "?" is any byte.
    const char *name;
    size_t unit;
};

// The table in section 5.2 of YAML 1.2.
const Encoding &encoding_of(std::string_view bytes)
{
    static constexpr std::array<Encoding, 9> encodings{{
        {"\0\0\xfe\xff"sv, "UTF-32BE", 4},
        {"\0\0\0?"sv, "UTF-32BE", 4},
        {"\xff\xfe\0\0"sv, "UTF-32LE", 4},
        {"?\0\0\0"sv, "UTF-32LE", 4},
        {"\xfe\xff"sv, "UTF-16BE", 2},
        {"\0?"sv, "UTF-16BE", 2},
        {"\xff\xfe"sv, "UTF-16LE", 2},
        {"?\0"sv, "UTF-16LE", 2},
        {""sv, "UTF-8", 1},
    }};
    return *std::ranges::find_if(encodings, [&](const Encoding &encoding) {
        return std::ranges::equal(
            bytes.substr(0, encoding.start.size()), encoding.start,
            [](char byte, char wanted) { return wanted == '?' || byte == wanted; });
    });
}

// A unit that is no character becomes a stray byte, which a comment may hold.
Result<std::string> to_utf8(std::string_view bytes)
{
    const Encoding &encoding = encoding_of(bytes);
    iconv_t converter = ::iconv_open("UTF-8", encoding.name);
    if (reinterpret_cast<intptr_t>(converter) == -1)
        return fail_errno("can't decode {}", encoding.name);
    const std::unique_ptr<void, int (*)(iconv_t)> owner(converter, ::iconv_close);

    std::string text(2 * bytes.size(), '\0');
    char *input = const_cast<char *>(bytes.data());
    char *output = text.data();
    size_t left = bytes.size();
    size_t room = text.size();
    while (::iconv(converter, &input, &left, &output, &room) == SIZE_MAX) {
        const size_t skipped = std::min(encoding.unit, left);
        input += skipped;
        left -= skipped;
        *output++ = stray_byte;
        room--;
    }
    text.resize(text.size() - room);
    return text;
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
    const auto decoded = to_utf8(bytes);
    if (!decoded) {
        diagnostics.error({}, decoded.error().message);
        return std::nullopt;
    }
    std::string text;
    Position position;
    bool in_comment = false;
    char32_t previous = '\n';

    for (std::string_view rest = *decoded; !rest.empty() && !diagnostics.full();) {
        const auto [valid_code, length] = first_character(rest);
        const bool is_stray = length == 0;
        const char32_t code = is_stray ? replacement_character : valid_code;
        const std::string_view character = rest.substr(0, is_stray ? 1 : length);
        rest.remove_prefix(character.size());
        const char32_t before = std::exchange(previous, code);
        if ((code == byte_order_mark && text.empty()) || (code == '\n' && before == '\r'))
            continue;
        if (code == '\n' || code == '\r') {
            end_line(text);
            position = {position.line + 1, 1};
            in_comment = false;
            continue;
        }
        if (code == 0 || (is_stray && !in_comment)) {
            diagnostics.error(position, "this is not UTF-8 or UTF-16 text; save the file as UTF-8");
            return std::nullopt;
        }

        in_comment |= code == '#' && (position.column == 1 || before == ' ' || before == '\t');
        const bool invisible = code != '\t' && is_invisible(code);
        if (invisible && (!in_comment || may_end_line(code))) {
            diagnostics.error(position, describe(code));
            text += ' ';
        } else {
            text += invisible || is_stray ? "\ufffd" : character;
        }
        position.column++;
    }
    end_line(text);
    return text;
}

} // namespace keywall::policy
