// SPDX-License-Identifier: Apache-2.0
// keywalld, the system daemon.
#include <exception>
#include <filesystem>

#include "daemon/base/text.h"
#include "daemon/cli/command_line.h"
#include "daemon/policy/policy_files.h"
#include "daemon/service/system_daemon.h"

namespace keywall::service {
namespace {

Result<> serve(const std::string &policies, const std::string &runtime_dir, bool with_hooks)
{
    // Grants name the report socket, and are read from any working directory.
    const RuntimeDir directory(
        std::filesystem::weakly_canonical(std::filesystem::absolute(runtime_dir)));
    if (with_hooks && directory.path() != default_runtime_dir)
        return fail("--runtime-dir needs --no-hooks: under the hooks, monitors read their grants "
                    "from {}",
                    KW_GRANT_DIRECTORY);
    const auto lock = directory.claim();
    if (!lock)
        return fail(lock.error());
    auto outcome = SystemDaemon(policies, directory).run(with_hooks);
    for (const auto &socket :
         {directory.admin_socket(), directory.sdk_socket(), directory.report_socket()})
        ::unlink(socket.c_str());
    return outcome;
}

int run(std::vector<std::string> arguments)
{
    std::string policies = policy::default_directory;
    std::string runtime_dir = default_runtime_dir;
    bool no_hooks = false;
    bool version = false;
    cli::CommandLine line("keywalld", "Keywall's system daemon. It stays in the foreground.",
                          std::move(arguments));
    line.option("--policies", policies, "The policies' directory (default: " + policies + ")");
    line.option("--runtime-dir", runtime_dir,
                "For sockets and grants (default: " + runtime_dir + ")");
    line.flag("--no-hooks", no_hooks,
              "Load no BPF hooks: a matching program can start unprotected");
    line.flag("--version", version, "Show the version");
    if (const auto status = line.parse())
        return *status;
    if (version) {
        fmt::print("keywalld {}\n", KEYWALL_VERSION);
        return 0;
    }

    const auto served = serve(policies, runtime_dir, !no_hooks);
    if (!served)
        log_line(served.error().message);
    return served ? 0 : cli::exit_failure;
}

} // namespace
} // namespace keywall::service

int main(int argc, char **argv)
{
    try {
        return keywall::service::run({argv + (argc > 0 ? 1 : 0), argv + argc});
    } catch (const std::exception &error) {
        keywall::log_line(error.what());
        return keywall::cli::exit_failure;
    }
}
