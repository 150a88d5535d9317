// SPDX-License-Identifier: Apache-2.0
#include "daemon/run/command.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include <map>

#include "daemon/base/files.h"
#include "daemon/base/loader_variables.h"
#include "daemon/base/text.h"
#include "sdk/abi/grant.h"

namespace keywall::run {
namespace {

// 0, or the errno that executing the file would give.
int executable_error(const std::string &path)
{
    struct stat status {};
    if (::stat(path.c_str(), &status) != 0)
        return ENOENT;
    return S_ISREG(status.st_mode) && ::faccessat(AT_FDCWD, path.c_str(), X_OK, AT_EACCESS) == 0
               ? 0
               : EACCES;
}

std::vector<std::string> environment_with(const std::map<std::string, std::string> &changes)
{
    std::vector<std::string> entries;
    for (char **entry = environ; *entry != nullptr; entry++) {
        if (!changes.contains(std::string(split(*entry, "=").front())))
            entries.emplace_back(*entry);
    }
    for (const auto &[name, value] : changes)
        entries.push_back(fmt::format("{}={}", name, value));
    return entries;
}

std::vector<char *> pointers_to(std::vector<std::string> &strings)
{
    std::vector<char *> pointers;
    pointers.reserve(strings.size() + 1);
    for (std::string &text : strings)
        pointers.push_back(text.data());
    pointers.push_back(nullptr);
    return pointers;
}

int become(const Command &command, std::vector<std::string> environment)
{
    std::vector<std::string> words = command.words;
    ::execve(command.file.c_str(), pointers_to(words).data(), pointers_to(environment).data());
    const Error error = fail_errno("can't execute {}", command.file).value();
    log_line(error.message);
    return error.code == ENOENT ? exit_not_found : exit_not_executable;
}

} // namespace

Result<std::string> find_in_path(const std::string &name)
{
    std::vector<std::string> paths;
    if (name.find('/') != std::string::npos) {
        paths.push_back(name);
    } else if (!name.empty()) {
        const std::string path = environment_value("PATH");
        const std::string directories = path.empty() ? "/bin:/usr/bin" : path;
        for (const std::string_view directory : split(directories, ":"))
            paths.push_back(fmt::format("{}/{}", directory.empty() ? "." : directory, name));
    }
    bool denied = false;
    for (const std::string &path : paths) {
        const int error = executable_error(path);
        if (error == 0)
            return path;
        denied = denied || error == EACCES;
    }
    return Failure(denied ? Error{quote(name) + " is not executable", EACCES}
                          : Error{quote(name) + ": command not found", ENOENT});
}

int execute(const Command &command, const std::string &grant_file, const std::string &runtime_dir)
{
    return become(command,
                  environment_with({
                      {"LD_AUDIT", auditors_with(command.monitor, environment_value("LD_AUDIT"))},
                      {KW_ENV_TUNABLES, tunables_with_room(environment_value(KW_ENV_TUNABLES))},
                      {KW_ENV_GRANT, grant_file},
                      {KW_ENV_PID, std::to_string(::getpid())},
                      {KW_ENV_RUNTIME_DIR, runtime_dir},
                  }));
}

int execute_unprotected(const Command &command)
{
    return become(command, environment_with({}));
}

Result<int> execute_and_wait(const Command &command, const std::string &grant_file,
                             const std::string &runtime_dir, const std::function<void()> &prepare)
{
    // If it is ignored, the kernel keeps no status.
    const auto reap = std::signal(SIGCHLD, SIG_DFL);
    const pid_t child = ::fork();
    if (child == 0) {
        (void)std::signal(SIGCHLD, reap);
        prepare();
        ::_exit(execute(command, grant_file, runtime_dir));
    }
    int status = 0;
    if (child < 0 || ::waitpid(child, &status, 0) < 0)
        return fail_errno("can't run {}", command.file);
    (void)std::signal(SIGCHLD, reap);
    return status;
}

} // namespace keywall::run
