// SPDX-License-Identifier: Apache-2.0
#include "daemon/runc/runtime.h"

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "daemon/base/elf_file.h"
#include "daemon/base/files.h"
#include "daemon/base/text.h"

namespace keywall::runc {

// An engine may start its runtime with no PATH.
Result<Runtime> Runtime::find(const std::string &own_name)
{
    const char *name = base_name(own_name) == "keywall-crun" ? "crun" : "runc";
    const std::string directories =
        environment_value("PATH") + ":/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin";
    for (const std::string_view directory : split(directories, ":")) {
        const std::string path = fmt::format("{}/{}", directory, name);
        if (directory.starts_with('/') && ::access(path.c_str(), X_OK) == 0 &&
            !base_name(real_path(path).value_or("")).starts_with("keywall-"))
            return Runtime(path);
    }
    return fail("can't find {}; install it", name);
}

bool Runtime::uses_hosts_libseccomp() const
{
    return std::ranges::count(read_elf_file(path_).value_or(ElfFile()).needed, "libseccomp.so.2") !=
           0;
}

Failure Runtime::become(std::vector<std::string> words) const
{
    words.insert(words.begin(), path_);
    std::vector<char *> pointers(words.size() + 1);
    std::ranges::transform(words, pointers.begin(), [](std::string &word) { return word.data(); });
    ::execv(path_.c_str(), pointers.data());
    return fail_errno("can't execute {}", path_);
}

Result<int> Runtime::run(std::vector<std::string> words) const
{
    const bool has_sockets = environment_value("LISTEN_PID") == std::to_string(::getpid());
    (void)std::signal(SIGCHLD, SIG_DFL);
    const pid_t child = ::fork();
    if (child == 0) {
        if (has_sockets) // NOLINTNEXTLINE(concurrency-mt-unsafe): there is one thread.
            ::setenv("LISTEN_PID", std::to_string(::getpid()).c_str(), 1);
        log_line(become(std::move(words)).value().message);
        ::_exit(1);
    }
    int status = 0;
    if (child < 0 || ::waitpid(child, &status, 0) < 0)
        return fail_errno("can't run {}", path_);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

} // namespace keywall::runc
