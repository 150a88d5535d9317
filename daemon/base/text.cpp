// SPDX-License-Identifier: Apache-2.0
#include "daemon/base/text.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <cstdio>
#include <cstring>

#include <fmt/core.h>

namespace keywall {

Character first_character(std::string_view text)
{
    if (text.empty())
        return {};
    const auto lead = static_cast<unsigned char>(text[0]);
    if (lead < 0x80)
        return {lead, 1};
    if (lead < 0xc2 || lead > 0xf4)
        return {};

    const size_t length = 2U + (lead >= 0xe0 ? 1 : 0) + (lead >= 0xf0 ? 1 : 0);
    if (text.size() < length)
        return {};
    char32_t code = lead & (0x7fU >> length);
    for (const char byte : text.substr(1, length - 1)) {
        if ((byte & 0xc0) != 0x80)
            return {};
        code = code << 6 | (byte & 0x3f);
    }
    constexpr std::array<char32_t, 5> smallest{0, 0, 0x80, 0x800, 0x10000};
    if (code < smallest.at(length) || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff))
        return {};
    return {code, length};
}

bool is_invisible(char32_t code)
{
    return code < 0x20 || (code >= 0x7f && code <= 0xa0) || code == 0xad || code == 0x61c ||
           (code >= 0x2000 && code <= 0x200f) || (code >= 0x2028 && code <= 0x202f) ||
           (code >= 0x205f && code <= 0x206f) || code == 0x3000 || code == 0xfeff;
}

std::string printable(std::string_view text)
{
    std::string result;
    while (!text.empty()) {
        const auto [code, length] = first_character(text);
        if (length != 0 && !is_invisible(code))
            result += text.substr(0, length);
        else if (length > 1)
            result += fmt::format("\\u{:04x}", static_cast<uint32_t>(code));
        else
            result += fmt::format("\\x{:02x}", static_cast<unsigned char>(text[0]));
        text.remove_prefix(std::max<size_t>(length, 1));
    }
    return result;
}

std::string quote(std::string_view text)
{
    constexpr size_t longest = 200;
    std::string result = "\"";
    for (const char byte : printable(text.substr(0, longest))) {
        if (byte == '"')
            result += '\\';
        result += byte;
    }
    return result + (text.size() > longest ? "...\"" : "\"");
}

std::string field_text(std::span<const char> field)
{
    return {field.data(), strnlen(field.data(), field.size())};
}

std::string format_size(uint64_t bytes)
{
    if (bytes < 1024)
        return fmt::format("{} B", bytes);
    constexpr std::array units{"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    size_t unit = 0;
    double amount = static_cast<double>(bytes) / 1024;
    for (; amount >= 1024; unit++)
        amount /= 1024;
    return fmt::format("{:.4g} {}", amount, units.at(unit));
}

std::string join(const std::vector<std::string> &parts, std::string_view separator)
{
    std::string result;
    for (const auto &part : parts) {
        if (&part != parts.data())
            result += separator;
        result += part;
    }
    return result;
}

std::vector<std::string_view> split(std::string_view text, std::string_view separators)
{
    std::vector<std::string_view> parts;
    for (;;) {
        // find_first_of() makes a call for each character.
        const size_t end =
            separators.size() == 1 ? text.find(separators[0]) : text.find_first_of(separators);
        parts.push_back(text.substr(0, end));
        if (end == std::string_view::npos)
            return parts;
        text.remove_prefix(end + 1);
    }
}

std::string_view trim(std::string_view text)
{
    constexpr std::string_view blanks = " \t\r\n";
    const size_t start = text.find_first_not_of(blanks);
    if (start == std::string_view::npos)
        return {};
    return text.substr(start, text.find_last_not_of(blanks) - start + 1);
}

void log_line(std::string_view message)
{
    const auto line = fmt::format("{}: {}\n", program_invocation_short_name, printable(message));
    (void)std::fputs(line.c_str(), stderr);
}

uint32_t number_in(std::string_view text, int base)
{
    uint32_t number = 0;
    std::from_chars(text.begin(), text.end(), number, base);
    return number;
}

} // namespace keywall
