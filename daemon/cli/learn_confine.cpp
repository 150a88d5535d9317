// SPDX-License-Identifier: Apache-2.0
#include "daemon/cli/learn_confine.h"

#include "daemon/base/files.h"
#include "daemon/base/json.h"
#include "daemon/base/text.h"
#include "daemon/cli/terminal.h"
#include "daemon/cli/verbs.h"
#include "daemon/learn/confinement.h"
#include "daemon/learn/new_files.h"
#include "daemon/policy/resolve.h"

namespace keywall::cli {
namespace {

void print_json(const learn::Confinement &learnt)
{
    Json json;
    json.begin_object().key("policy").string(learnt.policy).key("profile").string(learnt.profile);
    for (const auto &[key, list] :
         {std::pair("doubts", &learnt.doubts), std::pair("compared", &learnt.compared),
          std::pair("problems", &learnt.problems)}) {
        json.key(key).begin_array();
        for (const std::string &item : *list)
            json.string(item);
        json.end_array();
    }
    fmt::print("{}\n", json.end_object().text());
}

} // namespace

int learn_confine(const run::Command &command, const ConfineRequest &request)
{
    const auto library = find_library(request.library, command.program.library_directories);
    if (!library)
        return report(library.error());
    if (!policy::cpu_has_pku())
        return report({"confining needs protection keys, and this host has none; \"keywall "
                       "profile\" drafts from the headers alone"});
    const std::string policy_file = learn::policy_file_in(request.directory, command);
    const std::string profile_file = learn::profile_file_in(request.directory, library->soname);
    const auto learnt =
        learn::check_new(policy_file)
            .and_then([&] { return learn::check_new(profile_file); })
            .and_then([&] {
                show_progress("reading the headers of " + library->soname);
                return request.headers.draft(*library);
            })
            .and_then([&](headers::Draft &&draft) {
                return learn::learn_confinement(command, *library, std::move(draft), show_progress);
            });
    if (!learnt)
        return report(learnt.error());
    request.as_json ? print_json(*learnt) : fmt::print("{}", learnt->policy);
    const auto written = learn::write_new(policy_file, learnt->policy).and_then([&] {
        return learn::write_new(profile_file, learnt->profile);
    });
    if (!written)
        return report(written.error());
    log_line(fmt::format("wrote {} and {}", policy_file, profile_file));
    for (const std::string &problem : learnt->problems)
        log_line("not proven: " + problem);
    if (!learnt->problems.empty())
        return exit_failure;
    log_line("proven: confined, the command has the same " + join(learnt->compared, ", "));
    return 0;
}

} // namespace keywall::cli
