// SPDX-License-Identifier: Apache-2.0
// System calls by name, as the seccomp filters of units and containers list them.
#pragma once

#include <cstdint>
#include <string>

namespace keywall {

// Beside mseal, and those that no dynamic program can start without.
constexpr const char *monitor_calls =
    "close close_range faccessat fchmod fcntl fstat fstatfs ftruncate getdents64 lseek madvise "
    "memfd_create "
    "mlock newfstatat openat pkey_alloc pkey_free pkey_mprotect prctl pread64 pwrite64 read "
    "readlink readlinkat rt_sigaction rt_sigprocmask seccomp sendfile sigaltstack tgkill write";

// By this host's libseccomp, which turns such lists into filters. Empty if that doesn't know the
// call, or isn't installed. "abi" is an AUDIT_ARCH value, or 0 for this process's.
std::string name_of_call(int number, uint32_t abi = 0);

constexpr int mseal_number = 462;

inline bool can_name_mseal()
{
    return !name_of_call(mseal_number).empty();
}

} // namespace keywall
