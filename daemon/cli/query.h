// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "daemon/api/client.h"
#include "daemon/cli/message_json.h"
#include "daemon/cli/verbs.h"

namespace keywall::cli {

// The whole of a verb "[--json] [NAME]" that asks the daemon one question.
template <typename Request, typename Print> int query(CommandLine &line, Print print_text)
{
    bool json = false;
    std::string name;
    line.flag("--json", json, "Write JSON");
    line.operand("NAME", name, "Only this policy");
    if (const auto status = line.parse())
        return *status;

    Request request;
    request.set_name(printable(name));
    const auto reply = api::call(request);
    if (!reply)
        return report(reply.error());
    json ? print_json(*reply) : print_text(*reply);
    return 0;
}

} // namespace keywall::cli
