// SPDX-License-Identifier: Apache-2.0
#include "daemon/learn/confinement.h"

#include <sys/wait.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <span>

#include "daemon/base/files.h"
#include "daemon/base/text.h"
#include "daemon/learn/draft.h"
#include "daemon/learn/new_files.h"
#include "daemon/learn/outcome.h"
#include "daemon/learn/refine.h"
#include "daemon/policy/draft_text.h"
#include "daemon/policy/load.h"
#include "daemon/run/temporary_directory.h"
#include "sdk/abi/report.h"

namespace keywall::learn {
namespace {

using policy::comment;

constexpr int most_audit_runs = 12;

std::string ending_of(const Outcome &outcome)
{
    const int status = outcome.wait_status;
    const std::string_view last = split(trim(outcome.last_messages), "\n").back();
    return (WIFEXITED(status) ? fmt::format("exited with {}", WEXITSTATUS(status))
                              : fmt::format("died by signal {}", WTERMSIG(status))) +
           (last.empty() ? "" : fmt::format(", after: {}", last));
}

class Learner {
public:
    Learner(const run::Command &command, const policy::Library &library, headers::Draft &draft,
            const std::string &directory)
        : command_(command), library_(library), draft_(draft), directory_(directory),
          repeater_(command, directory), refiner_(draft, command)
    {
    }

    Result<> run_plainly()
    {
        const auto first = repeater_.run("");
        if (first && first->wait_status != 0)
            return fail("without Keywall the command {}", ending_of(*first));
        const auto second = first.and_then([&](const Outcome &) { return repeater_.run(""); });
        if (!second)
            return fail(second.error());
        if (second->wait_status != 0)
            return fail("the command must be one that can be repeated, but its second run {}",
                        ending_of(*second));
        plain_ = *second;
        varying_ = parts_that_differ(*first, *second);
        for (const std::string &part : varying_)
            log_line(fmt::format("two plain runs differ in {}, so that isn't compared", part));
        return {};
    }

    Result<> audit()
    {
        for (int number = 1; number <= most_audit_runs; number++) {
            const auto findings = audit_once();
            if (!findings)
                return fail(findings.error());
            const bool has_changed = refiner_.refine(*findings);
            log_line(fmt::format("audit run {}: {} calls, {}", number, calls_,
                                 has_changed ? "and the draft has changed" : "and nothing to add"));
            if (!has_changed)
                break;
        }
        return {};
    }

    Result<Confinement> prove()
    {
        const auto confined = run("");
        if (!confined)
            return fail(confined.error());
        if (calls_ == 0 && confined->wait_status == 0)
            return fail("{} never called {}, so the run shows nothing; give it work that does",
                        command_.program.path, library_.soname);
        Confinement result;
        result.doubts = doubts(draft_);
        result.problems = {refiner_.unexplained().begin(), refiner_.unexplained().end()};
        for (const auto &[part, digest] : plain_.parts) {
            if (!varying_.contains(part))
                result.compared.push_back(part);
        }
        compare(*confined, result);
        const std::string verdict =
            result.problems.empty()
                ? "It ran that command with the same " + join(result.compared, ", ") + "."
                : "NOT PROVEN: " + join(result.problems, "; ") + ".";
        result.policy = comment("", "Drafted by keywall learn from: " +
                                        join(command_.words, " ").substr(0, 200)) +
                        comment("", verdict) + policy_text();
        result.profile = profile();
        return result;
    }

private:
    void compare(const Outcome &confined, Confinement &result) const
    {
        std::vector<std::string> differing;
        std::ranges::set_difference(parts_that_differ(plain_, confined), varying_,
                                    std::back_inserter(differing));
        if (!differing.empty())
            result.problems.push_back(fmt::format("the confined run differs in {}; it {}",
                                                  join(differing, ", "), ending_of(confined)));
        else if (confined.last_messages.find("keywall: ") != std::string::npos)
            result.problems.push_back("the confined run " + ending_of(confined));
        const bool has_file = std::ranges::any_of(
            result.compared, [](const std::string &part) { return part.starts_with("file "); });
        if (varying_.contains(output_part) && !has_file)
            result.problems.emplace_back("the command has no output that is the same in each run");
    }

