// SPDX-License-Identifier: Apache-2.0
#include "daemon/cli/kernel.h"
#include "daemon/cli/keys.h"
#include "daemon/cli/processes.h"
#include "daemon/cli/query.h"
#include "daemon/cli/table.h"
#include "daemon/cli/terminal.h"

namespace keywall::cli {
namespace {

void print_unprotected(const v1::StatusReply &reply)
{
    if (reply.unprotected().empty())
        return;
    fmt::print("\n{}\n",
               paint(Tone::bad, "These match a policy, but are NOT under it until they restart:"));
    std::vector<Row> rows{{"PID", "PROGRAM", "POLICY", "STATE"}};
    for (const v1::UnprotectedProcess &process : reply.unprotected())
        rows.push_back({std::to_string(process.pid()), process.program(), process.policy(),
                        process.has_monitor() ? "has domains that this daemon can't vouch for"
                                              : "unprotected"});
    print_table(std::move(rows));
}

void print_containers(const v1::StatusReply &reply)
{
    if (reply.containers().empty())
        return;
    std::vector<Row> rows{{"CONTAINER", "POLICY", "PID"}};
    for (const v1::ProtectedContainer &one : reply.containers())
        rows.push_back({api::describe(one.container()), one.policy(), std::to_string(one.pid())});
    print_table(std::move(rows));
    for (const v1::ProtectedContainer &one : reply.containers()) {
        for (const std::string &error : one.errors())
            fmt::print("{} {}: {}\n", paint(Tone::warning, "WARNING:"),
                       printable(api::describe(one.container())), printable(error));
    }
    fmt::print("\n");
}

void print_warnings(const v1::StatusReply &reply)
{
    for (const std::string &error : reply.errors())
        fmt::print("  {}\n", printable(error));
    if (const uint32_t more = reply.error_count() - reply.errors_size(); more != 0)
        fmt::print("  Errors that only the daemon's log shows: {}\n", more);
    if (!reply.store_error().empty())
        fmt::print("{} {}\n", paint(Tone::warning, "WARNING:"), printable(reply.store_error()));
    for (const std::string &failure : reply.hook_failures())
        fmt::print("{} {}\n", paint(Tone::warning, "WARNING:"), printable(failure));
}

void print_text(const v1::StatusReply &reply)
{
    const char *no_hooks =
        reply.embedded() ? "off" : "off: a matching program can start unprotected";
    print_table(
        {{"Daemon:", reply.version() + (reply.embedded() ? ", embedded in keywall run" : "")},
         {"Hooks:", reply.hooks() ? "on" : no_hooks},
         {"Protection keys:", reply.pku() ? "yes" : "no"},
         {"Policies:", api::describe(reply.origin())}});
    print_warnings(reply);
    fmt::print("\n");

    std::vector<Row> rows{{"POLICY", "MODE", "BACKEND", "DOMAINS", "PROGRAMS", "UNITS"}};
    for (const v1::Policy &policy : reply.policies())
        rows.push_back(
            {policy.name(), policy.audit_marker() ? "audit (by its marker)" : api::mode_of(policy),
             word_for(Backend_Name(policy.backend())), join(to_vector(policy.domains()), ", "),
             join(to_vector(policy.programs()), ", "),
             policy.containers() ? "(containers)" : join(to_vector(policy.units()), ", ")});
    print_table(reply.policies().empty() ? std::vector<Row>{{"No policies are in force."}}
                                         : std::move(rows));
    fmt::print("\n");
    print_containers(reply);
    print_processes(reply.processes());
    print_unprotected(reply);
    print_keys(reply);
    if (reply.has_kernel()) {
        fmt::print("\n");
        print_kernel(reply.kernel());
    }
}

} // namespace

int status(CommandLine &line)
{
    return query<v1::StatusRequest>(line, print_text);
}

} // namespace keywall::cli
