// SPDX-License-Identifier: Apache-2.0
#include "daemon/base/subprocess.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <csignal>

#include "daemon/base/files.h"
#include "daemon/base/text.h"

namespace keywall {

Result<Subprocess> Subprocess::start(std::vector<std::string> words)
{
    std::vector<char *> arguments;
    arguments.reserve(words.size() + 1);
    for (std::string &word : words)
        arguments.push_back(word.data());
    arguments.push_back(nullptr);

    // Unlike a pipe, a file never makes the program wait for us.
    Fd output(::memfd_create("output", MFD_CLOEXEC));
    if (!output)
        return fail_errno("can't run {}", words.front());
    posix_spawn_file_actions_t actions;
    ::posix_spawn_file_actions_init(&actions);
    ::posix_spawn_file_actions_adddup2(&actions, output.get(), STDOUT_FILENO);
    ::posix_spawn_file_actions_adddup2(&actions, output.get(), STDERR_FILENO);
    ::posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    pid_t pid = 0;
    const int error =
        ::posix_spawnp(&pid, arguments[0], &actions, nullptr, arguments.data(), environ);
    ::posix_spawn_file_actions_destroy(&actions);
    errno = error;
    if (error != 0)
        return fail_errno("can't run {}", words.front());
    return Subprocess(pid, std::move(output));
}

Subprocess::Subprocess(Subprocess &&other) noexcept
    : pid_(std::exchange(other.pid_, 0)), output_(std::move(other.output_))
{
}

Subprocess::~Subprocess()
{
    if (pid_ != 0 && ::kill(pid_, SIGTERM) == 0)
        ::waitpid(pid_, nullptr, 0);
}

bool Subprocess::is_running() const
{
    siginfo_t ended{};
    return pid_ != 0 && ::waitid(P_PID, pid_, &ended, WEXITED | WNOHANG | WNOWAIT) == 0 &&
           ended.si_pid == 0;
}

Result<std::string> Subprocess::finish()
{
    int status = 0;
    if (::waitpid(std::exchange(pid_, 0), &status, 0) < 0)
        return fail_errno("can't wait for a program");
    ::lseek(output_.get(), 0, SEEK_SET);
    auto text = read_all(output_.get(), 16 << 20);
    if (!text || status == 0)
        return text;
    return fail("{}", trim(*text));
}

Result<std::string> output_of(std::vector<std::string> words)
{
    auto process = Subprocess::start(std::move(words));
    return process ? process->finish() : fail(process.error());
}

} // namespace keywall
