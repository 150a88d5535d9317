// SPDX-License-Identifier: Apache-2.0
#include "daemon/run/embedded.h"

#include <sys/wait.h>

#include <algorithm>
#include <cstdio>
#include <map>
#include <span>

#include "daemon/api/loop.h"
#include "daemon/base/files.h"
#include "daemon/base/text.h"
#include "daemon/run/child.h"
#include "daemon/run/temporary_directory.h"
#include "daemon/service/report_socket.h"

namespace keywall::run {
namespace {

// Notices a run that protected less than its policy names.
class Coverage {
public:
    void note(const kw_enrolment &enrolment)
    {
        enrolled_ = true;
        for (const auto &domain : std::span(enrolment.domains, enrolment.domain_count)) {
            uint32_t &most = loaded_[field_text(domain.name)];
            most = std::max(most, domain.libraries_loaded);
        }
    }

    void report(const policy::Grant &grant)
    {
        if (!enrolled_) {
            log_line(
                "warning: the monitor never enrolled, so the command may have run unprotected");
            return;
        }
        const char *about_children =
            (grant.flags & KW_GRANT_CHILDREN_INHERIT) != 0
                ? ""
                : "; to cover the programs that the command starts, add \"children: inherit\"";
        for (size_t i = 0; i < grant.domains.size(); i++) {
            const auto &libraries = grant.domains[i].libraries;
            const std::string name = quote(field_text(grant.domains[i].record.name));
            const uint32_t loaded = loaded_[field_text(grant.domains[i].record.name)];
            if (grant.domains[i].record.kind == KW_KIND_SDK)
                continue; // It is up to the program to request it.
            if (loaded == 0)
                log_line(fmt::format("warning: domain {} protected nothing: {} was never loaded by "
                                     "a protected process{}",
                                     name, join(libraries, " or "), about_children));
            else if (loaded < libraries.size())
                log_line(fmt::format("warning: domain {}: no process loaded more than {} of {}",
                                     name, loaded, join(libraries, ", ")));
        }
    }

private:
    bool enrolled_ = false;
    std::map<std::string, uint32_t> loaded_; // By domain.
};

Result<policy::LoadedPolicy> load(const Command &command, const std::string &file)
{
    policy::PolicySet set =
        policy::load_for_program(file, command.program, {"", policy::cpu_has_pku(), ""});
    for (const policy::Diagnostic &error : set.errors)
        fmt::print(stderr, "{}\n", error.text());
    if (!set.errors.empty())
        return Failure(Error{});
    if (set.policies.front().grant.id == 0)
        return fail("{} asks nothing of a process; add \"domains\"", file);
    return std::move(set.policies.front());
}

// Returns the child's wait status.
Result<int> serve(service::State &state, Child &child, const std::function<int()> &body)
{
    auto loop = api::Loop::open(state, child.signals());
    if (!loop)
        return fail(loop.error());
    if (const auto started = child.start(body); !started)
        return fail(started.error());
    api::raise_descriptor_limit();
    for (;;) {
        const auto signal = loop->next_signal();
        if (!signal)
            return fail(signal.error());
        if (const auto status = child.handle(*signal))
            return *status;
    }
}

} // namespace

Result<int> run_embedded(const Command &command, const std::string &policy_file)
{
    // Before signals are blocked: the file may be a pipe or a terminal that never ends.
    auto loaded = load(command, policy_file);
    if (!loaded)
        return fail(loaded.error());

    Child child;
    TemporaryDirectory temporary;
    if (const auto made = temporary.make(); !made)
        return fail(made.error());
    const service::RuntimeDir directory(temporary.path());
    policy::set_report_socket(loaded->grant, directory.report_socket());
    const policy::Grant grant = loaded->grant;
    if (const auto published = directory.publish_grant(grant); !published)
        return fail(published.error());

    Coverage coverage;
    service::State state(directory);
    state.set_policies({service::to_installed(std::move(*loaded))});
    auto reports = service::ReportSocket::open(
        directory.report_socket(), [&](uint64_t id) { return state.find_grant(id); },
        [&](const kw_enrolment &enrolment) { coverage.note(enrolment); });
    if (!reports)
        return fail(reports.error());
    state.set_source(std::move(*reports));

    auto status = serve(state, child, [&] {
        return execute(command, directory.grant_file(grant.id), directory.path());
    });
    state.catch_up(); // A process may report and die before we read it.
    // Whoever refused the command, or couldn't start it, has said why.
    const bool was_refused =
        !status || (WIFEXITED(*status) && WEXITSTATUS(*status) >= KW_EXIT_REFUSED &&
                    WEXITSTATUS(*status) <= exit_not_found);
    if (!was_refused)
        coverage.report(grant);
    return status;
}

} // namespace keywall::run
