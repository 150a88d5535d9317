// SPDX-License-Identifier: Apache-2.0
#include "daemon/service/system_daemon.h"

#include <cstdio>

#include "daemon/base/text.h"
#include "daemon/service/loop.h"
#include "daemon/service/monitor_file.h"
#include "daemon/service/report_socket.h"

namespace keywall::service {
namespace {

std::vector<std::string> log_diagnostics(const std::vector<policy::Diagnostic> &diagnostics)
{
    std::vector<std::string> lines;
    lines.reserve(diagnostics.size());
    for (const policy::Diagnostic &diagnostic : diagnostics)
        (void)std::fputs((lines.emplace_back(diagnostic.text()) + "\n").c_str(), stderr);
    return lines;
}

const policy::Policy *kernel_policy_among(const Policies &policies)
{
    for (const policy::LoadedPolicy &loaded : policies) {
        if (loaded.policy.kernel)
            return &loaded.policy;
    }
    return nullptr;
}

sigset_t block_signals()
{
    sigset_t signals;
    sigemptyset(&signals);
    for (const int number : {SIGHUP, SIGINT, SIGTERM, SIGPIPE})
        sigaddset(&signals, number);
    pthread_sigmask(SIG_BLOCK, &signals, nullptr);
    return signals;
}

} // namespace

SystemDaemon::SystemDaemon(std::string policy_directory, RuntimeDir directory)
    : policy_directory_(std::move(policy_directory)),
      state_(std::move(directory), [this] { return reload(); })
{
}

policy::PolicySet SystemDaemon::load() const
{
    return policy::load_directory(policy_directory_,
                                  {state_.directory().report_socket(), policy::cpu_has_pku(), ""});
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
            log_line(published.error().message);
    }
    state_.set_policies(std::move(policies));
    return {};
}

// The module goes first, because it is the likelier to refuse, and the easier to put back.
Result<> SystemDaemon::install(Policies policies)
{
    if (auto applied = state_.module().apply(kernel_policy_among(policies)); !applied)
        return applied;
    const auto before = state_.policies();
    auto installed = install_for_processes(std::move(policies));
    // A daemon that can't start doesn't know what was there before, and lifts nothing.
    if (!installed && has_started_) {
        if (const auto restored = state_.module().apply(kernel_policy_among(*before)); !restored)
            log_line("the new kernel policy stays in force: " + restored.error().message);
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

ReloadOutcome SystemDaemon::reload()
{
    policy::PolicySet set = load();
    ReloadOutcome outcome;
    outcome.notes = log_diagnostics(set.notes);
    outcome.errors = log_diagnostics(set.errors);
    if (outcome.errors.empty()) {
        sweep_grants(); // First, so that the grants about to retire count as needed until now.
        const size_t count = set.policies.size();
        const auto installed = install(std::move(set.policies));
        if (installed) {
            outcome.policies = count;
            log_line(fmt::format("reloaded; policies in force: {}", count));
            return outcome;
        }
        log_line(outcome.errors.emplace_back(printable(installed.error().message)));
    }
    log_line("reload refused; the old policies stay in force");
    return outcome;
}

Result<> SystemDaemon::run(bool with_hooks)
{
    const sigset_t signals = block_signals();
    raise_descriptor_limit();

    policy::PolicySet set = load();
    log_diagnostics(set.notes);
    if (!log_diagnostics(set.errors).empty())
        return fail("not starting, because of the errors above");
    const size_t count = set.policies.size();
    auto loop = start_source(with_hooks)
                    .and_then([&] { return install(std::move(set.policies)); })
                    .and_then([&] { return Loop::open(state_, signals); });
    if (!loop)
        return fail(loop.error());
    log_line(
        fmt::format("ready; policies in force: {}; hooks: {}", count, with_hooks ? "on" : "off"));

    for (;;) {
        const auto signal = loop->next_signal();
        if (!signal)
            return fail(signal.error());
        if (signal->ssi_signo == SIGHUP)
            state_.reload();
        else if (signal->ssi_signo != SIGPIPE)
            return {};
    }
}

} // namespace keywall::service
