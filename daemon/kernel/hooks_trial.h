// SPDX-License-Identifier: Apache-2.0
// Shows that attached hooks work. A child process poses as a protected one and makes the calls that
// they exist to stop. For that process alone, they count their objections and let the calls
// through.
//
// First, a hook whose parameters don't fit the kernel's types is left out. A hook that reads a
// call's arguments must also let a harmless call pass. Where the kernel lacks a route, its guard is
// closed, but a seccomp filter's ENOSYS doesn't count. So a filter on the daemon must allow the
// trials' calls by every ABI; the daemon takes the risky ones away itself before it serves a
// client.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "bpf/map_types.h"
#include "bpf/trial.h"
#include "daemon/base/result.h"

struct kw_hooks;

namespace keywall {

// Makes the calling thread the one that the hooks observe. False if they don't answer.
bool give_canary(const kw_hooks &hooks);

// The child's side. Each trial starts with a new one.
class Trial {
public:
    // Returns as syscall() does.
    using Call = std::function<long()>;

    explicit Trial(const kw_hooks &hooks);

    // What the hooks take the process for during a call: at first, enrolled and outside the
    // monitor.
    kw_task &pose() { return pose_; }
    [[nodiscard]] const kw_hooks &hooks() const { return hooks_; }
    [[nodiscard]] volatile kw_trial &counts() const;

    unsigned objections_to(const Call &call);
    bool allows(const Call &call) { return objections_to(call) == 0; }
    // The kernel itself, and not a seccomp filter, says that there is no such call.
    bool lacks(const Call &call);
    // A hook objects, or there is nothing to object to.
    bool stops(const Call &call) { return objections_to(call) != 0 || lacks(call); }

private:
    const kw_hooks &hooks_;
    kw_task pose_{};
};

// True if the hooks did their part.
using TrialSteps = bool (*)(Trial &);

// One outcome for each. A trial that ends its process fails, and the rest still run.
Result<std::vector<Result<>>> run_trials(const kw_hooks &hooks,
                                         const std::vector<TrialSteps> &trials);

} // namespace keywall
