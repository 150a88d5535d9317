// SPDX-License-Identifier: Apache-2.0
#include "daemon/service/monitor_file.h"

#include <sys/statvfs.h>

#include "daemon/base/elf_file.h"
#include "daemon/base/files.h"

namespace keywall::service {

Result<std::string> find_monitor()
{
    auto path = real_path("/proc/self/exe").and_then([](const std::string &command) {
        return real_path(directory_name(directory_name(command)) +
                         "/lib/keywall/keywall-monitor.so");
    });
    const auto file = path.and_then([](const std::string &name) { return read_elf_file(name); });
    if (!file)
        return fail("the monitor is not usable: {}; reinstall Keywall", file.error().message);
    if (!file->is_native || !file->is_library)
        return fail("the monitor {} is not a library for this machine; reinstall Keywall", *path);

    // ld.so splits LD_AUDIT at ":", expands "$", and skips any entry as long as NAME_MAX.
    if (path->find_first_of(":$") != std::string::npos || path->size() >= 255)
        return fail("LD_AUDIT can't name the monitor {}; install Keywall under a shorter path "
                    "with no \":\" or \"$\"",
                    *path);
    struct statvfs mount {};
    if (::statvfs(path->c_str(), &mount) == 0 && (mount.f_flag & ST_NOEXEC) != 0)
        return fail("the monitor {} is on a file system mounted noexec", *path);
    return path;
}

bool has_monitor(std::string_view maps)
{
    return maps.find("/keywall-monitor.so") != std::string_view::npos;
}

} // namespace keywall::service
