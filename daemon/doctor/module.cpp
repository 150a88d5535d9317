// SPDX-License-Identifier: Apache-2.0
#if defined(__x86_64__)
#include <cpuid.h>
#endif
#include <sys/auxv.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "daemon/base/architecture.h"
#include "daemon/base/files.h"
#include "daemon/doctor/findings.h"
#include "daemon/policy/resolve.h"

namespace keywall::doctor {
namespace {

// In arm64's AT_HWCAP and AT_HWCAP2.
constexpr unsigned long hwcap_paca = 1UL << 30;
constexpr unsigned long hwcap2_bti = 1UL << 17;

constexpr const char *lockdown = "/sys/kernel/security/lockdown";
constexpr const char *known_kernel =
    is_x86 ? "boot Linux 6.1, 6.12 or 7.3" : "boot Linux 6.1 or 6.12";

bool exists(const std::string &path)
{
    return ::access(path.c_str(), F_OK) == 0;
}

bool holds(const std::string &path, std::string_view text)
{
    return read_file(path, 16 << 20).value_or("").find(text) != std::string::npos;
}

std::string kernel_release()
{
    utsname system{};
    ::uname(&system);
    return system.release;
}

// As in kmod/kernel.h and dkms.conf.
bool module_knows(const std::string &release)
{
    return release.starts_with("6.1.") || release.starts_with("6.12.") ||
           (is_x86 && release.starts_with("7.3."));
}

bool module_is_installed(const std::string &release)
{
    return holds("/lib/modules/" + release + "/modules.dep", "/keywall.ko");
}

bool module_is_loaded()
{
    return exists("/sys/module/keywall");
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
    const std::string release = kernel_release();
    const auto missing = [](const std::string &detail, const std::string &remedy) {
        return Finding{"module", Verdict::missing, detail + "; only \"kernel:\" sections need it",
                       remedy};
    };
    if (!exists("/proc/modules"))
        return missing("this kernel loads no modules", "boot a kernel with CONFIG_MODULES");
    if (!module_knows(release))
        return missing("keywall.ko can't be built for Linux " + release, known_kernel);
    if (module_is_installed(release))
        return missing("keywall.ko is built, but not loaded", "modprobe keywall");
    if (!exists("/var/lib/dkms/keywall"))
        return missing("keywall.ko is not installed",
                       "apt install keywall-dkms linux-headers-" + release);
    if (!exists("/lib/modules/" + release + "/build"))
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

// With no signer, every policy is refused, so that is a problem and not just a lack.
Finding signing()
{
    if ((::getauxval(AT_HWCAP) & hwcap_paca) != 0)
        return {"signing", Verdict::ok, "the CPU has pointer authentication: the pauth back end"};
    if (module_is_loaded())
        return {"signing", Verdict::ok, "keywall.ko is loaded: the trap back end"};
    const auto problem = [](const std::string &detail, const std::string &remedy) {
        return Finding{"signing", Verdict::problem,
                       "the CPU has no pointer authentication, and keywall.ko " + detail, remedy};
    };
    const std::string release = kernel_release();
    if ((::getauxval(AT_HWCAP2) & hwcap2_bti) != 0)
        return problem("can't work with BTI", "boot without arm64.nopauth, or with arm64.nobti");
    if (!module_knows(release))
        return problem("can't be built for Linux " + release, known_kernel);
    if (!module_is_installed(release))
        return problem("is not installed", "build and install it, as docs/arm64.md shows");
    return problem("is not loaded", has_secure_boot()
                                        ? "sign it for Secure Boot, then: modprobe keywall"
                                        : "modprobe keywall; if that fails, dmesg says why");
}

} // namespace

std::vector<Finding> examine_signing()
{
    return {signing()};
}

std::vector<Finding> examine_module()
{
    const bool is_loaded = module_is_loaded();
    return {kernel_keys(), module(is_loaded), secure_boot(is_loaded)};
}

} // namespace keywall::doctor
