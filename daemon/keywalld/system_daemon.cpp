// SPDX-License-Identifier: Apache-2.0
#include "daemon/keywalld/system_daemon.h"

#include <sys/time.h>

#include "daemon/api/loop.h"
#include "daemon/api/words.h"
#include "daemon/api/worker.h"
#include "daemon/base/text.h"
#include "daemon/kernel/trial_calls.h"
#include "daemon/keywalld/event_journal.h"
#include "daemon/keywalld/path_watcher.h"
#include "daemon/keywalld/runtime_socket.h"
#include "daemon/service/monitor_file.h"
#include "daemon/service/report_socket.h"
#include "daemon/systemd/journal.h"
#include "daemon/systemd/notify.h"

namespace keywall::keywalld {
namespace {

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

SystemDaemon::SystemDaemon(std::string policy_directory, service::RuntimeDir directory,
                           std::string state_directory, service::Serves serves)
    : state_(std::move(directory), [this] { return reload(); }),
      installer_(state_, std::move(policy_directory), std::move(state_directory), serves)
{
}

Result<> SystemDaemon::open_report_socket()
{
    auto socket = service::ReportSocket::open(
        state_.directory().report_socket(), [this](uint64_t id) { return state_.find_grant(id); });
    if (!socket)
        return fail(socket.error());
    state_.set_source(std::move(*socket));
    return {};
}

Result<> SystemDaemon::start_with_hooks()
{
    const auto monitor = service::find_monitor();
    if (!monitor)
        return fail(monitor.error());
    auto hooks = Hooks::start();
    if (!hooks)
        return fail("{}; to run without the hooks, which lets a matching program start "
                    "unprotected, pass --no-hooks",
                    hooks.error().message);
    const Hooks &attached = **hooks;
    for (const std::string &failure : attached.failures())
        systemd::log({LOG_WARNING, "hook", failure});
    auto owner = std::make_unique<service::HookSource>(std::move(*hooks), *monitor);
    service::HookSource *source = owner.get();
    state_.set_source(std::move(owner));
    if (auto started = installer_.start(source); !started)
        return started;
    keeper_.start(*source);

    const auto dropped = attached.drop_other_versions();
    if (!dropped)
        systemd::log({LOG_ERR, "error", dropped.error().message});
    else if (!dropped->empty())
        systemd::log({LOG_WARNING, "upgrade",
                      fmt::format("removed the hooks of another release ({}); processes that began "
                                  "under them keep their domains, but have no guards until they "
                                  "restart; see: keywall status",
                                  join(*dropped, ", "))});
    return {};
}

Result<> SystemDaemon::start(bool with_hooks)
{
    if (is_off_) {
        state_.set_standing({service::Standing::Origin::off});
        return open_report_socket();
    }
    if (with_hooks)
        return start_with_hooks();
    return open_report_socket().and_then([&] { return installer_.start(nullptr); });
}

std::string SystemDaemon::summary() const
{
    if (is_off_)
        return service::switched_off_notice;
    std::string text = fmt::format("policies in force: {}; hooks: {}", state_.policies()->size(),
                                   state_.source().is_hooks() ? "on" : "off");
    if (const service::Standing::Origin origin = state_.standing().origin;
        origin != service::Standing::Origin::files)
        text += "; " + api::describe(static_cast<v1::Origin>(origin));
    return text;
}

service::ReloadOutcome SystemDaemon::reload()
{
    if (is_off_)
        return {0, {}, {service::switched_off_notice}};
    const std::scoped_lock lock(installer_mutex_);
    systemd::notify_reloading();
    service::ReloadOutcome outcome = installer_.reload();
    if (outcome.errors.empty()) {
        for (const std::string &line : keeper_.follow_policies())
            outcome.notes.push_back("warning: " + line);
        systemd::log({LOG_INFO, "reloaded", "reloaded; " + summary()});
    } else {
        systemd::log({LOG_ERR, "refused", "reload refused; the old policies stay in force"});
    }
    systemd::notify_ready(summary());
    return outcome;
}

// Every new set of policies replaces the file of matches, and so is watched from then on.
std::set<std::string> SystemDaemon::paths_to_watch()
{
    const std::scoped_lock lock(installer_mutex_);
    const auto policies = state_.policies();
    std::set<std::string> paths = service::paths_on_the_way_to_keys(*policies);
    paths.insert(state_.directory().matches_file());
    for (const service::InstalledPolicy &one : *policies) {
        for (const policy::ResolvedPath &path : one.paths)
            paths.insert(path.name);
    }
    return paths;
}

void SystemDaemon::follow_paths()
{
    const std::scoped_lock lock(installer_mutex_);
    installer_.follow_paths();
    keeper_.look();
}

Result<> SystemDaemon::answer_runtime(const std::optional<service::Newcomer> &newcomer)
{
    const std::scoped_lock lock(installer_mutex_);
    if (newcomer)
        return keeper_.admit(*newcomer);
    keeper_.forget_those_gone();
    return {};
}

void SystemDaemon::block_signals()
{
    const sigset_t signals = awaited_signals();
    pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

Result<> SystemDaemon::run(bool with_hooks, systemd::Listeners listeners)
{
    api::raise_descriptor_limit();
    const EventJournal journal(state_.events());
    auto loop = start(with_hooks).and_then(give_up_trial_calls).and_then([&] {
        return api::Loop::open(state_, awaited_signals(), std::move(listeners));
    });
    if (!loop)
        return fail(loop.error());
    const auto runtime =
        state_.directory().is_default()
            ? RuntimeSocket::open([this](const auto &newcomer) { return answer_runtime(newcomer); })
            : nullptr;
    if (!runtime)
        return fail(runtime.error());
    systemd::notify_ready(summary());
    const bool is_as_asked = state_.standing().origin == service::Standing::Origin::files;
    systemd::log({is_as_asked ? LOG_INFO : LOG_WARNING, "ready", "ready; " + summary()});
    start_watchdog_timer();

    const PathWatcher watcher([this] { return paths_to_watch(); }, [this] { follow_paths(); });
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

} // namespace keywall::keywalld
