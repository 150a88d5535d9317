// SPDX-License-Identifier: Apache-2.0
#include "daemon/base/json.h"

#include <algorithm>

#include <fmt/core.h>

#include "daemon/base/text.h"

namespace keywall {

Json &Json::token(std::string_view text)
{
    if (needs_comma_)
        text_ += ", ";
    text_ += text;
    needs_comma_ = true;
    return *this;
}

Json &Json::open(char bracket)
{
    token({&bracket, 1});
    needs_comma_ = false;
    return *this;
}

Json &Json::close(char bracket)
{
    text_ += bracket;
    needs_comma_ = true;
    return *this;
}

Json &Json::key(std::string_view name)
{
    string(name);
    text_ += ": ";
    needs_comma_ = false;
    return *this;
}

Json &Json::string(std::string_view text)
{
    token("\"");
    while (!text.empty()) {
        const auto [code, length] = first_character(text);
        if (length == 0)
            text_ += fmt::format("\\\\x{:02x}", static_cast<unsigned char>(text[0]));
        else if (is_invisible(code))
            text_ += fmt::format("\\u{:04x}", static_cast<uint32_t>(code));
        else if (code == '"' || code == '\\')
            text_ += {'\\', text[0]};
        else
            text_ += text.substr(0, length);
        text.remove_prefix(std::max<size_t>(length, 1));
    }
    text_ += '"';
    return *this;
}

Json &Json::strings(const std::vector<std::string> &texts)
{
    begin_array();
    for (const auto &text : texts)
        string(text);
    return end_array();
}

} // namespace keywall
