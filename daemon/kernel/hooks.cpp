// SPDX-License-Identifier: Apache-2.0
#include "daemon/kernel/hooks.h"

#include <poll.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <algorithm>
#include <cstring>
#include <ctime>
#include <limits>

#include <bpf/bpf.h>
#include <bpf/libbpf.h>

#include "daemon/base/architecture.h"
#include "daemon/base/files.h"
#include "daemon/kernel/hooks_load.h"
#include "daemon/kernel/hooks_pins.h"
#include "daemon/kernel/hooks_rules.h"
#include "daemon/kernel/hooks_skeleton.h"
#include "daemon/kernel/privileges.h"

namespace keywall {
namespace {

using Ring = std::unique_ptr<ring_buffer, decltype(&ring_buffer__free)>;

constexpr size_t batch_size = 1024;
constexpr int batch_full = -EAGAIN;
constexpr std::uint32_t only_slot = 0;

std::int64_t nanos_now(clockid_t clock)
{
    timespec now = {};
    clock_gettime(clock, &now);
    return now.tv_sec * 1'000'000'000 + now.tv_nsec;
}

std::int64_t unix_nanos_at(std::int64_t boot_nanos)
{
    return nanos_now(CLOCK_REALTIME) - nanos_now(CLOCK_BOOTTIME) + boot_nanos;
}

int collect_event(void *batch, void *data, size_t size)
{
    auto &events = *static_cast<std::vector<HookEvent> *>(batch);
    kw_hook_event record = {};
    std::memcpy(&record, data, std::min(size, sizeof(record)));
    // An earlier release's hooks take a trial for the real thing.
    if (record.event.header.grant_id == KW_TRIAL_GRANT)
        return 0;
    events.push_back({static_cast<pid_t>(record.pid), record.uid,
                      unix_nanos_at(static_cast<std::int64_t>(record.boot_nanos)), record.event});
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

Result<uid_t> owner_of(const std::string &monitor)
{
    struct stat status = {};
    if (stat(monitor.c_str(), &status) != 0)
        return fail_errno("can't find the monitor at {}", monitor);
    return status.st_uid;
}

// The process may have enrolled under an earlier daemon, whose hooks all worked.
void add_open_guards(kw_enrolment &enrolment, std::uint32_t guards)
{
    for (kw_enrolled_domain &domain : enrolment.domains)
        domain.open_guards[KW_OPEN_FAILED_HOOK] |= guards;
}

} // namespace

struct Hooks::State {
    HookPins pins;
    LoadedHooks loaded;
    Ring ring{nullptr, ring_buffer__free};
    std::vector<HookEvent> batch{};
    std::unique_ptr<PrivilegeHooks> privileges = std::make_unique<PrivilegeHooks>();
    EditedMap inner_rules{};
    EditedMap containers{};
};

Hooks::Hooks(std::unique_ptr<State> state) : state_(std::move(state)) {}
Hooks::~Hooks() = default;

Result<std::unique_ptr<Hooks>> Hooks::start(const std::string &pin_root)
{
    if (!is_x86)
        return fail("the hooks need x86-64");
    auto pins = HookPins::open(pin_root);
    if (!pins)
        return fail(pins.error());
    Result<LoadedHooks> loaded;
    if constexpr (is_x86) // Elsewhere, it isn't built.
        loaded = load_hooks(*pins);
    if (!loaded)
        return fail(loaded.error());

    auto state = std::make_unique<State>(State{std::move(*pins), std::move(*loaded)});
    state->ring.reset(ring_buffer__new(bpf_map__fd(state->loaded.skeleton->maps.kw_events),
                                       collect_event, &state->batch, nullptr));
    if (!state->ring)
        return fail_errno("can't map the hooks' events");
    if (auto published = state->pins.publish_links(*state->loaded.skeleton->skeleton, "links",
                                                   state->loaded.probes);
        !published)
        return fail(published.error());
    return std::unique_ptr<Hooks>(new Hooks(std::move(state)));
}

const std::vector<std::string> &Hooks::failures() const
{
    return state_->loaded.failures;
}

Result<> Hooks::apply(const std::vector<HookPolicy> &policies, const std::string &monitor)
{
    auto rules = owner_of(monitor).and_then(
        [&](uid_t owner) { return compile_hook_rules(policies, monitor, owner); });
    if (!rules)
        return fail(rules.error());

    auto count = static_cast<std::uint32_t>(rules->keys.size());
    const Fd set(bpf_map_create(BPF_MAP_TYPE_HASH, "kw_rule_set", sizeof(kw_rule_key),
                                sizeof(kw_hook_rule), count, nullptr));
    if (!set || bpf_map_update_batch(set.get(), rules->keys.data(), rules->values.data(), &count,
                                     nullptr) != 0)
        return fail_errno("can't give the kernel {} rules", rules->keys.size());

    if (auto applied = state_->privileges->apply(state_->pins, policies); !applied)
        return applied;
    const int descriptor = set.get();
    if (bpf_map_update_elem(bpf_map__fd(state_->loaded.skeleton->maps.kw_rules), &only_slot,
                            &descriptor, BPF_ANY) != 0)
        return fail_errno("can't put the new rules in force");
    return {};
}

Result<> Hooks::apply(const std::vector<const HookContainer *> &containers,
                      const std::string &monitor)
{
    const auto rules = owner_of(monitor).and_then(
        [&](uid_t owner) { return compile_container_rules(containers, owner); });
    if (!rules)
        return fail(rules.error());
    EditedMap::Entries entries;
    for (size_t i = 0; i < rules->keys.size(); i++)
        entries[EditedMap::bytes_of(rules->keys[i])] = EditedMap::bytes_of(rules->values[i]);
    EditedMap::Entries cgroups;
    for (const HookContainer *container : containers)
        cgroups[EditedMap::bytes_of(container->cgroup)] = EditedMap::bytes_of(true);

    const auto &maps = state_->loaded.skeleton->maps;
    return state_->privileges->apply(containers)
        .and_then(
            [&] { return state_->inner_rules.become(bpf_map__fd(maps.kw_inner_rules), entries); })
        .and_then(
            [&] { return state_->containers.become(bpf_map__fd(maps.kw_containers), cgroups); });
}

Result<std::vector<std::string>> Hooks::drop_other_versions() const
{
    return state_->pins.remove_other_versions();
}

Result<std::vector<HookedProcess>> Hooks::processes() const
{
    const Fd iterator(bpf_iter_create(bpf_link__fd(state_->loaded.skeleton->links.kw_list)));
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
        if (process.enrolment)
            add_open_guards(*process.enrolment, state_->loaded.open_guards);
    }
    return result;
}

std::optional<kw_enrolment> Hooks::enrolment_of(pid_t pid) const
{
    const Fd process(static_cast<int>(::syscall(SYS_pidfd_open, pid, 0)));
    const int key = process.get();
    const auto &maps = state_->loaded.skeleton->maps;
    pollfd ended = {key, POLLIN, 0};
    kw_task task = {};
    kw_enrolment enrolment = {};
    if (!process || ::poll(&ended, 1, 0) != 0 ||
        bpf_map_lookup_elem(bpf_map__fd(maps.kw_tasks), &key, &task) != 0 ||
        task.now.stage != KW_STAGE_ENROLLED ||
        bpf_map_lookup_elem(bpf_map__fd(maps.kw_enrolments), &key, &enrolment) != 0)
        return std::nullopt;
    enrolment.header.grant_id = task.now.grant_id;
    add_open_guards(enrolment, state_->loaded.open_guards);
    return enrolment;
}

std::vector<KeyRead> Hooks::key_reads() const
{
    std::vector<KeyRead> reads = state_->privileges->key_reads();
    for (KeyRead &read : reads)
        read.unix_nanos = unix_nanos_at(read.boot_nanos);
    return reads;
}

const std::vector<std::string> &Hooks::warnings() const
{
    return state_->privileges->warnings();
}

int Hooks::event_fd() const
{
    return bpf_map__fd(state_->loaded.skeleton->maps.kw_events);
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
    bpf_map_lookup_elem(bpf_map__fd(state_->loaded.skeleton->maps.kw_lost), &only_slot, &lost);
    return lost;
}

} // namespace keywall
