// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <optional>
#include <vector>

#include "daemon/base/result.h"
#include "daemon/kernel/hooks.h"
#include "daemon/service/event_log.h"
#include "daemon/service/process.h"

namespace keywall::service {

// Where the daemon learns of processes and events: the hooks, or else the report socket.
// Safe from any thread.
class Source {
public:
    virtual ~Source() = default;

    [[nodiscard]] virtual bool is_hooks() const = 0;
    // What the hooks were not seen to cover.
    [[nodiscard]] virtual std::vector<std::string> failures() const { return {}; }
    // Readable while collect() has work to do.
    [[nodiscard]] virtual int fd() const = 0;
    // Takes in a bounded batch of reports, and returns the events among them. Never blocks.
    virtual std::vector<Event> collect() = 0;
    // Events that were dropped on their way here, since the last call.
    virtual uint64_t take_lost() = 0;
    virtual Result<std::vector<ProcessRecord>> processes() = 0;
    // Only the hooks see these.
    virtual std::vector<KeyRead> key_reads() { return {}; }
    // Looks at that process alone.
    virtual std::optional<ProcessRecord> find(pid_t pid) = 0;
};

} // namespace keywall::service
