// SPDX-License-Identifier: Apache-2.0
#include "daemon/base/json.h"
#include "daemon/cli/header_options.h"
#include "daemon/cli/verbs.h"

namespace keywall::cli {

int profile_command(CommandLine &line)
{
    bool as_json = false;
    std::string name;
    std::vector<std::string> more_headers;
    HeaderOptions options;
    line.flag("--json", as_json, "Write JSON");
    options.declare(line);
    line.operand("LIBRARY", name, "A soname, or a path", Need::required);
    line.operands("FILE", more_headers, "More headers, after a --header");
    if (const auto status = line.parse())
        return *status;
    options.add(more_headers);

    const auto draft = find_library(name, {}).and_then(
        [&](const policy::Library &library) { return options.draft(library); });
    if (!draft)
        return report(draft.error());
    const std::string text = headers::profile_text(*draft, "keywall profile.");
    if (!as_json) {
        fmt::print("{}", text);
        return 0;
    }
    Json json;
    json.begin_object().key("library").string(draft->soname).key("profile").string(text);
    json.key("doubts").begin_array();
    for (const std::string &doubt : headers::doubts(*draft))
        json.string(doubt);
    json.end_array().key("undeclared").begin_array();
    for (const auto &[symbol, function] : draft->functions) {
        if (function.type == nullptr)
            json.string(symbol);
    }
    fmt::print("{}\n", json.end_array().end_object().text());
    return 0;
}

} // namespace keywall::cli
