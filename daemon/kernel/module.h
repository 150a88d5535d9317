// SPDX-License-Identifier: Apache-2.0
// Drives keywall.ko. Safe from any thread.
#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "daemon/base/fd.h"
#include "daemon/base/result.h"
#include "daemon/policy/model.h"
#include "kmod/uapi/keywall.h"

namespace keywall {

struct ModuleEvents {
    std::string policy;
    std::vector<kw_kernel_event> events;
    uint64_t lost = 0;
};

struct ModuleStatus {
    std::string policy;
    kw_kernel_state state{};
};

// Holds the device open, and so the module loaded, only while there is a kernel policy.
class Module {
public:
    Module();

    // Makes this policy's kernel section the one in force; null lifts whichever is, even one that
    // an earlier daemon left. On failure nothing has changed, and the error names the place.
    Result<> apply(const policy::Policy *policy);

    // Readable while there are events. Stays the same from one policy to the next.
    [[nodiscard]] int fd() const { return readiness_.get(); }
    // Never blocks.
    ModuleEvents take_events();

    // Null if there is no kernel policy.
    Result<std::unique_ptr<ModuleStatus>> status();

private:
    Result<> open_device();

    Fd readiness_;
    std::mutex mutex_; // Guards the three below.
    Fd device_;
    std::string policy_;
    uint64_t lost_seen_ = 0;
};

} // namespace keywall
