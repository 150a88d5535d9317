// SPDX-License-Identifier: Apache-2.0
#include "daemon/policy/draft_text.h"

#include <algorithm>

#include <fmt/core.h>

#include "daemon/base/json.h"
#include "daemon/base/text.h"
#include "daemon/policy/field.h"

namespace keywall::policy {

// A JSON string is a YAML scalar, whatever it holds.
std::string scalar(const std::string &text)
{
    const bool is_plain = std::all_of(text.begin(), text.end(), [](char c) {
        return c == '/' || c == '.' || c == '-' || c == '+' || is_name({&c, 1});
    });
    return is_plain ? text : Json().string(text).text();
}

std::string comment(std::string_view indent, const std::string &text)
{
    return fmt::format("{}# {}\n", indent, printable(text));
}

std::string domain_name(const std::string &soname, std::set<std::string> &taken)
{
    std::string name = soname.substr(0, soname.find(".so"));
    name.erase(0, name.starts_with("lib") ? 3 : 0);
    while (!is_name(name) || !taken.insert(name).second)
        name = fmt::format("library{}", taken.size() + 1);
    return name;
}

std::string list_text(const std::set<std::string> &items)
{
    std::vector<std::string> texts(items.size());
    std::ranges::transform(items, texts.begin(), scalar);
    return "[" + join(texts, ", ") + "]";
}

std::string tls_domain_text(const std::set<std::string> &keys)
{
    std::string text = "  tls:\n    tls-keys:\n";
    for (std::string path : keys) {
        // These can't stand in a pattern, where "?" matches them.
        std::ranges::replace_if(
            path,
            [](char letter) { return std::string_view("[{\\*").find(letter) != std::string::npos; },
            '?');
        text += fmt::format("      - {}\n", scalar(path));
    }
    return text;
}

} // namespace keywall::policy
