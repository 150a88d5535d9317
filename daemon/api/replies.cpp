// SPDX-License-Identifier: Apache-2.0
#include "daemon/api/replies.h"

#include <algorithm>
#include <array>
#include <set>

#include "daemon/api/container_replies.h"
#include "daemon/api/kernel_replies.h"
#include "daemon/api/key_replies.h"
#include "daemon/base/text.h"
#include "daemon/policy/blind/unchecked.h"
#include "daemon/policy/containers.h"
#include "daemon/service/moved_paths.h"
#include "daemon/service/unprotected.h"
#include "sdk/abi/guards.h"

namespace keywall::api {
namespace {

using service::Process;

// The enums of the API have the numbers of those in sdk/abi.
static_assert(int{v1::BACKEND_MPROTECT} == KW_BACKEND_MPROTECT &&
              int{v1::LEVEL_FULL} == KW_LEVEL_FULL && int{v1::KIND_SDK} == KW_KIND_SDK &&
              int{v1::OUTSIDE_READ_ONLY} == KW_OUTSIDE_READ_ONLY &&
              int{v1::OUTCOME_AUDIT} == KW_OUTCOME_AUDIT && int{v1::CAUSE_GATE} == KW_CAUSE_GATE);

#define NUMBER_AND_NAME(number, symbol, name) std::pair{(number), (name)},
constexpr std::array guards{KW_GUARDS(NUMBER_AND_NAME)};

std::string policy_name(const Process &process)
{
    if (process.grant)
        return printable(process.grant->policy);
    return process.record.enrolment ? printable(field_text(process.record.enrolment->policy)) : "";
}

void fill(v1::Policy &message, const service::InstalledPolicy &loaded)
{
    message.set_name(printable(loaded.policy.name));
    message.set_file(loaded.policy.file);
    message.set_backend(static_cast<v1::Backend>(loaded.grant.backend));
    message.set_audit((loaded.policy.flags & KW_GRANT_AUDIT) != 0);
    message.set_audit_marker(loaded.has_audit_marker);
    message.set_containers(policy::is_for_containers(loaded.policy));
    for (const std::string &program : loaded.grant.programs)
        message.add_programs(program);
    std::set<std::string> units;
    for (const policy::Match &match : loaded.matches) {
        if (!match.unit.empty() && units.insert(match.unit).second)
            message.add_units(match.unit);
    }
    for (const policy::GrantDomain &domain : loaded.grant.domains)
        message.add_domains(field_text(domain.record.name));
    if (loaded.grant.id != 0)
        message.set_grant(policy::grant_id_text(loaded.grant.id));
}

// An enrolment has no room for more causes, so some stand for another where they can't apply.
v1::OpenCause cause_of(int cause, const kw_enrolled_domain &domain, const Process &process)
{
    if (cause == KW_OPEN_NO_KEYS && process.record.enrolment->backend == KW_BACKEND_PKU)
        return v1::OPEN_APX;
    const bool is_interface = domain.open_guards[cause] == KW_GUARD_BIT(ARGUMENTS);
    if (cause == KW_OPEN_SHARES_LIBC && domain.kind == KW_KIND_CONFINE)
        return is_interface ? v1::OPEN_INTERFACE : v1::OPEN_READS_PROGRAM;
    return static_cast<v1::OpenCause>(cause);
}

void fill_level(v1::Domain &message, kw_enrolled_domain domain, const Process &process)
{
    if (process.record.enrolment->guards.started_filtered != 0)
        domain.open_guards[KW_OPEN_FILTER] |= KW_GUARD_BIT(SECCOMP);
    static_assert(int{v1::OPEN_ROOT} == KW_OPEN_ROOT && int{v1::OPEN_APX} == KW_OPEN_CAUSES);
    // Root can change inspected files, and read any process.
    domain.open_guards[KW_OPEN_ROOT] =
        process.root ? KW_GUARD_BIT(CODE_FILES) | KW_GUARD_BIT(DEBUGGING) | KW_GUARD_BIT(DUMPS) : 0;
    message.set_level(static_cast<v1::Level>(domain.level));
    for (int cause = 0; cause < KW_OPEN_CAUSES; cause++) {
        if (domain.open_guards[cause] == 0)
            continue;
        message.set_level(std::min(message.level(), v1::LEVEL_BASIC));
        v1::OpenGuards &open = *message.add_open_guards();
        open.set_cause(cause_of(cause, domain, process));
        for (const auto &[number, name] : guards) {
            if ((domain.open_guards[cause] & KW_GUARD(number)) != 0) {
                open.add_guards(number);
                open.add_guard_names(name);
            }
        }
    }
}

void fill(v1::Domain &message, const Process &process, size_t index)
{
    const kw_enrolled_domain &domain = process.record.enrolment->domains[index];
    message.set_name(printable(field_text(domain.name)));
    message.set_kind(static_cast<v1::Kind>(domain.kind));
    message.set_outside(static_cast<v1::Outside>(domain.outside));
    fill_level(message, domain, process);
    message.set_pkey(domain.pkey);
    message.set_libraries_loaded(domain.libraries_loaded);
    message.set_requested((process.requested >> index & 1) != 0);
    if (index < process.sizes.size())
        message.set_size(process.sizes[index]);
    if (!process.grant)
        return;
    for (const policy::GrantDomain &granted : process.grant->domains) {
        if (field_text(granted.record.name) != field_text(domain.name))
            continue;
        message.mutable_libraries()->Add(granted.libraries.begin(), granted.libraries.end());
        for (v1::OpenGuards &open : *message.mutable_open_guards()) {
            if (open.cause() == v1::OPEN_INTERFACE)
                open.set_detail(printable(granted.record.confined_syscalls != 0
                                              ? "allow-syscalls"
                                              : policy::blind::first_unchecked(granted.profile)));
        }
    }
}

void fill(v1::Process &message, const Process &process)
{
    message.set_pid(process.record.pid);
    message.set_uid(process.uid);
    message.set_program(process.program);
    message.set_policy(policy_name(process));
    message.set_grant(policy::grant_id_text(process.record.grant_id));
    message.set_outdated(process.is_outdated);
    if (process.container)
        fill_container(*message.mutable_container(), process.container->name);
    const auto &enrolment = process.record.enrolment;
    if (!enrolment)
        return;
    message.set_enrolled(true);
    message.set_backend(static_cast<v1::Backend>(enrolment->backend));
    static_assert(int{v1::RETURNS_SIGN} == KW_RETURNS_SIGN);
    message.set_return_addresses(static_cast<v1::Returns>(enrolment->returns));
    message.set_covered_functions(enrolment->covered_functions);
    if (enrolment->returns != KW_RETURNS_UNCHANGED && process.grant &&
        (process.grant->flags & KW_GRANT_AUDIT) == 0)
        message.set_level(v1::LEVEL_BASIC);
    for (size_t index = 0; index < enrolment->domain_count; index++) {
        v1::Domain &domain = *message.add_domains();
        fill(domain, process, index);
        message.set_level(index == 0 ? domain.level() : std::min(message.level(), domain.level()));
    }
}

void fill(v1::Event &message, const service::Event &event)
{
    const kw_event &report = event.report;
    message.set_unix_nanos(event.unix_nanos);
    message.set_pid(event.pid);
    message.set_uid(event.uid);
    message.set_program(field_text(report.program));
    message.set_policy(printable(event.policy));
    if (v1::Outcome_IsValid(report.outcome) && report.outcome != v1::OUTCOME_CHANGE)
        message.set_outcome(static_cast<v1::Outcome>(report.outcome));
    if (v1::Cause_IsValid(report.cause))
        message.set_cause(static_cast<v1::Cause>(report.cause));
    message.set_error(report.error);
    message.set_domain(field_text(report.domain));
    message.set_address(report.address);
    message.set_code(field_text(report.code));
    message.set_code_offset(report.code_offset);
    message.set_detail(field_text(report.detail));
    if (event.kernel)
        fill_kernel_event(message, *event.kernel);
    if (event.container)
        fill_container(*message.mutable_container(), *event.container);
    message.set_count(std::max<uint64_t>(report.count, 1));
}

void fill(v1::StatusReply &reply, const service::Standing &standing, service::Viewer viewer)
{
    using Origin = service::Standing::Origin;
    static_assert(int{v1::ORIGIN_LAST_GOOD} == static_cast<int>(Origin::last_good) &&
                  int{v1::ORIGIN_OFF} == static_cast<int>(Origin::off));
    constexpr int most_errors = 100;
    reply.set_origin(static_cast<v1::Origin>(standing.origin));
    reply.set_store_error(standing.store_error);
    reply.set_error_count(standing.errors.size());
    for (const std::string &error : standing.errors) {
        // An error can quote a file that only root may read.
        if (viewer.is_admin && reply.errors_size() < most_errors)
            reply.add_errors(error);
    }
}

void fill(v1::UnprotectedProcess &message, const service::MatchingProcess &process)
{
    message.set_pid(process.pid);
    message.set_uid(process.uid);
    message.set_program(process.program);
    message.set_policy(process.policy);
    message.set_has_monitor(process.has_monitor);
}

template <typename Reply>
Result<> add_processes(Reply &reply, const Result<std::vector<Process>> &processes)
{
    if (!processes)
        return fail("{}", processes.error().message);
    for (const Process &process : *processes)
        fill(*reply.add_processes(), process);
    return {};
}

} // namespace

Result<> answer(service::State &state, service::Viewer viewer, const v1::StatusRequest &request,
                v1::StatusReply &reply)
{
    const std::string &name = request.name();
    reply.set_version(KEYWALL_VERSION);
    reply.set_hooks(state.source().is_hooks());
    for (const std::string &failure : state.source().failures())
        reply.add_hook_failures(printable(failure));
    reply.set_embedded(state.is_embedded());
    reply.set_pku(policy::cpu_has_pku());
    const auto kernel = state.module().status();
    if (!kernel)
        return fail("{}", kernel.error().message);
    if (*kernel && (name.empty() || name == printable((*kernel)->policy)))
        fill_kernel(*reply.mutable_kernel(), **kernel, viewer.is_admin);
    const auto policies = state.policies();
    for (const service::InstalledPolicy &loaded : *policies) {
        if (name.empty() || name == printable(loaded.policy.name))
            fill(*reply.add_policies(), loaded);
    }
    // An embedded daemon matches no program, and its monitors follow their libraries' paths.
    fill(reply,
         state.is_embedded() ? state.standing()
                             : service::with_moved_paths(state.standing(), *policies),
         viewer);

    // These first, so that a protected process that starts meanwhile is not taken for one of them.
    auto matching = state.is_embedded() ? std::vector<service::MatchingProcess>()
                                        : service::find_matching(*policies);
    const auto containers = state.containers();
    std::ranges::move(service::find_matching(*containers), std::back_inserter(matching));
    if (viewer.is_admin)
        add_containers(reply, *containers, name);
    std::set<pid_t> known;
    const auto processes = state.processes(viewer, [&](const Process &process) {
        known.insert(process.record.pid);
        return name.empty() || name == policy_name(process);
    });
    auto added = add_processes(reply, processes).map([&] {
        add_keys(reply, state, viewer, name, *processes);
    });
    for (service::MatchingProcess &process : matching) {
        if (!known.contains(process.pid) && (name.empty() || name == process.policy) &&
            service::observe(process, viewer))
            fill(*reply.add_unprotected(), process);
    }
    if (added && !name.empty() && reply.policies().empty() && reply.processes().empty() &&
        reply.containers().empty())
        return Failure(Error{"no policy is named " + quote(name) + ", or it is disabled", ENOENT});
    return added;
}

Result<> answer(service::State &state, service::Viewer viewer, const v1::DomainsRequest &request,
                v1::DomainsReply &reply)
{
    const pid_t pid = request.pid();
    auto added = add_processes(reply, state.processes(viewer, [&](const Process &process) {
        return pid == 0 || pid == process.record.pid;
    }));
    if (added && pid != 0 && reply.processes().empty())
        return Failure(Error{fmt::format("no protected process {}has pid {}",
                                         viewer.is_admin ? "" : "of yours ", pid),
                             ENOENT});
    return added;
}

Result<> answer(service::State &state, service::Viewer viewer,
                const v1::ReloadRequest & /*request*/, v1::ReloadReply &reply)
{
    if (!viewer.is_admin)
        return Failure(Error{"permission denied: only root may reload the policies", EPERM});
    if (state.is_embedded())
        return Failure(Error{"the daemon of \"keywall run --policy\" can't reload; run the command "
                             "again",
                             ENOTSUP});
    const service::ReloadOutcome outcome = state.reload();
    reply.mutable_errors()->Add(outcome.errors.begin(), outcome.errors.end());
    reply.mutable_notes()->Add(outcome.notes.begin(), outcome.notes.end());
    reply.set_policies(outcome.policies);
    return {};
}

v1::Event event_message(const service::Event &event)
{
    v1::Event message;
    fill(message, event);
    return message;
}

v1::EventsReply events_reply(const service::EventBatch &batch)
{
    v1::EventsReply reply;
    reply.set_lost(batch.lost);
    for (const service::EventPointer &event : batch.events)
        fill(*reply.add_events(), *event);
    return reply;
}

} // namespace keywall::api
