// SPDX-License-Identifier: Apache-2.0
#include "daemon/kernel/preemption.h"

#include <sys/utsname.h>

#include "daemon/base/files.h"

namespace keywall {

bool is_fully_preemptible()
{
    utsname system = {};
    uname(&system);
    const std::string version = system.version;
    const std::string options = read_file("/proc/cmdline", 1 << 16).value_or("");
    const auto has = [](const std::string &text, const char *word) {
        return text.find(word) != std::string::npos;
    };
    return has(version, "PREEMPT ") || has(version, "PREEMPT_RT") || has(options, "preempt=full") ||
           has(options, "preempt=lazy");
}

} // namespace keywall
