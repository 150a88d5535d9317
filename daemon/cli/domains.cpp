// SPDX-License-Identifier: Apache-2.0
#include <charconv>

#include "daemon/api/client.h"
#include "daemon/cli/message_json.h"
#include "daemon/cli/processes.h"
#include "daemon/cli/verbs.h"

namespace keywall::cli {

int domains(CommandLine &line)
{
    bool json = false;
    std::string pid_text;
    line.flag("--json", json, "Write JSON");
    line.operand("PID", pid_text, "Only this process");
    if (const auto status = line.parse())
        return *status;

    int pid = 0;
    const std::string_view digits = pid_text;
    if (!digits.empty() &&
        (std::from_chars(digits.begin(), digits.end(), pid).ptr != digits.end() || pid <= 0))
        return report({quote(digits) + " is not a process id"}, exit_usage);

    v1::DomainsRequest request;
    request.set_pid(pid);
    const auto reply = api::call(request);
    if (!reply)
        return report(reply.error());
    json ? print_json(*reply) : print_processes(reply->processes());
    return 0;
}

} // namespace keywall::cli
