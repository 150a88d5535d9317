// SPDX-License-Identifier: Apache-2.0
// A trial's calls really run, so most have arguments that the kernel rejects after the hook. Where
// a hook reads its arguments, a second call shows that it can tell a harmless one.
#include "daemon/kernel/hooks_routes.h"

#include <asm/prctl.h>
#include <cpuid.h>
#include <fcntl.h>
#include <linux/io_uring.h>
#include <linux/perf_event.h>
#include <linux/seccomp.h>
#include <linux/userfaultfd.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>

#include <csetjmp>
#include <csignal>

#include <bpf/bpf.h>

#include "bpf/watches.h"
#include "daemon/base/fd.h"
#include "daemon/kernel/hooks_skeleton.h"
#include "daemon/kernel/hooks_targets.h"
#include "sdk/abi/hook_calls.h"

namespace keywall {
namespace {

constexpr long sys_mseal = 462;
constexpr long page = 4096;
constexpr long bad_address = 1;
constexpr int read_write = PROT_READ | PROT_WRITE;

template <typename... Arguments> Trial::Call call(long number, Arguments... arguments)
{
    return [=] { return ::syscall(number, (long)arguments..., 0L, 0L, 0L, 0L, 0L, 0L); };
}

// The pages last as long as the trials' process.
char *map_pages(long count, int protection, int file = -1)
{
    const int flags = MAP_PRIVATE | (file < 0 ? MAP_ANONYMOUS : 0);
    return static_cast<char *>(::mmap(nullptr, count * page, protection, flags, file, 0));
}

Trial::Call in_child(const Trial::Call &work, long clone_flags = 0)
{
    return [=] {
        const long child = ::syscall(SYS_clone, clone_flags | SIGCHLD, 0, 0, 0, 0);
        if (child == 0)
            ::_exit(static_cast<int>(work()));
        return child < 0 ? child : ::waitpid(static_cast<pid_t>(child), nullptr, 0);
    };
}

// Gives the trial's process a zone of one page.
char *make_zone(Trial &trial)
{
    char *zone = map_pages(1, PROT_READ);
    trial.pose().keyed.guards.zone_start = reinterpret_cast<std::uintptr_t>(zone);
    trial.pose().keyed.guards.zone_size = page;
    return zone;
}

// The kernel has switched protection keys on.
bool has_keys()
{
    unsigned a = 0, b = 0, c = 0, d = 0;
    return __get_cpuid_count(7, 0, &a, &b, &c, &d) != 0 && (c & bit_OSPKE) != 0;
}

bool try_exec(Trial &trial)
{
    const auto run_loader = [&] {
        give_canary(trial.hooks());
        ::close(STDERR_FILENO);
        return ::execle(trial_program, "ld.so", nullptr, nullptr);
    };
    trial.counts().exec_steps = 0;
    trial.objections_to(in_child(run_loader));
    return trial.counts().exec_steps == 4;
}

// An exec that fails early gets there too.
bool try_exec_end(Trial &trial)
{
    trial.pose().now.stage = KW_STAGE_STARTING;
    trial.pose().now.writable_code = true;
    return trial.stops(call(SYS_execve, trial_program, bad_address));
}

bool try_clone(Trial &trial)
{
    const Trial::Call nothing = call(SYS_getpid);
    return trial.stops(in_child(nothing, CLONE_FILES)) && trial.allows(in_child(nothing));
}

bool try_listing(Trial &trial)
{
    kw_listed_process first = {};
    trial.objections_to([&] {
        const Fd iterator(bpf_iter_create(bpf_link__fd(trial.hooks().links.kw_list)));
        return ::read(iterator.get(), &first, sizeof(first));
    });
    return first.pid != 0;
}

bool try_mmap(Trial &trial)
{
    const auto map = [](int protection) {
        return call(SYS_mmap, 0, page, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    };
    return trial.stops(map(PROT_READ | PROT_EXEC)) && trial.allows(map(PROT_READ));
}

bool try_placement(Trial &trial)
{
    const auto map_at = [](char *address) {
        return call(SYS_mmap, address, page, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED,
                    -1);
    };
    return trial.stops(map_at(make_zone(trial))) && trial.allows(map_at(map_pages(1, PROT_READ)));
}

bool try_mprotect(Trial &trial)
{
    return trial.stops(call(SYS_mprotect, make_zone(trial), page, PROT_NONE)) &&
           trial.allows(call(SYS_mprotect, map_pages(1, PROT_READ), page, PROT_NONE));
}

bool try_witness(Trial &trial)
{
    if (!has_keys())
        return true;
    char *witness = map_pages(1, read_write);
    *witness = 1;
    const int key = ::pkey_alloc(0, 0);
    trial.pose().now.witness = reinterpret_cast<std::uintptr_t>(witness);
    const Trial::Call reserved = call(SYS_mprotect, make_zone(trial), page, PROT_READ);
    return key > 0 && ::pkey_mprotect(witness, page, read_write, key) == 0 &&
           trial.allows(reserved) && ::pkey_set(key, PKEY_DISABLE_ACCESS) == 0 &&
           trial.stops(reserved) && ::pkey_free(key) == 0;
}

bool try_keys(Trial &trial)
{
    if (!has_keys())
        return true;
    const Trial::Call allocate = call(SYS_pkey_alloc);
    const int key = ::pkey_alloc(0, 0);
    if (key <= 0 || ::pkey_free(key) != 0)
        return false;
    trial.pose().keyed.guards.rights = 1U << 2 * key;
    return trial.stops(allocate) && trial.allows(allocate) &&
           trial.stops(call(SYS_pkey_mprotect, map_pages(1, PROT_READ), page, PROT_NONE, key));
}

bool try_mremap(Trial &trial)
{
    const auto move = [](char *start) {
        return call(SYS_mremap, start, page, page, MREMAP_MAYMOVE | MREMAP_FIXED,
                    map_pages(1, PROT_NONE));
    };
    const auto grow = [](int protection) -> Trial::Call {
        char *start = map_pages(2, protection);
        return [=] {
            return ::munmap(start + page, page) + call(SYS_mremap, start, page, 2 * page)();
        };
    };
    constexpr int code = PROT_READ | PROT_EXEC;
    return trial.stops(move(map_pages(1, code))) && trial.allows(move(map_pages(1, PROT_READ))) &&
           trial.stops(grow(code)) && trial.allows(grow(PROT_READ));
}

bool try_madvise(Trial &trial)
{
    if (trial.lacks(call(sys_mseal)))
        return true;
    const Fd file(::open("/proc/self/exe", O_RDONLY | O_CLOEXEC));
    char *sealed = map_pages(1, PROT_READ, file.get());
    char *unsealed = map_pages(1, PROT_READ, file.get());
    // The advice leaves a flag of its own, which must not tell the two apart.
    if (call(sys_mseal, sealed, page)() != 0 || ::madvise(unsealed, page, MADV_DONTFORK) != 0)
        return false;
    for (std::uint64_t flag = 1ULL << 63; flag != 0; flag >>= 1) {
        trial.counts().sealed_flag = flag;
        if (!trial.allows(call(SYS_madvise, sealed, page, MADV_DONTFORK)) &&
            trial.allows(call(SYS_madvise, unsealed, page, MADV_DONTFORK)) &&
            trial.allows(call(SYS_madvise, sealed, page, MADV_NORMAL)))
            return true;
    }
    trial.counts().sealed_flag = 0;
    return false;
}

bool try_debugger(Trial &trial)
{
    // It asks for the access that ptrace does, and Yama doesn't answer first.
    void *head = nullptr;
    size_t size = 0;
    return trial.stops(in_child(call(SYS_get_robust_list, ::getpid(), &head, &size)));
}

bool try_traceme(Trial &trial)
{
    return trial.stops(in_child(call(SYS_ptrace, PTRACE_TRACEME)));
}

bool try_proc(Trial &trial)
{
    const auto open = [](const char *path) { return call(SYS_openat, AT_FDCWD, path, O_CLOEXEC); };
    return trial.stops(open("/proc/self/mem")) && trial.stops(open("/proc/self/syscall")) &&
           trial.allows(open("/proc/self/stat"));
}

bool try_registers(Trial &trial)
{
    const Fd file(::open("/proc/self/syscall", O_RDONLY | O_CLOEXEC));
    char byte = 0;
    return trial.stops(call(SYS_read, file.get(), &byte, 1));
}

bool try_own_memory(Trial &trial)
{
    char byte = 0;
    const iovec place = {&byte, 1};
    return trial.stops(call(SYS_process_vm_readv, ::getpid(), &place, 1, &place, 1));
}

// A sysctl may refuse either before the hook is asked. That shows nothing, for or against.
bool try_async_memory(Trial &trial)
{
    io_uring_params ring = {};
    bool stopped = false;
    for (const Trial::Call &create :
         {call(SYS_userfaultfd, UFFD_USER_MODE_ONLY), call(SYS_io_uring_setup, 1, &ring)}) {
        if (trial.stops(create))
            stopped = true;
        else if (create() >= 0)
            return false;
    }
    return stopped;
}

bool try_perf(Trial &trial)
{
    perf_event_attr event = {};
    return trial.stops(call(SYS_perf_event_open, &event, -1, -1, -1));
}

// A real dump would reach the machine's crash handler at each start, so this hook is never fired.
bool has_dump_hook(Trial &trial)
{
    const kw_hooks &hooks = trial.hooks();
    return hooks.links.kw_core != nullptr || hooks.bss->kw_probes[kw_core_number] != 0;
}

Trial::Call set_handler(void (*handler)(int))
{
    return [=] { return std::signal(SIGUSR1, handler) == SIG_ERR ? -1 : 0; };
}

bool try_sigaction(Trial &trial)
{
    return trial.stops(set_handler([](int) {})) && trial.allows(set_handler(SIG_IGN));
}

unsigned objections_to_sigreturn(Trial &trial)
{
    set_handler([](int) {})();
    return trial.objections_to(call(SYS_kill, ::getpid(), SIGUSR1));
}

bool try_sigreturn_stack(Trial &trial)
{
    const unsigned others = objections_to_sigreturn(trial);
    trial.pose().keyed.guards.private_frames = 1;
    return objections_to_sigreturn(trial) > others;
}

long by_int_80(long number, long first = 0, long second = 0)
{
    asm volatile("int $0x80"
                 : "+a"(number)
                 : "b"(first), "c"(second), "d"(0), "S"(0), "D"(0)
                 : "r8", "r9", "r10", "r11", "memory");
    return number;
}

// Without them, the instruction faults.
bool has_32_bit_calls()
{
    constexpr long getpid_32 = 20;
    static sigjmp_buf faulted;
    (void)std::signal(SIGSEGV, [](int) { siglongjmp(faulted, 1); });
    volatile bool answered = false;
    if (sigsetjmp(faulted, 1) == 0) {
        by_int_80(getpid_32);
        answered = true;
    }
    (void)std::signal(SIGSEGV, SIG_DFL);
    return answered;
}

bool try_32_bit(Trial &trial)
{
    if (!has_32_bit_calls())
        return true;
    // modify_ldt, sigaltstack, set_thread_area, rseq, io_uring_enter and io_uring_register.
    for (const long number : {123, 186, 243, 386, 426, 427}) {
        if (!trial.stops([=] { return by_int_80(number, -1); }))
            return false;
    }
    constexpr long pkey_mprotect_32 = 380;
    void *low = ::mmap(nullptr, page, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_32BIT, -1, 0);
    trial.pose().keyed.guards.rights = 1; // Key 0.
    return !has_keys() || trial.stops([=] { return by_int_80(pkey_mprotect_32, (long)low, page); });
}

// The trials can't change their uid, so they show only that these hooks are asked.
template <long number, long... arguments> bool try_min_level(Trial &trial)
{
    trial.pose().now.grant_flags |= KW_RULE_NEEDS_FULL;
    return trial.stops(call(number, arguments...));
}

bool try_capset(Trial &trial)
{
    __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
    __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {};
    trial.pose().now.grant_flags |= KW_RULE_NEEDS_FULL;
    return call(SYS_capget, &header, sets)() == 0 && trial.stops(call(SYS_capset, &header, sets));
}

template <long number, long... arguments> bool try_call(Trial &trial)
{
    return trial.stops(call(number, arguments...));
}

// The first argument decides.
template <long number, long stopped, long allowed> bool try_choice(Trial &trial)
{
    return trial.stops(call(number, stopped, -1)) && trial.allows(call(number, allowed, -1));
}

} // namespace

std::vector<Route> routes_of(const kw_hooks &hooks, bool by_probes)
{
#define G KW_GUARD_BIT
    const auto &all = hooks.progs;
    // Those that root opens. Without the hooks of min-level, a process could keep root's powers.
    constexpr std::uint32_t of_root = G(CODE_FILES) | G(DEBUGGING) | G(DUMPS);
    // clang-format off
    std::vector<Route> routes = {
        {"exec", 0, {all.kw_note_script, all.kw_match, all.kw_commit, all.kw_check_image}, try_exec},
        {"clone", 0, {all.kw_inherit}, try_clone},
        {"the list of processes", 0, {all.kw_list}, try_listing},
        {"mmap", G(NEW_CODE) | G(CODE_FILES) | G(START_UP), {all.kw_mmap}, try_mmap},
        {"mmap at an address", G(NEW_CODE) | G(NEW_PAGES), {all.kw_implied_exec}, try_placement},
        {"mprotect", G(NEW_CODE) | G(NEW_PAGES) | G(START_UP), {all.kw_mprotect}, try_mprotect},
        {"the witness", G(MONITOR_CALLS), {all.kw_mprotect}, try_witness},
        {"pkey_alloc and pkey_mprotect", G(KEY_REUSE),
         {all.kw_new_key, all.kw_new_key_alone, all.kw_mprotect}, try_keys},
        {"mremap", G(CODE_MOVES) | G(NEW_PAGES), {all.kw_remap, all.kw_move, all.kw_grow},
         try_mremap},
        {"madvise", G(CODE_MOVES) | G(DOMAIN_PAGES), {all.kw_discard, all.kw_discard_bundled},
         try_madvise},
        {"debuggers", G(DEBUGGING), {all.kw_ptrace}, try_debugger},
        {"PTRACE_TRACEME", G(DEBUGGING), {all.kw_traceme}, try_traceme},
        {"/proc/PID/mem", G(DEBUGGING), {all.kw_open}, try_proc},
        {"/proc/PID/syscall", G(DEBUGGING), {all.kw_registers}, try_registers},
        {"process_vm_readv", G(DEBUGGING), {all.kw_own_memory}, try_own_memory},
        {"userfaultfd and io_uring_setup", G(ASYNC_MEMORY), {all.kw_anon_inode}, try_async_memory},
        {"io_uring_enter", G(ASYNC_MEMORY), {all.kw_ring_enter}, try_call<SYS_io_uring_enter, -1>},
        {"io_uring_register", G(ASYNC_MEMORY), {all.kw_ring_setup},
         try_call<SYS_io_uring_register, -1>},
        {"PR_SET_MM", G(SET_MM), {all.kw_set_mm}, try_choice<SYS_prctl, PR_SET_MM, PR_GET_DUMPABLE>},
        {"perf_event_open", G(DUMPS), {all.kw_perf}, try_perf},
        {"bpf", G(DUMPS), {all.kw_bpf}, try_call<SYS_bpf, -1>},
        {"core dumps", G(DUMPS), {all.kw_core}, has_dump_hook},
        {"rt_sigreturn", G(SIGNAL_RETURN), {all.kw_sigreturn},
         [](Trial &trial) { return objections_to_sigreturn(trial) != 0; }},
        {"rt_sigreturn's stack", G(SIGNAL_DELIVERY), {all.kw_sigreturn_stack}, try_sigreturn_stack},
        {"rt_sigaction", G(SIGNAL_DELIVERY), {all.kw_sigaction}, try_sigaction},
        {"sigaltstack", G(SIGNAL_DELIVERY), {all.kw_sigaltstack},
         try_choice<SYS_sigaltstack, bad_address, 0>},
        {"rseq", G(RSEQ), {all.kw_rseq}, try_call<SYS_rseq>},
        {"arch_prctl", G(THREAD_IDENTITY), {all.kw_fs_base},
         try_choice<SYS_arch_prctl, ARCH_SET_FS, ARCH_GET_FS>},
        {"modify_ldt", G(THREAD_IDENTITY), {all.kw_ldt}, try_call<SYS_modify_ldt>},
        {"seccomp", G(SECCOMP), {all.kw_seccomp},
         try_choice<SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_GET_ACTION_AVAIL>},
        {"Syscall User Dispatch", G(SECCOMP), {all.kw_dispatch},
         try_choice<SYS_prctl, PR_SET_SYSCALL_USER_DISPATCH, PR_GET_DUMPABLE>},
        {"32-bit calls", G(OTHER_ABIS),
         {all.kw_ia32, all.kw_ia32_sigaltstack, all.kw_ia32_rseq, all.kw_ia32_ldt,
          all.kw_ia32_segment, all.kw_ia32_ring_enter, all.kw_ia32_ring_setup}, try_32_bit},
        {"x32 calls", G(OTHER_ABIS), {all.kw_x32}, try_call<__X32_SYSCALL_BIT | SYS_getpid>},
        {"capset", of_root, {all.kw_capset}, try_capset},
        {"setuid", of_root, {all.kw_setuid}, try_min_level<SYS_setuid, 0>},
        {"capabilities at the start", of_root, {all.kw_start_capable},
         try_min_level<SYS_prctl, KW_PRCTL>},
    };
    // clang-format on
    if (by_probes)
        routes.push_back(
            {"the end of exec", G(START_UP) | G(NEW_CODE), {all.kw_exec_done}, try_exec_end});
    return routes;
#undef G
}

} // namespace keywall
