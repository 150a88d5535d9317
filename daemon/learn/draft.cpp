// SPDX-License-Identifier: Apache-2.0
#include "daemon/learn/draft.h"

#include <set>

#include "daemon/base/text.h"
#include "daemon/policy/draft_text.h"
#include "sdk/abi/report.h"

namespace keywall::learn {
namespace {

using policy::comment;
using policy::domain_name;
using policy::scalar;

std::string allocator_list(const Verdict &verdict)
{
    std::vector<std::string> names;
    for (const std::string &name : verdict.allocators)
        names.push_back(scalar(name));
    return fmt::format("allocators: [{}]", join(names, ", "));
}

std::string figures(const Verdict &verdict)
{
    const kw_domain_tally &tally = verdict.library.tally;
    if (tally.calls == 0)
        return "";
    std::string text = comment(
        "  ", fmt::format("  {} calls, {:.0f} a second. Expected cost: {:.2f}% on pku, {:.1f}% on "
                          "mprotect.",
                          tally.calls, verdict.calls_per_second, 100 * verdict.pku_cost,
                          100 * verdict.mprotect_cost));
    text += comment("  ", fmt::format("  Inside: {} of heap at the peak, and {} of data.",
                                      format_size(tally.peak_heap), format_size(tally.data_size)));
    if (tally.peak_heap == 0)
        text += comment("  ", "  It allocated nothing: a domain would protect almost nothing.");
    if (tally.failed_calls != 0)
        text += comment("  ", fmt::format("  {} system calls failed on its closed memory, so the "
                                          "run may have left out some of its work.",
                                          tally.failed_calls));
    if (!verdict.allocators.empty())
        text += comment("  ", "  Its profile needs " + allocator_list(verdict) +
                                  "; what those allocate then stays outside.");
    if (verdict.allocators.contains(KW_EVERY_FUNCTION))
        text += comment("  ", "  That is every call, since it hands out its allocator: little more "
                              "than its data and stacks are protected.");
    return text;
}

std::string domain_text(const Verdict &verdict, std::set<std::string> &taken)
{
    const std::string &soname = verdict.library.soname;
    if (verdict.mode.empty())
        return comment("  ", fmt::format("{}: left out, because {}.", soname, verdict.reason)) +
               figures(verdict);
    const std::string why = verdict.reason.empty() ? "" : ", because " + verdict.reason;
    return comment("  ", fmt::format("{}: {}{}.", soname, verdict.mode, why)) + figures(verdict) +
           fmt::format("  {}:\n    protect: [{}]\n    outside: {}\n", domain_name(soname, taken),
                       scalar(verdict.library.name), verdict.mode);
}

} // namespace

std::string allowances(uint64_t causes)
{
    const auto saw = [&](kw_cause cause) { return (causes >> cause & 1) != 0; };
    std::vector<std::string> unsafe;
    if (saw(KW_CAUSE_WRITABLE_CODE))
        unsafe.emplace_back("writable-code");
    if (saw(KW_CAUSE_SECOND_THREAD))
        unsafe.emplace_back("threads-share-view");
    std::string text = "jit: inspect\n";
    if (!unsafe.empty())
        text += fmt::format("# The run needed these, and each weakens the walls.\nunsafe: [{}]\n",
                            join(unsafe, ", "));
    return text;
}

std::string draft_policy(const run::Command &command, const Trial &trial,
                         const std::vector<Verdict> &verdicts)
{
    std::string text = comment("", "Drafted by keywall learn from one run of: " +
                                       join(command.words, " ").substr(0, 200));
    text += "# It fits what that run did. Try it with \"mode: audit\" before you enforce it.\n";
    if (!trial.untried.empty())
        text += comment("", "Also loaded, and not tried; name them with --libraries: " +
                                join(trial.untried, ","));
    text += fmt::format("version: 1\nmatch:\n  programs: [{}]\n{}domains:\n",
                        scalar(command.program.path), allowances(trial.causes));
    std::set<std::string> taken;
    if (!trial.keys.empty()) {
        text += comment(
            "  ",
            "The run read these private keys. Beside any other domain, this one stays at basic.");
        text += policy::tls_domain_text(trial.keys);
        if (trial.has_encrypted_key)
            text += comment("    ", "A key is encrypted, so add: passphrase-file: PATH");
        taken.insert("tls");
    }
    for (const Verdict &verdict : verdicts)
        text += domain_text(verdict, taken);
    return text;
}

std::string draft_profile(const Verdict &verdict)
{
    return "# Drafted by keywall learn: other code wrote what these functions allocated.\n"
           "version: 1\n" +
           allocator_list(verdict) + "\n";
}

} // namespace keywall::learn
