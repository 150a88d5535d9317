// SPDX-License-Identifier: Apache-2.0
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/vfs.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <optional>

#include "daemon/base/files.h"
#include "daemon/base/text.h"
#include "daemon/doctor/findings.h"
#include "daemon/kernel/preemption.h"
#include "daemon/policy/resolve.h"

namespace keywall::doctor {
namespace {

constexpr long sys_mseal = 462;
constexpr int probe_signal = SIGURG;
constexpr const char *newer_kernel =
    "boot Linux 6.12 or later; on Debian 12: apt install linux-image-6.12-amd64";

// A probe may be killed, by the kernel or by a seccomp filter. Returns its exit status.
std::optional<int> in_child(int (*probe)())
{
    (void)std::signal(SIGCHLD, SIG_DFL);
    const pid_t child = ::fork();
    if (child == 0) {
        ::prctl(PR_SET_DUMPABLE, 0);
        ::_exit(probe());
    }
    int status = 0;
    if (child < 0 || ::waitpid(child, &status, 0) != child || !WIFEXITED(status))
        return std::nullopt;
    return WEXITSTATUS(status);
}

// Exits with the errno of the first call that fails. Each is one that the monitor makes.
int probe_keys()
{
    constexpr size_t size = 4096;
    void *page = ::mmap(nullptr, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    const int key = ::pkey_alloc(0, 0);
    const bool works =
        key >= 0 && ::pkey_mprotect(page, size, PROT_READ, key) == 0 && ::pkey_free(key) == 0;
    return works ? 0 : errno;
}

int probe_mseal()
{
    return ::syscall(sys_mseal, 0, 0, 0) == 0 ? 0 : 1;
}

// Exits with the signal's number if the kernel can put a frame on a stack that is closed. The
// handler can't use that stack, and _exit needs none.
int probe_frames()
{
    constexpr size_t size = 1 << 16;
    const stack_t stack{::mmap(nullptr, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 0,
                        size};
    const int key = ::pkey_alloc(0, PKEY_DISABLE_ACCESS);
    struct sigaction action {};
    action.sa_handler = ::_exit;
    action.sa_flags = SA_ONSTACK;
    if (key >= 0 && ::pkey_mprotect(stack.ss_sp, size, PROT_READ | PROT_WRITE, key) == 0 &&
        ::sigaltstack(&stack, nullptr) == 0 && ::sigaction(probe_signal, &action, nullptr) == 0 &&
        ::sigprocmask(SIG_SETMASK, &action.sa_mask, nullptr) == 0)
        (void)std::raise(probe_signal);
    return 0;
}

#if defined(__x86_64__)
__attribute__((target("xsave"))) bool has_apx()
{
    constexpr int xcr0_apx = 19;
    return (__builtin_ia32_xgetbv(0) >> xcr0_apx & 1) != 0;
}
#endif

Finding cpu()
{
    if (!policy::cpu_has_pku())
        return {"cpu", Verdict::missing,
                "no protection keys: only the slower mprotect back end, at level basic, without "
                "confine",
                "use a CPU with PKU, pass it on to a virtual machine (-cpu host), and boot without "
                "nopku"};
#if defined(__x86_64__)
    if (__builtin_cpu_supports("avx2") == 0 || __builtin_cpu_supports("bmi2") == 0)
        return {"cpu", Verdict::missing, "protection keys, but not AVX2 and BMI2, which pku needs",
                "pass them on to the virtual machine (-cpu host)"};
    if (has_apx())
        return {"cpu", Verdict::missing, "protection keys, but APX caps the level at basic",
                "hide APX from the virtual machine (-cpu host,-apxf), or use another CPU"};
#endif
    if (const auto error = in_child(probe_keys); error != 0)
        return {
            "cpu", Verdict::missing,
            "protection keys, but pku can't start here: pkey_alloc, pkey_mprotect or pkey_free " +
                (error ? "fails: " + std::generic_category().message(*error) : "kills the caller"),
            "allow those calls in the seccomp filter of this container or unit"};
    return {"cpu", Verdict::ok, "protection keys: the pku back end"};
}

Finding mseal()
{
    if (in_child(probe_mseal) == 0)
        return {"mseal", Verdict::ok, "a domain's pages can be sealed"};
    return {"mseal", Verdict::missing, "pages can't be sealed, which level full needs",
            newer_kernel};
}

Finding signal_frames()
{
    if (!policy::cpu_has_pku() || in_child(probe_keys) != 0)
        return {"signal-frames", Verdict::unknown, "can't be probed without protection keys"};
    if (in_child(probe_frames) == probe_signal)
        return {"signal-frames", Verdict::ok, "signal frames can be private"};
    return {"signal-frames", Verdict::missing,
            "signal frames can't be private, which level full needs", newer_kernel};
}

Finding preemption()
{
    if (!kernel_is_real_time())
        return {"preemption", Verdict::ok, "not a real-time kernel"};
    return {"preemption", Verdict::missing,
            "a real-time kernel can skip a hook, which caps the level at basic",
            "boot a kernel without PREEMPT_RT"};
}

Finding lsm()
{
    const auto text = read_file("/sys/kernel/security/lsm", 4096);
    if (!text)
        return {"lsm", Verdict::unknown, text.error().message,
                "mount -t securityfs securityfs /sys/kernel/security"};
    const std::string_view list = trim(*text);
    const auto active = split(list, ",");
    if (std::find(active.begin(), active.end(), "bpf") != active.end())
        return {"lsm", Verdict::ok, "the kernel runs BPF security hooks"};
    return {"lsm", Verdict::missing, "the kernel runs no BPF security hooks, which keywalld needs",
            fmt::format("add lsm={},bpf to the kernel command line; the kernel must have "
                        "CONFIG_BPF_LSM",
                        list)};
}

Finding btf()
{
    if (::access("/sys/kernel/btf/vmlinux", F_OK) == 0)
        return {"btf", Verdict::ok, "the kernel describes its types"};
    return {"btf", Verdict::missing, "the kernel doesn't describe its types, which the hooks need",
            "boot a kernel with CONFIG_DEBUG_INFO_BTF, as Debian's have"};
}

bool is_mounted(const char *path, long type)
{
    struct statfs status {};
    return ::statfs(path, &status) == 0 && status.f_type == type;
}

Finding bpffs()
{
    if (is_mounted("/sys/fs/bpf", BPF_FS_MAGIC))
        return {"bpffs", Verdict::ok, "the hooks can outlive the daemon"};
    return {"bpffs", Verdict::missing, "/sys/fs/bpf is not mounted, which the hooks need",
            "mount -t bpf bpf /sys/fs/bpf"};
}

Finding cgroups()
{
    if (is_mounted("/sys/fs/cgroup", CGROUP2_SUPER_MAGIC) ||
        is_mounted("/sys/fs/cgroup/unified", CGROUP2_SUPER_MAGIC))
        return {"cgroups", Verdict::ok, "units can be matched"};
    return {"cgroups", Verdict::missing, "no unified hierarchy, so match.units matches nothing",
            "boot with systemd.unified_cgroup_hierarchy=1"};
}

} // namespace

std::vector<Finding> examine_host()
{
    return {cpu(), mseal(), signal_frames(), preemption(), lsm(), btf(), bpffs(), cgroups()};
}

} // namespace keywall::doctor
