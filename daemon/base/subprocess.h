// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "daemon/base/fd.h"
#include "daemon/base/result.h"

namespace keywall {

// Another program, with no input, and with both its outputs kept. It doesn't outlive this object.
class Subprocess {
public:
    // Searches PATH for the first word.
    static Result<Subprocess> start(std::vector<std::string> words);
    Subprocess(Subprocess &&other) noexcept;
    Subprocess &operator=(Subprocess &&) = delete;
    ~Subprocess();

    [[nodiscard]] bool is_running() const;
    // Waits for the end. Unless the status is 0, fails with the output as the message.
    Result<std::string> finish();

private:
    Subprocess(pid_t pid, Fd output) : pid_(pid), output_(std::move(output)) {}

    pid_t pid_;
    Fd output_;
};

Result<std::string> output_of(std::vector<std::string> words);

} // namespace keywall
