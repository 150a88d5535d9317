// SPDX-License-Identifier: Apache-2.0
#include <algorithm>

#include "daemon/base/architecture.h"
#include "daemon/base/json.h"
#include "daemon/cli/terminal.h"
#include "daemon/cli/verbs.h"
#include "daemon/doctor/findings.h"

namespace keywall::cli {
namespace {

using doctor::Finding;
using doctor::Verdict;

const char *word_for(Verdict verdict)
{
    switch (verdict) {
    case Verdict::ok:
        return "ok";
    case Verdict::missing:
        return "missing";
    case Verdict::problem:
        return "problem";
    default:
        return "unknown";
    }
}

Tone tone_of(Verdict verdict)
{
    if (verdict == Verdict::ok)
        return Tone::good;
    return verdict == Verdict::problem ? Tone::bad : Tone::warning;
}

// The highest level that a domain can reach here and now.
const char *best_level(const std::vector<Finding> &findings)
{
    const auto all_hold = [&](std::initializer_list<std::string_view> names) {
        return std::all_of(findings.begin(), findings.end(), [&](const Finding &finding) {
            return finding.verdict == Verdict::ok ||
                   std::find(names.begin(), names.end(), finding.name) == names.end();
        });
    };
    if (!is_x86 || !all_hold({"monitor"}))
        return "none";
    return all_hold({"cpu", "mseal", "signal-frames", "preemption", "daemon"}) ? "full" : "basic";
}

void print_json(const std::vector<Finding> &findings, bool ok)
{
    Json json;
    json.begin_object().key("ok").boolean(ok).key("level").string(best_level(findings));
    json.key("checks").begin_array();
    for (const auto &[name, verdict, detail, remedy] : findings) {
        json.begin_object().key("name").string(name).key("state").string(word_for(verdict));
        json.key("detail").string(detail).key("remedy").string(remedy).end_object();
    }
    fmt::print("{}\n", json.end_array().end_object().text());
}

void print_text(const std::vector<Finding> &findings)
{
    for (const auto &[name, verdict, detail, remedy] : findings) {
        const std::string_view state = verdict == Verdict::problem ? "PROBLEM" : word_for(verdict);
        fmt::print("{}{:<{}}{:<15}{}\n", paint(tone_of(verdict), state), "", 9 - state.size(), name,
                   printable(detail));
        if (!remedy.empty())
            fmt::print("{:<24}-> {}\n", "", printable(remedy));
    }
    if (is_x86)
        fmt::print("\nThe highest level that a domain can reach here: {}\n",
                   paint(tone_of_level(best_level(findings)), best_level(findings)));
    else
        fmt::print("\nOn arm64, Keywall only signs return addresses.\n");
}

std::vector<Finding> examine()
{
    using namespace doctor;
    const auto parts =
        is_x86 ? std::vector{examine_host, examine_module, examine_daemon, examine_drop_ins}
               : std::vector{examine_signing, examine_daemon};
    std::vector<Finding> findings;
    for (const auto part : parts) {
        for (Finding &finding : part())
            findings.push_back(std::move(finding));
    }
    return findings;
}

} // namespace

int doctor_command(CommandLine &line)
{
    bool json = false;
    line.flag("--json", json, "Write JSON");
    if (const auto status = line.parse())
        return *status;

    const std::vector<Finding> findings = examine();
    const bool ok = std::none_of(findings.begin(), findings.end(), [](const Finding &finding) {
        return finding.verdict == Verdict::problem;
    });
    json ? print_json(findings, ok) : print_text(findings);
    return ok ? 0 : exit_failure;
}

} // namespace keywall::cli
