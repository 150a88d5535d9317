// SPDX-License-Identifier: Apache-2.0
#if defined(__x86_64__)
#include <cpuid.h>
#endif
#include <sys/utsname.h>
#include <unistd.h>

#include "daemon/base/files.h"
#include "daemon/doctor/findings.h"
#include "daemon/policy/resolve.h"

namespace keywall::doctor {
namespace {

bool exists(const std::string &path)
{
    return ::access(path.c_str(), F_OK) == 0;
}

bool holds(const std::string &path, std::string_view text)
{
    return read_file(path, 16 << 20).value_or("").find(text) != std::string::npos;
}

bool cpu_has_pks()
{
#if defined(__x86_64__)
    unsigned eax = 0;
    unsigned ebx = 0;
    unsigned ecx = 0;
    unsigned edx = 0;
    return __get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) != 0 && (ecx >> 31) != 0;
#else
    return false;
#endif
}

Finding kernel_keys()
{
    if (cpu_has_pks())
        return {"kernel-keys", Verdict::ok, "PKS: regions and execute-only text are possible"};
    return {"kernel-keys", Verdict::missing,
            policy::cpu_has_pku() ? "no PKS: regions use PKK, and text can't be execute-only"
                                  : "no keys for the kernel's regions",
            "only \"kernel:\" sections need this; use a CPU with PKS"};
}

Finding module(bool is_loaded)
{
    if (is_loaded)
        return {"module", Verdict::ok, "keywall.ko is loaded"};
    utsname system{};
    ::uname(&system);
    const std::string release = system.release;
    const std::string modules = "/lib/modules/" + release;
    const auto missing = [](const std::string &detail, const std::string &remedy) {
        return Finding{"module", Verdict::missing, detail + "; only \"kernel:\" sections need it",
                       remedy};
    };
    if (!exists("/proc/modules"))
        return missing("this kernel loads no modules", "boot a kernel with CONFIG_MODULES");
    if (holds(modules + "/modules.dep", "/keywall.ko"))
        return missing("keywall.ko is built, but not loaded", "modprobe keywall");
    if (!exists("/var/lib/dkms/keywall"))
        return missing("keywall.ko is not installed",
                       "apt install keywall-dkms linux-headers-" + release);
    if (!exists(modules + "/build"))
        return missing("DKMS has no headers to build keywall.ko with",
                       "apt install linux-headers-" + release);
    return missing("DKMS has not built keywall.ko for " + release,
                   "run \"dkms autoinstall\", and read make.log under /var/lib/dkms/keywall");
}

// The variable is four bytes of attributes, and then its value.
bool has_secure_boot()
{
    const auto variable =
        read_file("/sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c", 64);
    return variable && variable->size() == 5 && variable->back() == 1;
}

Finding secure_boot(bool is_loaded)
{
    constexpr const char *lockdown = "/sys/kernel/security/lockdown";
    if (holds(lockdown, "[confidentiality]"))
        return {"secure-boot", Verdict::missing,
                "lockdown=confidentiality keeps the hooks from reading kernel memory",
                "boot with lockdown=integrity"};
    const bool is_on = has_secure_boot();
    const std::string state = is_on ? "on" : "off";
    if (!is_on && !holds(lockdown, "[integrity]") &&
        !holds("/sys/module/module/parameters/sig_enforce", "Y"))
        return {"secure-boot", Verdict::ok, "off: modules need no signature"};
    if (is_loaded)
        return {"secure-boot", Verdict::ok, state + ", and the kernel has accepted keywall.ko"};
    return {"secure-boot", Verdict::missing,
            state + ", and the kernel loads only signed modules; the hooks are not affected",
            "if modprobe rejects keywall.ko, enrol DKMS's key and reboot: mokutil --import "
            "/var/lib/dkms/mok.pub"};
}

} // namespace

std::vector<Finding> examine_module()
{
    const bool is_loaded = exists("/sys/module/keywall");
    return {kernel_keys(), module(is_loaded), secure_boot(is_loaded)};
}

} // namespace keywall::doctor
