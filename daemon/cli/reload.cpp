// SPDX-License-Identifier: Apache-2.0
#include <cstdio>

#include "daemon/api/client.h"
#include "daemon/cli/message_json.h"
#include "daemon/cli/verbs.h"

namespace keywall::cli {

int reload(CommandLine &line)
{
    bool json = false;
    line.flag("--json", json, "Write JSON");
    if (const auto status = line.parse())
        return *status;

    const auto reply = api::call(v1::ReloadRequest());
    if (!reply)
        return report(reply.error());
    const bool ok = reply->errors().empty();
    if (json) {
        Json out;
        write_fields(out.begin_object().key("ok").boolean(ok), *reply);
        fmt::print("{}\n", out.end_object().text());
        return ok ? 0 : exit_failure;
    }

    for (const auto *lines : {&reply->notes(), &reply->errors()}) {
        for (const std::string &text : *lines)
            fmt::print(stderr, "{}\n", printable(text));
    }
    if (!ok)
        return report({"reload refused; the old policies stay in force"});
    fmt::print("Reloaded. Policies in force: {}\n", reply->policies());
    return 0;
}

} // namespace keywall::cli
