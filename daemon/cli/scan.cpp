// SPDX-License-Identifier: Apache-2.0
#include <span>

#include "daemon/base/json.h"
#include "daemon/cli/scan_input.h"
#include "daemon/cli/verbs.h"

namespace keywall::cli {

int scan(CommandLine &line)
{
    bool as_json = false;
    std::vector<std::string> paths;
    line.flag("--json", as_json, "Write JSON");
    line.operands("FILE", paths, "Programs and shared libraries", Need::required);
    if (const auto status = line.parse())
        return *status;

    Inspector inspector;
    Json json;
    int status = 0;
    json.begin_array();
    for (const std::string &path : paths) {
        const auto plan = inspector.open(path).and_then([&] { return inspector.survey(); });
        if (!plan) {
            status = report(plan.error());
            continue;
        }
        for (const kw_site &site : std::span(plan->sites, plan->site_count)) {
            if (as_json)
                write_site(json.begin_object(), path, site).end_object();
            else
                fmt::print("{}\n", describe(path, site));
        }
    }
    if (as_json)
        fmt::print("{}\n", json.end_array().text());
    return status;
}

} // namespace keywall::cli
