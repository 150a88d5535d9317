// SPDX-License-Identifier: Apache-2.0
#include "daemon/kernel/hooks.h"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <ctime>
#include <limits>

#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <kw_hooks.skel.h>

#include "daemon/base/files.h"
#include "daemon/base/text.h"
#include "daemon/kernel/hooks_pins.h"
#include "daemon/kernel/hooks_rules.h"
#include "daemon/kernel/preemption.h"
#include "daemon/kernel/privileges.h"
#include "sdk/abi/hook_calls.h"

namespace keywall {
namespace {

using Skeleton = std::unique_ptr<kw_hooks, decltype(&kw_hooks__destroy)>;
using Ring = std::unique_ptr<ring_buffer, decltype(&ring_buffer__free)>;

constexpr size_t batch_size = 1024;
constexpr int batch_full = -EAGAIN;
constexpr std::uint32_t only_slot = 0;

// Warnings carry the verifier's reasons. The rest is chatter.
__attribute__((format(printf, 2, 0))) int print_warning(libbpf_print_level level,
                                                        const char *format, va_list arguments)
{
    return level == LIBBPF_WARN ? std::vfprintf(stderr, format, arguments) : 0;
}

Failure inactive_lsm()
{
    const auto active = read_file("/sys/kernel/security/lsm", 4096);
    return fail("the kernel does not run BPF security hooks; boot it with lsm={},bpf",
                active ? trim(*active) : "(the list in /sys/kernel/security/lsm)");
}

// Without "bpf" in lsm=, the programs load and attach but are never called.
bool answers_canary(std::uint64_t canary)
{
    return prctl(KW_PRCTL, KW_CALL_CANARY, canary, 0, 0) == -1 && errno == KW_ANSWER_DONE;
}

// These hooks sit on functions that not every kernel has. Returns the guards that are then open.
std::uint64_t leave_out_missing(kw_hooks &hooks)
{
    const std::pair<bpf_program *, std::uint32_t> optional[] = {
        {hooks.progs.kw_remap, KW_GUARD_BIT(CODE_MOVES)},
        {hooks.progs.kw_discard, KW_GUARD_BIT(DOMAIN_PAGES)},
        {hooks.progs.kw_registers, KW_GUARD_BIT(DEBUGGING)},
        {hooks.progs.kw_ring_enter, KW_GUARD_BIT(ASYNC_MEMORY)},
        {hooks.progs.kw_ring_setup, KW_GUARD_BIT(ASYNC_MEMORY)},
        {hooks.progs.kw_ldt, KW_GUARD_BIT(THREAD_IDENTITY)},
        {hooks.progs.kw_seccomp, KW_GUARD_BIT(SECCOMP)},
        {hooks.progs.kw_ia32, KW_GUARD_BIT(OTHER_ABIS)},
        {hooks.progs.kw_x32, KW_GUARD_BIT(OTHER_ABIS)},
        {hooks.progs.kw_new_key, KW_GUARD_BIT(KEY_REUSE)},
    };
    const std::unique_ptr<btf, decltype(&btf__free)> kernel(btf__load_vmlinux_btf(), btf__free);
    std::uint64_t missing = 0;
    for (const auto &[program, guard] : optional) {
        const char *function = std::strchr(bpf_program__section_name(program), '/') + 1;
        if (kernel && btf__find_by_name_kind(kernel.get(), function, BTF_KIND_FUNC) < 0) {
            bpf_program__set_autoload(program, false);
            missing |= guard;
        }
    }
    return missing;
}

std::uint64_t open_by_preemption()
{
    if (!is_fully_preemptible())
        return 0;
    return KW_GUARD_BIT(THREAD_IDENTITY) | KW_GUARD_BIT(CODE_MOVES) | KW_GUARD_BIT(DOMAIN_PAGES) |
           KW_GUARD_BIT(KEY_REUSE) | KW_GUARD_BIT(DEBUGGING) | KW_GUARD_BIT(ASYNC_MEMORY) |
           KW_GUARD_BIT(DUMPS) | KW_GUARD_BIT(SIGNAL_RETURN) | KW_GUARD_BIT(SIGNAL_DELIVERY) |
           KW_GUARD_BIT(RSEQ) | KW_GUARD_BIT(SECCOMP) | KW_GUARD_BIT(OTHER_ABIS);
}

Result<Skeleton> attach(const HookPins &pins)
{
    libbpf_set_print(print_warning);
    Skeleton skeleton(kw_hooks__open(), kw_hooks__destroy);
    if (!skeleton)
        return fail_errno("can't open the hooks");

    std::uint64_t canary = 0;
    if (getrandom(&canary, sizeof(canary), GRND_INSECURE) != sizeof(canary))
        return fail_errno("getrandom");
    skeleton->rodata->canary = canary;
    skeleton->rodata->missing_guards = leave_out_missing(*skeleton) | open_by_preemption();

    if (auto shared = pins.share_maps(*skeleton->skeleton); !shared)
        return fail(shared.error());
    if (kw_hooks__load(skeleton.get()) != 0)
        return fail_errno("can't load the hooks, which need root and Linux 6.1 or later with "
                          "CONFIG_BPF_LSM and CONFIG_DEBUG_INFO_BTF");
    if (kw_hooks__attach(skeleton.get()) != 0)
        return fail_errno("can't attach the hooks");
    if (!answers_canary(canary))
        return inactive_lsm();
    return skeleton;
}

std::int64_t nanos_now(clockid_t clock)
{
    timespec now = {};
    clock_gettime(clock, &now);
    return now.tv_sec * 1'000'000'000 + now.tv_nsec;
}

int collect_event(void *batch, void *data, size_t size)
{
    auto &events = *static_cast<std::vector<HookEvent> *>(batch);
    kw_hook_event record = {};
    std::memcpy(&record, data, std::min(size, sizeof(record)));
    const std::int64_t boot = nanos_now(CLOCK_REALTIME) - nanos_now(CLOCK_BOOTTIME);
    events.push_back({static_cast<pid_t>(record.pid), record.uid,
                      boot + static_cast<std::int64_t>(record.boot_nanos), record.event});
    return events.size() < batch_size ? 0 : batch_full;
}

template <typename Record> bool take(std::string_view &bytes, Record &record)
{
    if (bytes.size() < sizeof(record))
        return false;
    std::memcpy(&record, bytes.data(), sizeof(record));
    bytes.remove_prefix(sizeof(record));
    return true;
}

} // namespace

struct Hooks::State {
    HookPins pins;
    Skeleton skeleton;
    Ring ring{nullptr, ring_buffer__free};
    std::vector<HookEvent> batch{};
    PrivilegeHooks privileges{};
};

Hooks::Hooks(std::unique_ptr<State> state) : state_(std::move(state)) {}
Hooks::~Hooks() = default;

Result<std::unique_ptr<Hooks>> Hooks::start(const std::string &pin_root)
{
#if !defined(__x86_64__)
    return fail("the hooks need x86-64");
#endif
    auto pins = HookPins::open(pin_root);
    if (!pins)
        return fail(pins.error());
    auto skeleton = attach(*pins);
    if (!skeleton)
        return fail(skeleton.error());

    auto state = std::make_unique<State>(State{std::move(*pins), std::move(*skeleton)});
    state->ring.reset(ring_buffer__new(bpf_map__fd(state->skeleton->maps.kw_events), collect_event,
                                       &state->batch, nullptr));
    if (!state->ring)
        return fail_errno("can't map the hooks' events");
    if (auto published = state->pins.publish_links(*state->skeleton->skeleton); !published)
        return fail(published.error());
    return std::unique_ptr<Hooks>(new Hooks(std::move(state)));
}

Result<> Hooks::apply(const std::vector<HookPolicy> &policies, const std::string &monitor)
{
    struct stat status = {};
    if (stat(monitor.c_str(), &status) != 0)
        return fail_errno("can't find the monitor at {}", monitor);
    auto rules = compile_hook_rules(policies, monitor, status.st_uid);
    if (!rules)
        return fail(rules.error());

    auto count = static_cast<std::uint32_t>(rules->keys.size());
    const Fd set(bpf_map_create(BPF_MAP_TYPE_HASH, "kw_rule_set", sizeof(kw_rule_key),
                                sizeof(kw_hook_rule), count, nullptr));
    if (!set || bpf_map_update_batch(set.get(), rules->keys.data(), rules->values.data(), &count,
                                     nullptr) != 0)
        return fail_errno("can't give the kernel {} rules", rules->keys.size());

    if (auto applied = state_->privileges.apply(state_->pins, policies); !applied)
        return applied;
    const int descriptor = set.get();
    if (bpf_map_update_elem(bpf_map__fd(state_->skeleton->maps.kw_rules), &only_slot, &descriptor,
                            BPF_ANY) != 0)
        return fail_errno("can't put the new rules in force");
    return {};
}

Result<std::vector<std::string>> Hooks::drop_other_versions() const
{
    return state_->pins.remove_other_versions();
}

Result<std::vector<HookedProcess>> Hooks::processes() const
{
    const Fd iterator(bpf_iter_create(bpf_link__fd(state_->skeleton->links.kw_list)));
    if (!iterator)
        return fail_errno("can't list processes");
    const auto listing = read_all(iterator.get(), std::numeric_limits<int>::max());
    if (!listing)
        return fail(listing.error(), "can't list processes");

    std::vector<HookedProcess> result;
    std::string_view bytes = *listing;
    for (kw_listed_process listed = {}; take(bytes, listed);) {
        auto &process = result.emplace_back(
            HookedProcess{static_cast<pid_t>(listed.pid), listed.uid, listed.grant_id, {}});
        if (listed.enrolled != 0 && !take(bytes, process.enrolment.emplace()))
            return fail("the kernel's list of processes ends early");
    }
    return result;
}

std::optional<kw_enrolment> Hooks::enrolment_of(pid_t pid) const
{
    const Fd process(static_cast<int>(::syscall(SYS_pidfd_open, pid, 0)));
    const int key = process.get();
    const auto &maps = state_->skeleton->maps;
    pollfd ended = {key, POLLIN, 0};
    kw_task task = {};
    kw_enrolment enrolment = {};
    if (!process || ::poll(&ended, 1, 0) != 0 ||
        bpf_map_lookup_elem(bpf_map__fd(maps.kw_tasks), &key, &task) != 0 ||
        task.now.stage != KW_STAGE_ENROLLED ||
        bpf_map_lookup_elem(bpf_map__fd(maps.kw_enrolments), &key, &enrolment) != 0)
        return std::nullopt;
    enrolment.header.grant_id = task.now.grant_id;
    return enrolment;
}

int Hooks::event_fd() const
{
    return bpf_map__fd(state_->skeleton->maps.kw_events);
}

Result<std::vector<HookEvent>> Hooks::take_events()
{
    const int taken = ring_buffer__consume(state_->ring.get());
    if (taken < 0 && taken != batch_full)
        return fail_errno("can't read the hooks' events");
    return std::exchange(state_->batch, {});
}

std::uint64_t Hooks::lost_events() const
{
    std::uint64_t lost = 0;
    // The only slot of an array is always there.
    bpf_map_lookup_elem(bpf_map__fd(state_->skeleton->maps.kw_lost), &only_slot, &lost);
    return lost;
}

} // namespace keywall
