// SPDX-License-Identifier: Apache-2.0
#include "daemon/headers/names.h"

#include <algorithm>
#include <cctype>
#include <vector>

namespace keywall::headers {
namespace {

char lower(char letter)
{
    return static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
}

std::vector<std::string> words_of(const std::string &name)
{
    std::vector<std::string> words(1);
    bool after_lower = false;
    for (const char letter : name) {
        const bool is_letter = std::isalpha(static_cast<unsigned char>(letter)) != 0;
        if (!is_letter || (after_lower && lower(letter) != letter))
            words.emplace_back();
        if (is_letter)
            words.back() += lower(letter);
        after_lower = is_letter && lower(letter) == letter;
    }
    std::erase(words, "");
    return words;
}

} // namespace

bool has_word(const std::string &name, std::initializer_list<std::string_view> words)
{
    const std::vector<std::string> own = words_of(name);
    return std::ranges::find_first_of(own, words) != own.end();
}

bool has_part(const std::string &name, std::initializer_list<std::string_view> parts)
{
    std::string text = name;
    std::ranges::transform(text, text.begin(), lower);
    return std::ranges::any_of(
        parts, [&](std::string_view part) { return text.find(part) != std::string::npos; });
}

bool names_length(const std::string &name)
{
    return has_word(name, {"n", "nb", "num", "cnt", "cap", "max", "sz", "room", "space"}) ||
           has_part(name, {"len", "size", "count", "bytes", "capacity", "avail", "items", "frames",
                           "samples", "nmemb", "bufsiz"});
}

bool names_input(const std::string &name)
{
    return has_word(name, {"in", "inbuf"}) || has_part(name, {"src", "source", "input"});
}

bool names_output(const std::string &name)
{
    return has_word(name, {"out", "outbuf"}) || has_part(name, {"dst", "dest", "output"});
}

bool names_context(const std::string &name)
{
    return has_word(name, {"arg", "app", "baton", "closure", "cookie", "handle", "state"}) ||
           has_part(name, {"user", "opaque", "client", "priv", "ctx", "context"});
}

bool names_descriptor(const std::string &name)
{
    return has_word(name, {"fd", "ifd", "ofd", "infd", "outfd", "fildes", "filedes", "fileno"});
}

bool names_path(const std::string &name)
{
    return has_word(name, {"path", "file", "fname"}) ||
           has_part(name, {"filename", "pathname", "filepath"});
}

bool names_length_of(const std::string &length, const std::string &buffer)
{
    if ((names_input(length) && names_input(buffer)) ||
        (names_output(length) && names_output(buffer)))
        return true;
    return std::ranges::any_of(words_of(buffer), [&](const std::string &word) {
        return word.size() > 2 && has_part(length, {word});
    });
}

std::string unique_name(std::string name, std::set<std::string> &taken)
{
    // The words of rules, and YAML's null.
    static const std::set<std::string> reserved{
        "_",          "by",   "from",  "in",      "kept",     "null", "NULL", "Null",
        "of",         "only", "out",   "pointer", "result",   "to",   "upto", "returns",
        "remembered", "when", "u8",    "u16",     "u32",      "u64",  "i8",   "i16",
        "i32",        "i64",  "whole", "without", "unchecked"};
    std::ranges::replace_if(
        name, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '_');
    name.resize(std::min<size_t>(name.size(), 56));
    if (reserved.contains(name))
        name += '_';
    const std::string stem = name;
    for (int number = 2; !taken.insert(name).second; number++)
        name = stem + std::to_string(number);
    return name;
}

} // namespace keywall::headers
