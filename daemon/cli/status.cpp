// SPDX-License-Identifier: Apache-2.0
#include "daemon/api/client.h"
#include "daemon/cli/kernel.h"
#include "daemon/cli/processes.h"
#include "daemon/cli/table.h"
#include "daemon/cli/verbs.h"

namespace keywall::cli {
namespace {

void print_json(const v1::StatusReply &reply)
{
    Json json;
    json.begin_object().key("version").string(reply.version());
    json.key("hooks").boolean(reply.hooks()).key("embedded").boolean(reply.embedded());
    json.key("pku").boolean(reply.pku()).key("policies").begin_array();
    for (const v1::Policy &policy : reply.policies()) {
        json.begin_object().key("name").string(policy.name()).key("file").string(policy.file());
        json.key("programs").strings(to_vector(policy.programs()));
        json.key("units").strings(to_vector(policy.units()));
        json.key("backend").string(word_for(Backend_Name(policy.backend())));
        json.key("domains").strings(to_vector(policy.domains()));
        json.key("grant").string(policy.grant()).end_object();
    }
    write_processes(json.end_array().key("processes"), reply.processes());
    if (reply.has_kernel())
        write_kernel(json.key("kernel"), reply.kernel());
    fmt::print("{}\n", json.end_object().text());
}

void print_text(const v1::StatusReply &reply)
{
    const char *no_hooks =
        reply.embedded() ? "off" : "off: a matching program can start unprotected";
    print_table(
        {{"Daemon:", reply.version() + (reply.embedded() ? ", embedded in keywall run" : "")},
         {"Hooks:", reply.hooks() ? "on" : no_hooks},
         {"Protection keys:", reply.pku() ? "yes" : "no"}});
    fmt::print("\n");

    std::vector<Row> rows{{"POLICY", "BACKEND", "DOMAINS", "PROGRAMS", "UNITS"}};
    for (const v1::Policy &policy : reply.policies())
        rows.push_back({policy.name(), word_for(Backend_Name(policy.backend())),
                        join(to_vector(policy.domains()), ", "),
                        join(to_vector(policy.programs()), ", "),
                        join(to_vector(policy.units()), ", ")});
    print_table(reply.policies().empty() ? std::vector<Row>{{"No policies."}} : std::move(rows));
    fmt::print("\n");
    print_processes(reply.processes());
    if (reply.has_kernel()) {
        fmt::print("\n");
        print_kernel(reply.kernel());
    }
}

} // namespace

int status(CommandLine &line)
{
    bool json = false;
    std::string name;
    line.flag("--json", json, "Write JSON");
    line.operand("NAME", name, "Only this policy");
    if (const auto status = line.parse())
        return *status;

    v1::StatusRequest request;
    request.set_name(printable(name));
    const auto reply = api::call(request);
    if (!reply)
        return report(reply.error());
    (json ? print_json : print_text)(*reply);
    return 0;
}

} // namespace keywall::cli
