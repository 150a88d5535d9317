// SPDX-License-Identifier: Apache-2.0
// The hooks of private-files and allow-syscalls. They lie on every read and write in the system, so
// they are attached only once a policy asks for them. They then stay, for the processes that may
// still run under that policy.
#pragma once

#include "daemon/kernel/hooks.h"
#include "daemon/kernel/hooks_pins.h"

struct kw_privileges;

namespace keywall {

class PrivilegeHooks {
public:
    // Call it before the policies' rules come into force.
    Result<> apply(const HookPins &pins, const std::vector<HookPolicy> &policies);

private:
    Result<> attach(const HookPins &pins);

    std::shared_ptr<kw_privileges> skeleton_;
};

} // namespace keywall
