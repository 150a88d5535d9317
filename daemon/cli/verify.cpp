// SPDX-License-Identifier: Apache-2.0
#include <algorithm>
#include <charconv>
#include <chrono>
#include <numeric>

#include "daemon/api/client.h"
#include "daemon/api/words.h"
#include "daemon/base/json.h"
#include "daemon/base/proc.h"
#include "daemon/cli/terminal.h"
#include "daemon/cli/verbs.h"
#include "daemon/cli/verify_subject.h"
#include "daemon/service/monitor_file.h"
#include "daemon/verify/memory.h"

namespace keywall::cli {
namespace {

using keywall::verify::Secret;

constexpr int exit_trouble = 2;

struct Finding {
    pid_t process;
    std::string program;
    std::vector<size_t> copies; // By secret.

    [[nodiscard]] size_t total() const { return std::reduce(copies.begin(), copies.end()); }
};

Result<std::vector<Secret>> read_secrets(const Subject &subject, const std::string &log)
{
    if (log.empty())
        return subject.secrets;
    return keywall::verify::read_key_log(log).map([&](std::vector<Secret> logged) {
        logged.insert(logged.begin(), subject.secrets.begin(), subject.secrets.end());
        return logged;
    });
}

pid_t process_number(std::string_view text)
{
    pid_t process = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), process);
    return end == text.data() + text.size() ? process : 0;
}

// Each with whether it must run under Keywall.
Result<std::vector<std::pair<pid_t, bool>>> choose_processes(const Subject &subject,
                                                             const std::vector<std::string> &given)
{
    std::vector<std::pair<pid_t, bool>> processes;
    for (const std::string &text : given) {
        if (process_number(text) <= 0)
            return fail("{} is not a process id", quote(text));
        processes.emplace_back(process_number(text), true);
    }
    if (given.empty())
        std::ranges::copy(subject.processes, std::back_inserter(processes));
    return processes;
}

// What the hooks have seen, if a daemon runs.
std::vector<std::string> exposures_of(const Subject &subject)
{
    v1::StatusRequest request;
    request.set_name(printable(subject.policy));
    return api::exposures(api::call(request).value_or(v1::StatusReply()));
}

Result<std::vector<Finding>> search(const Subject &subject, const std::vector<std::string> &given,
                                    const std::vector<Secret> &secrets)
{
    const auto processes = choose_processes(subject, given);
    if (!processes)
        return fail(processes.error());
    std::vector<Finding> findings;
    std::string unmonitored;
    size_t place = 0;
    auto next_word = std::chrono::steady_clock::now();
    for (const auto &[process, must_have_monitor] : *processes) {
        const std::string program(trim(proc::read(process, "comm")));
        place++;
        if (const auto now = std::chrono::steady_clock::now(); now >= next_word) {
            show_progress(fmt::format("searching {}[{}], process {} of {}", program, process, place,
                                      processes->size()));
            next_word = now + std::chrono::seconds(1);
        }
        auto copies = keywall::verify::count_copies(process, secrets);
        if (!copies && (copies.error().code != ESRCH || !given.empty()))
            return fail(copies.error());
        if (!copies)
            continue;
        findings.push_back({process, program, std::move(*copies)});
        if (must_have_monitor && !service::has_monitor(proc::read(process, "maps")))
            unmonitored = fmt::format("{}[{}]", printable(program), process);
    }
    if (!unmonitored.empty() && std::ranges::none_of(findings, &Finding::total))
        return fail("{} runs without Keywall, and may hold an older key than the files do",
                    unmonitored);
    if (findings.empty())
        return fail("found no process that {} matches; run this as root, or give process ids",
                    subject.file);
    return findings;
}

void print_json(const std::vector<Finding> &findings, const std::vector<Secret> &secrets,
                size_t total, const std::vector<std::string> &exposed)
{
    Json json;
    json.begin_object().key("copies").number(total).key("secrets").number(secrets.size());
    json.key("processes").begin_array();
    for (const Finding &finding : findings) {
        json.begin_object().key("pid").number(finding.process);
        json.key("program").string(finding.program).key("copies").number(finding.total());
        json.key("found").begin_array();
        for (size_t i = 0; i < secrets.size(); i++) {
            if (finding.copies[i] == 0)
                continue;
            json.begin_object().key("secret").string(secrets[i].name);
            json.key("copies").number(finding.copies[i]).end_object();
        }
        json.end_array().end_object();
    }
    fmt::print("{}\n", json.end_array().key("exposed").strings(exposed).end_object().text());
}

std::string counted(size_t count, std::string_view one, std::string_view many)
{
    return fmt::format("{} {}", count, count == 1 ? one : many);
}

void print_text(const std::vector<Finding> &findings, const std::vector<Secret> &secrets,
                size_t total, const std::vector<std::string> &exposed)
{
    for (const std::string &exposure : exposed)
        fmt::print("{} {}\n", paint(Tone::bad, "EXPOSED:"), printable(exposure));
    for (const Finding &finding : findings) {
        const std::string who = fmt::format("{}[{}]", printable(finding.program), finding.process);
        if (finding.total() == 0)
            fmt::print("{}: no copies\n", who);
        for (size_t i = 0; i < secrets.size(); i++) {
            if (finding.copies[i] != 0)
                fmt::print("{}: {} of {}\n", who, counted(finding.copies[i], "copy", "copies"),
                           printable(secrets[i].name));
        }
    }
    fmt::print("{} of {} outside the domain, in {}\n",
               paint(total == 0 ? Tone::good : Tone::bad, counted(total, "copy", "copies")),
               counted(secrets.size(), "secret", "secrets"),
               counted(findings.size(), "process", "processes"));
}

} // namespace

int verify(CommandLine &line)
{
    bool json = false;
    std::string name;
    std::string key_log;
    std::vector<std::string> processes;
    line.flag("--json", json, "Write JSON");
    line.option("--key-log", key_log, "Also look for the secrets in a client's SSLKEYLOGFILE");
    line.operand("NAME", name, "An installed policy, or a policy's file", Need::required);
    line.operands("PID", processes,
                  "The processes to search (default: all of the policy's service)");
    if (const auto status = line.parse())
        return *status;

    const auto subject = find_subject(name);
    const auto secrets =
        subject.and_then([&](const auto &one) { return read_secrets(one, key_log); });
    const auto findings =
        secrets.and_then([&](const auto &all) { return search(*subject, processes, all); });
    if (!findings)
        return report(findings.error(), exit_trouble);

    size_t total = 0;
    for (const Finding &finding : *findings)
        total += finding.total();
    const std::vector<std::string> exposed = exposures_of(*subject);
    (json ? print_json : print_text)(*findings, *secrets, total, exposed);
    return total == 0 && exposed.empty() ? 0 : exit_failure;
}

} // namespace keywall::cli
