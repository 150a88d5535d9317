// SPDX-License-Identifier: Apache-2.0
// The command that "keywall run" was given, and how it comes to load the monitor.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "daemon/base/result.h"
#include "daemon/policy/program.h"

namespace keywall::run {

// As in a shell.
constexpr int exit_not_executable = 126;
constexpr int exit_not_found = 127;

struct Command {
    std::string file; // What to execute: a program or a script.
    std::vector<std::string> words;
    policy::Program program;
    std::string monitor;
};

// Searches PATH as a shell does. Fails with ENOENT or EACCES.
Result<std::string> find_in_path(const std::string &name);

// Replaces this process, which must have one thread. If it can't, says why and returns a status.
int execute(const Command &command, const std::string &grant_file, const std::string &runtime_dir);
// Likewise, without the monitor.
int execute_unprotected(const Command &command);

// Executes it in a child, which first calls "prepare", and returns the wait status.
Result<int> execute_and_wait(const Command &command, const std::string &grant_file,
                             const std::string &runtime_dir, const std::function<void()> &prepare);

} // namespace keywall::run
