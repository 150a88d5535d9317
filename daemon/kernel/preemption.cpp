// SPDX-License-Identifier: Apache-2.0
#include "daemon/kernel/preemption.h"

#include <sys/utsname.h>

#include "daemon/base/files.h"

namespace keywall {
namespace {

bool contains(std::string_view text, std::string_view word)
{
    return text.find(word) != std::string_view::npos;
}

bool was_built_with(std::string_view word)
{
    utsname system = {};
    uname(&system);
    return contains(system.version, word);
}

} // namespace

bool kernel_may_preempt()
{
    if (!was_built_with("PREEMPT"))
        return false;
    // Only here does the kernel say which mode is in force. It may have rejected "preempt=".
    const std::string modes = read_file("/sys/kernel/debug/sched/preempt", 4096).value_or("");
    return !contains(modes, "(none)") && !contains(modes, "(voluntary)");
}

bool kernel_is_real_time()
{
    return was_built_with("PREEMPT_RT");
}

} // namespace keywall
