// SPDX-License-Identifier: Apache-2.0
// The hooks of private-files and allow-syscalls. They lie on every read and write in the system, so
// each set is attached only once a policy asks for it. It then stays, for the processes that may
// still run under that policy.
#pragma once

#include "daemon/kernel/hooks.h"
#include "daemon/kernel/hooks_pins.h"

struct kw_private_files;
struct kw_syscall_classes;

namespace keywall {

class PrivilegeHooks {
public:
    // Call it before the policies' rules come into force.
    Result<> apply(const HookPins &pins, const std::vector<HookPolicy> &policies);

private:
    Result<> apply_files(const HookPins &pins, const std::vector<HookPolicy> &policies);
    Result<> apply_syscalls(const HookPins &pins, const std::vector<HookPolicy> &policies);

    std::shared_ptr<kw_private_files> files_;
    std::shared_ptr<kw_syscall_classes> syscalls_;
};

} // namespace keywall
