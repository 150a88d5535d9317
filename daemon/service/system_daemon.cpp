// SPDX-License-Identifier: Apache-2.0
#include "daemon/service/system_daemon.h"

#include <sys/time.h>

#include "daemon/api/worker.h"
#include "daemon/base/text.h"
#include "daemon/policy/kernel.h"
#include "daemon/service/audit_markers.h"
#include "daemon/service/event_journal.h"
#include "daemon/service/loop.h"
#include "daemon/service/monitor_file.h"
#include "daemon/service/report_socket.h"
#include "daemon/systemd/journal.h"
#include "daemon/systemd/notify.h"

namespace keywall::service {
namespace {

const policy::Policy *kernel_policy_among(const Policies &policies)
{
    for (const policy::LoadedPolicy &loaded : policies) {
        if (loaded.policy.kernel)
            return &loaded.policy;
    }
    return nullptr;
}

std::vector<std::string> log_diagnostics(int priority,
                                         const std::vector<policy::Diagnostic> &diagnostics)
{
    std::vector<std::string> lines;
    lines.reserve(diagnostics.size());
    for (const policy::Diagnostic &diagnostic : diagnostics)
        systemd::log({priority,
                      "policy",
                      lines.emplace_back(diagnostic.text()),
                      {{"KEYWALL_FILE", diagnostic.file},
                       {"KEYWALL_LINE", std::to_string(diagnostic.position.line)}}});
    return lines;
}

sigset_t awaited_signals()
{
    sigset_t signals;
    sigemptyset(&signals);
    for (const int number : {SIGALRM, SIGHUP, SIGINT, SIGTERM, SIGPIPE})
        sigaddset(&signals, number);
    return signals;
}

// The main loop answers each SIGALRM, so a stuck loop is what the watchdog notices.
void start_watchdog_timer()
{
    if (const auto interval = systemd::watchdog_interval()) {
        const timeval period{interval->count() / 1'000'000, interval->count() % 1'000'000};
        const itimerval timer{period, period};
        ::setitimer(ITIMER_REAL, &timer, nullptr);
    }
}

} // namespace

SystemDaemon::SystemDaemon(std::string policy_directory, RuntimeDir directory)
    : policy_directory_(std::move(policy_directory)),
      state_(std::move(directory), [this] { return reload(); })
{
}

policy::PolicySet SystemDaemon::load() const
{
    const RuntimeDir &directory = state_.directory();
    policy::PolicySet set = policy::load_directory(
        policy_directory_, {directory.report_socket(), policy::cpu_has_pku(), ""});
    const std::string audits = audit_directory(policy_directory_);
    const auto markers = read_audit_markers(audits);
    if (!markers)
        set.errors.push_back({audits, {}, markers.error().message});
    for (auto &[policy, matches, grant] : set.policies) {
        if (policy.kernel && !directory.is_default())
            set.errors.push_back({policy.file, policy.kernel->position,
                                  "kernel: only the system daemon applies this section; drop "
                                  "--runtime-dir, or remove the section"});
        if (!markers || !markers->contains(policy.name))
            continue;
        policy.flags |= KW_GRANT_AUDIT;
        grant.flags |= KW_GRANT_AUDIT;
        if (grant.id != 0)
            policy::set_report_socket(grant, directory.report_socket());
    }
    return set;
}

Result<> SystemDaemon::apply_kernel_policy(const Policies &policies)
{
    if (!state_.directory().is_default())
        return {};
    return state_.module().apply(kernel_policy_among(policies));
}

Result<> SystemDaemon::start_source(bool with_hooks)
{
    if (!with_hooks) {
        auto socket = ReportSocket::open(state_.directory().report_socket(),
                                         [this](uint64_t id) { return state_.find_grant(id); });
        if (!socket)
            return fail(socket.error());
        state_.set_source(std::move(*socket));
        return {};
    }

    const auto monitor = find_monitor();
    if (!monitor)
        return fail(monitor.error());
    auto hooks = Hooks::start();
    if (!hooks)
        return fail("{}; to run without the hooks, which lets a matching program start "
                    "unprotected, pass --no-hooks",
                    hooks.error().message);
    auto source = std::make_unique<HookSource>(std::move(*hooks), *monitor);
    hooks_ = source.get();
    state_.set_source(std::move(source));
    return {};
}

// A grant does nothing until a match names it, so the hooks' switch is the one step that counts.
Result<> SystemDaemon::install_for_processes(Policies policies)
{
    const RuntimeDir &directory = state_.directory();
    for (const policy::LoadedPolicy &loaded : policies) {
        if (loaded.grant.id == 0)
            continue;
        if (auto published = directory.publish_grant(loaded.grant); !published)
            return published;
    }
    if (auto staged = directory.stage_matches(policies); !staged)
        return staged;
    if (auto applied = hooks_ != nullptr ? hooks_->apply(policies) : directory.publish_matches();
        !applied)
        return applied;
    if (hooks_ != nullptr) {
        if (const auto published = directory.publish_matches(); !published)
            systemd::log({LOG_ERR, "error", published.error().message});
    }
    state_.set_policies(std::move(policies));
    return {};
}

// The module goes first, because it is the likelier to refuse, and the easier to put back.
Result<> SystemDaemon::install(Policies policies)
{
    if (auto applied = apply_kernel_policy(policies); !applied)
        return applied;
    const auto before = state_.policies();
    auto installed = install_for_processes(std::move(policies));
    // A daemon that can't start doesn't know what was there before, and lifts nothing.
    if (!installed && has_started_) {
        if (const auto restored = apply_kernel_policy(*before); !restored)
            systemd::log({LOG_ERR, "error",
                          "the new kernel policy stays in force: " + restored.error().message});
    }
    has_started_ = true;
    return installed;
}

void SystemDaemon::sweep_grants()
{
    const auto processes = state_.source().processes();
    if (!processes)
        return;
    std::set<uint64_t> needed;
    for (const ProcessRecord &process : *processes)
        needed.insert(process.grant_id);
    const auto policies = state_.policies();
    for (const policy::LoadedPolicy &loaded : *policies)
        needed.insert(loaded.grant.id);
    state_.directory().sweep_grants(needed);
}

std::string SystemDaemon::summary() const
{
    if (is_off_)
        return switched_off_notice;
    return fmt::format("policies in force: {}; hooks: {}", state_.policies()->size(),
                       hooks_ != nullptr ? "on" : "off");
}

ReloadOutcome SystemDaemon::replace_policies()
{
    policy::PolicySet set = load();
    ReloadOutcome outcome;
    outcome.notes = log_diagnostics(LOG_NOTICE, set.notes);
    outcome.errors = log_diagnostics(LOG_ERR, set.errors);
    if (outcome.errors.empty()) {
        sweep_grants(); // First, so that the grants about to retire count as needed until now.
        const size_t count = set.policies.size();
        const auto installed = install(std::move(set.policies));
        if (installed) {
            outcome.policies = count;
            systemd::log({LOG_INFO, "reloaded", "reloaded; " + summary()});
            return outcome;
        }
        systemd::log(
            {LOG_ERR, "error", outcome.errors.emplace_back(printable(installed.error().message))});
    }
    systemd::log({LOG_ERR, "refused", "reload refused; the old policies stay in force"});
    return outcome;
}

ReloadOutcome SystemDaemon::reload()
{
    if (is_off_)
        return {0, {}, {switched_off_notice}};
    systemd::notify_reloading();
    ReloadOutcome outcome = replace_policies();
    systemd::notify_ready(summary());
    return outcome;
}

Result<> SystemDaemon::start(bool with_hooks)
{
    if (is_off_)
        return start_source(false);
    policy::PolicySet set = load();
    log_diagnostics(LOG_NOTICE, set.notes);
    if (!log_diagnostics(LOG_ERR, set.errors).empty())
        return fail("not starting, because of the errors above");
    return start_source(with_hooks).and_then([&] { return install(std::move(set.policies)); });
}

void SystemDaemon::block_signals()
{
    const sigset_t signals = awaited_signals();
    pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

Result<> SystemDaemon::run(bool with_hooks, systemd::Listeners listeners)
{
    raise_descriptor_limit();
    const EventJournal journal(state_.events());
    auto loop = start(with_hooks).and_then([&] {
        return Loop::open(state_, awaited_signals(), std::move(listeners));
    });
    if (!loop)
        return fail(loop.error());
    systemd::notify_ready(summary());
    systemd::log({is_off_ ? LOG_WARNING : LOG_INFO, "ready", "ready; " + summary()});
    start_watchdog_timer();

    api::Worker reloads; // A long reload holds up neither events nor the watchdog.
    for (;;) {
        const auto signal = loop->next_signal();
        if (!signal)
            return fail(signal.error());
        switch (signal->ssi_signo) {
        case SIGALRM:
            systemd::notify_alive();
            break;
        case SIGHUP: // If too many wait, one of those will see the same files.
            (void)reloads.post([this] { state_.reload(); });
            break;
        case SIGPIPE:
            break;
        default:
            systemd::notify_stopping();
            return {};
        }
    }
}

} // namespace keywall::service
