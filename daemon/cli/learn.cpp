// SPDX-License-Identifier: Apache-2.0
#include <sys/wait.h>

#include <algorithm>

#include "daemon/base/json.h"
#include "daemon/base/text.h"
#include "daemon/cli/learn_confine.h"
#include "daemon/cli/terminal.h"
#include "daemon/cli/verbs.h"
#include "daemon/learn/draft.h"
#include "daemon/learn/new_files.h"
#include "daemon/run/installed.h"
#include "daemon/service/monitor_file.h"

namespace keywall::cli {
namespace {

using learn::Verdict;

Result<> prepare(run::Command &command)
{
    return run::find_in_path(command.words.front())
        .and_then([&](const std::string &file) {
            command.file = file;
            return policy::inspect_program(file);
        })
        .and_then([&](const policy::Program &program) -> Result<std::string> {
            command.program = program;
            if (program.is_script)
                return fail("{} is a script; name its interpreter first", command.file);
            return run::require_unmatched(program).and_then(service::find_monitor);
        })
        .map([&](const std::string &monitor) { command.monitor = monitor; });
}

Result<> write_drafts(const std::string &directory, const run::Command &command,
                      const std::string &policy, const std::vector<Verdict> &verdicts)
{
    Result<> written = learn::write_new(learn::policy_file_in(directory, command), policy);
    for (const Verdict &verdict : verdicts) {
        if (written && !verdict.mode.empty() && !verdict.allocators.empty())
            written = learn::write_new(learn::profile_file_in(directory, verdict.library.soname),
                                       learn::draft_profile(verdict));
    }
    return written;
}

void print_json(const std::string &policy, const learn::Trial &trial,
                const std::vector<Verdict> &verdicts)
{
    const auto millionths = [](double share) { return static_cast<uint64_t>(share * 1e6); };
    Json json;
    json.begin_object().key("policy").string(policy).key("libraries").begin_array();
    for (const Verdict &verdict : verdicts) {
        const kw_domain_tally &tally = verdict.library.tally;
        json.begin_object().key("library").string(verdict.library.soname).key("outside");
        verdict.mode.empty() ? json.null() : json.string(verdict.mode);
        json.key("reason").string(verdict.reason).key("calls").number(tally.calls);
        json.key("calls_per_second").number(static_cast<uint64_t>(verdict.calls_per_second));
        json.key("pku_cost_ppm").number(millionths(verdict.pku_cost));
        json.key("mprotect_cost_ppm").number(millionths(verdict.mprotect_cost));
        json.key("heap_size").number(tally.peak_heap).key("data_size").number(tally.data_size);
        json.key("allocators").begin_array();
        for (const std::string &name : verdict.allocators)
            json.string(name);
        json.end_array().end_object();
    }
    json.end_array().key("untried").begin_array();
    for (const std::string &name : trial.untried)
        json.string(name);
    fmt::print("{}\n", json.end_array().end_object().text());
}

// A server ends by Ctrl-C or SIGTERM.
Result<> check_ending(int status)
{
    if (WIFEXITED(status) && WEXITSTATUS(status) != 0)
        return fail("the command exited with {}, so the draft may be wrong", WEXITSTATUS(status));
    if (WIFSIGNALED(status) && WTERMSIG(status) != SIGINT && WTERMSIG(status) != SIGTERM)
        return fail("the command died by signal {}, so the draft may be wrong", WTERMSIG(status));
    return {};
}

} // namespace

int learn_command(CommandLine &line)
{
    bool json = false;
    std::string libraries;
    std::string output;
    ConfineRequest confine;
    run::Command command;
    line.flag("--json", json, "Write JSON");
    line.option("--libraries", libraries,
                "Try these, separated by commas, and not those that the program links");
    line.option("-o,--output", output, "Also write the policy and its profiles to this directory");
    line.option("--confine", confine.library,
                "Draft a profile that confines this library, and prove it");
    confine.headers.declare(line);
    line.command(command.words);
    if (const auto status = line.parse())
        return *status;
    if (command.words.empty())
        return report({"no command; usage: keywall learn -- CMD"}, exit_usage);
    if (confine.library.empty() && confine.headers.are_given())
        return report({"--header, --include and --define need --confine"}, exit_usage);
    if (!confine.library.empty() && !libraries.empty())
        return report({"give --confine or --libraries, not both"}, exit_usage);
    if (const auto prepared = prepare(command); !prepared)
        return report(prepared.error());
    if (!confine.library.empty()) {
        confine.directory = output.empty() ? "." : output;
        confine.as_json = json;
        return learn_confine(command, confine);
    }

    std::vector<std::string> names;
    for (const std::string_view name : split(libraries, ",")) {
        if (!name.empty())
            names.emplace_back(name);
    }
    show_progress(fmt::format("running {} in audit mode, until it ends or you press Ctrl-C",
                              command.words.front()));
    const auto trial = learn::run_trial(command, names);
    if (!trial)
        return report(trial.error());
    show_progress("estimating what each domain would cost");
    std::vector<Verdict> verdicts;
    for (const learn::Observed &library : trial->libraries)
        verdicts.push_back(learn::judge(library, *trial, !output.empty()));
    const std::string policy = learn::draft_policy(command, *trial, verdicts);
    json ? print_json(policy, *trial, verdicts) : fmt::print("{}", policy);

    Result<> done = check_ending(trial->wait_status);
    if (done && trial->keys.empty() &&
        std::all_of(verdicts.begin(), verdicts.end(),
                    [](const Verdict &verdict) { return verdict.mode.empty(); }))
        done = fail("no library can go in a domain as it is; the draft's comments say why");
    if (done && !output.empty())
        done = write_drafts(output, command, policy, verdicts);
    return done ? 0 : report(done.error());
}

} // namespace keywall::cli
