// SPDX-License-Identifier: Apache-2.0
// Which processes have requested which sdk domains. Safe from any thread.
#pragma once

#include <map>
#include <mutex>
#include <string>
#include <string_view>

#include "daemon/service/source.h"

namespace keywall::service {

class State;

class Holdings {
public:
    struct Granted {
        uint64_t grant_id;
        unsigned pkey;
    };

    // Fails with EPERM under no policy, ENOENT for an unknown name, ENOKEY or EDQUOT.
    Result<Granted> request(State &state, pid_t pid, std::string_view name);
    Result<> release(State &state, pid_t pid, std::string_view name);

    // A bit for each of the process's domains that it holds.
    [[nodiscard]] unsigned of(const ProcessRecord &record) const;

private:
    struct Holder {
        GrantPointer grant;
        uint64_t witness = 0; // Tells this process from one that gets its pid, or that it becomes.
        unsigned domains = 0;

        [[nodiscard]] bool is(const ProcessRecord &record) const;
    };

    [[nodiscard]] size_t count(const policy::Grant &grant, std::string_view name) const;
    void forget_the_dead(Source &source);

    mutable std::mutex mutex_;
    std::map<pid_t, Holder> holders_;
    size_t survivors_ = 0; // Of the last look for the dead.
};

} // namespace keywall::service
