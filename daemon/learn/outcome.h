// SPDX-License-Identifier: Apache-2.0
// Runs a command again and again on the same input, and keeps what each run did.
//
// Each run gets the same standard input if that is a file, and otherwise none. Written files are
// looked for in the current folder, and in the files and folders that the command names. What
// differs between two plain runs, such as a line with a time, is left out of the proof.
#pragma once

#include <map>
#include <set>
#include <string>

#include "daemon/run/command.h"

namespace keywall::learn {

constexpr const char *status_part = "exit status";
constexpr const char *output_part = "standard output";
constexpr const char *messages_part = "standard error";

struct Outcome {
    int wait_status = 0;
    // A digest of each of the three parts above, and of each file that it wrote, as "file NAME".
    std::map<std::string, size_t> parts;
    std::string last_messages; // The end of its standard error.
};

std::set<std::string> parts_that_differ(const Outcome &one, const Outcome &other);

class Repeater {
public:
    // It keeps the command's output in "directory".
    Repeater(run::Command command, std::string directory);

    // Under this grant, or with none if that is empty. Fails if Ctrl-C ends it.
    [[nodiscard]] Result<Outcome> run(const std::string &grant_file) const;

private:
    run::Command command_;
    std::string directory_;
    off_t input_start_; // Negative unless standard input is a file.
};

} // namespace keywall::learn
