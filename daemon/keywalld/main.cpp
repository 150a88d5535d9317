// SPDX-License-Identifier: Apache-2.0
// keywalld, the system daemon.
#include <exception>
#include <filesystem>

#include "daemon/base/architecture.h"
#include "daemon/base/text.h"
#include "daemon/cli/command_line.h"
#include "daemon/kernel/hooks_pins.h"
#include "daemon/keywalld/system_daemon.h"
#include "daemon/policy/policy_files.h"
#include "daemon/service/unload.h"
#include "daemon/systemd/journal.h"

namespace keywall::keywalld {
namespace {

// The same from any working directory. Symlinks stay, since the trust in a policy depends on them.
std::string absolute(const std::string &path)
{
    const std::string text = (std::filesystem::absolute(path) / "").lexically_normal();
    return text.substr(0, std::max<size_t>(text.size() - 1, 1));
}

Result<> serve(const std::string &policies, const std::string &runtime_dir, std::string state_dir,
               bool with_hooks, service::Serves serves)
{
    // Grants name the report socket, and are read from any working directory.
    const service::RuntimeDir directory(
        std::filesystem::weakly_canonical(std::filesystem::absolute(runtime_dir)));
    if (with_hooks && !directory.is_default())
        return fail("--runtime-dir needs --no-hooks: under the hooks, monitors read their grants "
                    "from {}",
                    KW_GRANT_DIRECTORY);
    if (state_dir.empty() && directory.is_default())
        state_dir = service::default_state_dir;
    auto listeners = systemd::take_listeners({directory.admin_socket(), directory.sdk_socket()});
    if (!listeners)
        return fail(listeners.error());
    const auto lock = directory.claim();
    if (!lock)
        return fail(lock.error());
    if (!with_hooks && directory.is_default() && HookPins::any_under(Hooks::default_pin_root))
        return fail("--no-hooks: the hooks of an earlier daemon are still in force, and need their "
                    "grants in {}; run \"keywalld --unload\" first, or pass --runtime-dir",
                    directory.path());

    std::vector<std::string> own{directory.admin_socket(), directory.sdk_socket(),
                                 directory.report_socket()};
    std::erase_if(own, [&](const std::string &path) { return listeners->contains(path); });
    auto outcome = SystemDaemon(absolute(policies), directory, state_dir, serves)
                       .run(with_hooks, std::move(*listeners));
    for (const std::string &socket : own)
        ::unlink(socket.c_str());
    return outcome;
}

int run(std::vector<std::string> arguments)
{
    std::string policies = policy::default_directory;
    std::string runtime_dir = service::default_runtime_dir;
    std::string state_dir;
    bool no_hooks = false;
    bool containers_only = false;
    bool unloads = false;
    bool version = false;
    cli::CommandLine line("keywalld", "Keywall's system daemon. It stays in the foreground.",
                          std::move(arguments));
    line.option("--policies", policies, "The policies' directory (default: " + policies + ")");
    line.option("--runtime-dir", runtime_dir,
                "For sockets and grants (default: " + runtime_dir + ")");
    line.option("--state-dir", state_dir,
                fmt::format("For the last good policies (default: {}; none with --runtime-dir)",
                            service::default_state_dir));
    line.flag("--no-hooks", no_hooks,
              "Load no BPF hooks: a matching program can start unprotected");
    line.flag("--containers-only", containers_only,
              "Refuse policies for the host, whose files a daemon in a container can't see");
    line.flag("--unload", unloads,
              "With no daemon running: remove the hooks, the kernel policy and the grants");
    line.flag("--version", version, "Show the version");
    if (const auto status = line.parse())
        return *status;
    if (version) {
        fmt::print("keywalld {}\n", KEYWALL_VERSION);
        return 0;
    }

    if (unloads && (no_hooks || runtime_dir != service::default_runtime_dir)) {
        log_line("--unload acts on the system daemon's state; drop --no-hooks and --runtime-dir");
        return cli::exit_usage;
    }

    if (!unloads)
        SystemDaemon::block_signals();
    const systemd::LogWriter log_writer;
    if (!is_x86 && !unloads)
        systemd::log({LOG_NOTICE, "no-hooks",
                      "arm64 has no hooks: a matching program is protected only if \"keywall run\" "
                      "starts it"});
    const bool with_hooks = is_x86 && !no_hooks;
    const auto serves = containers_only ? service::Serves::containers : service::Serves::all;
    const auto done =
        unloads ? service::unload() : serve(policies, runtime_dir, state_dir, with_hooks, serves);
    if (!done)
        systemd::log({LOG_ERR, "error", done.error().message});
    return done ? 0 : cli::exit_failure;
}

} // namespace
} // namespace keywall::keywalld

int main(int argc, char **argv)
{
    try {
        return keywall::keywalld::run({argv + (argc > 0 ? 1 : 0), argv + argc});
    } catch (const std::exception &error) {
        keywall::log_line(error.what());
        return keywall::cli::exit_failure;
    }
}