    [[nodiscard]] std::string profile() const
    {
        return profile_text(draft_, "keywall learn, from its headers and a run.");
    }

    [[nodiscard]] std::string policy_text() const
    {
        std::set<std::string> taken;
        std::string text = fmt::format(
            "version: 1\nmatch:\n  programs: [{}]\n{}domains:\n  {}:\n    confine: [{}]\n",
            policy::scalar(command_.program.path), allowances(causes_),
            policy::domain_name(library_.soname, taken), policy::scalar(library_.name));
        std::set<std::string> classes;
        for (const auto &[name, reason] : refiner_.classes()) {
            text += comment("    ", fmt::format("CHECK {}: {}.", name, reason));
            classes.insert(name);
        }
        return text +
               (classes.empty() ? "" : "    allow-syscalls: " + policy::list_text(classes) + "\n");
    }

    // By way of the files, so that what is proven is what the admin gets.
    [[nodiscard]] Result<policy::Grant> compile(const std::string &mode) const
    {
        const std::string file = directory_ + "/learn.yaml";
        const std::string profiles = directory_ + "/profiles.d";
        const auto written =
            make_own_directory(profiles, 0755)
                .and_then([&] { return replace_file(file, policy_text() + mode, 0644); })
                .and_then([&] {
                    return replace_file(profile_file_in(directory_, library_.soname), profile(),
                                        0644);
                });
        if (!written)
            return fail(written.error());
        policy::PolicySet set = policy::load_for_program(file, command_.program, {"", true, ""});
        if (!set.errors.empty())
            return fail("the draft doesn't load: {}", set.errors.front().text());
        return std::move(set.policies.front().grant);
    }

    // In audit mode if there is a file for the tally.
    [[nodiscard]] Result<Outcome> run(const std::string &tally_file) const
    {
        auto grant = compile(tally_file.empty() ? "" : "mode: audit\n");
        if (!grant)
            return fail(grant.error());
        if (!tally_file.empty())
            grant->tally_file = {tally_file};
        const std::string file = directory_ + "/grant";
        return replace_file(file, policy::encode_grant(*grant), 0644).and_then([&] {
            return repeater_.run(file);
        });
    }

    Result<std::vector<kw_finding>> audit_once()
    {
        const std::string file = directory_ + "/tally";
        const auto bytes =
            replace_file(file, std::string(sizeof(kw_tally), '\0'), 0600)
                .and_then([&] { return run(file); })
                .and_then([&](const Outcome &) { return read_file(file, sizeof(kw_tally)); });
        if (!bytes)
            return fail(bytes.error());
        if (bytes->size() != sizeof(kw_tally))
            return fail("the command damaged the counts in {}", file);
        const auto tally = std::make_unique<kw_tally>();
        std::memcpy(tally.get(), bytes->data(), sizeof(kw_tally));
        causes_ |= tally->causes;
        calls_ = tally->domains[0].calls;
        std::vector<kw_finding> findings;
        std::ranges::copy_if(tally->findings, std::back_inserter(findings),
                             [](const kw_finding &finding) { return finding.kind != 0; });
        return findings;
    }

    const run::Command &command_;
    const policy::Library &library_;
    headers::Draft &draft_;
    std::string directory_;
    Repeater repeater_;
    Refiner refiner_;
    Outcome plain_;
    std::set<std::string> varying_;
    uint64_t causes_ = 0;
    uint64_t calls_ = 0;
};

} // namespace

Result<Confinement> learn_confinement(const run::Command &command, const policy::Library &library,
                                      headers::Draft draft, void (*progress)(std::string_view step))
{
    run::TemporaryDirectory directory;
    if (const auto made = directory.make(); !made)
        return fail(made.error());
    Learner learner(command, library, draft, directory.path());
    progress("running the command without Keywall");
    return learner.run_plainly()
        .and_then([&] {
            progress("running it in audit mode");
            return learner.audit();
        })
        .and_then([&] {
            progress("running it confined, to prove the draft");
            return learner.prove();
        });
}

} // namespace keywall::learn
