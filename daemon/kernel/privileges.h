// SPDX-License-Identifier: Apache-2.0
// The hooks of private-files and allow-syscalls, and bpf/notice.c. They lie on every open, read or
// mapping in the system, so each set is attached only once a policy needs it. It then stays, for
// the processes that may still run under that policy.
#pragma once

#include <mutex>

#include "daemon/base/fd.h"
#include "daemon/kernel/edited_map.h"
#include "daemon/kernel/hooks.h"
#include "daemon/kernel/hooks_pins.h"
#include "daemon/kernel/private_paths.h"

struct kw_notice;
struct kw_private_files;
struct kw_syscall_classes;

namespace keywall {

class PrivilegeHooks {
public:
    // Call it before the policies' rules come into force.
    Result<> apply(const HookPins &pins, const std::vector<HookPolicy> &policies);
    Result<> apply(const std::vector<const HookContainer *> &containers);

    // As in Hooks, but without the times of day.
    [[nodiscard]] std::vector<KeyRead> key_reads() const;
    [[nodiscard]] const std::vector<std::string> &warnings() const { return warnings_; }

private:
    void apply_notice(const HookPins &pins, const std::vector<HookPolicy> &policies);
    Result<> apply_files(const HookPins &pins, const std::vector<HookPolicy> &policies);
    Result<> apply_syscalls(const HookPins &pins, const std::vector<HookPolicy> &policies);
    Result<> open_inner_marks(bool is_needed);
    void forget_readers(const KeyNames &gone) const;

    std::shared_ptr<kw_private_files> files_;
    Fd inner_set_;
    EditedMap inner_marks_;
    std::shared_ptr<kw_syscall_classes> syscalls_;
    std::shared_ptr<kw_notice> notice_;
    bool has_tried_notice_ = false;
    std::vector<std::string> warnings_;
    mutable std::mutex mutex_; // Guards the three below.
    std::shared_ptr<kw_private_files> published_;
    KeyNames key_names_;
    KeyNames inner_key_names_;
};

} // namespace keywall
