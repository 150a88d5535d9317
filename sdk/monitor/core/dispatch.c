/* SPDX-License-Identifier: Apache-2.0 */
/* Every request to the monitor comes through here, and this table says when each is permitted. */
#include "sdk/monitor/base/state.h"
#include "sdk/monitor/core/operations.h"
#include "sdk/monitor/gates/handlers.h"
#include "sdk/monitor/gates/operations.h"
#include "sdk/monitor/memory/workspace.h"

enum phase { STARTING = 1 << 0, RUNNING = 1 << 1, FORKING = 1 << 2 };

#define KIND(name) (1U << KW_KIND_##name)
#define ANY_KIND (KIND(PROTECT) | KIND(CONFINE) | KIND(TLS_KEYS) | KIND(SDK))

struct operation {
    long (*serve)(const union kw_request *request);
    unsigned phases;
    enum phase next;     /* The phase afterwards, if it changes. */
    unsigned kinds;      /* Of the domain that the request names, if it names one. */
    bool (*needs)(void); /* What must be true of the process, if anything. */
};

/* On mprotect a domain maps its own pages, by calls that any malloc makes. */
static bool has_thread_rights(void)
{
    return kw_fixed.back_end.thread_rights;
}

/* Otherwise the program installs its filters itself. */
static bool is_guarded_by_hooks(void)
{
    return kw_fixed.hooks && kw_fixed.back_end.guarded;
}

static bool confines(void)
{
    return kw_fixed.common_pkey;
}

#define ADAPTER(name)                                                                              \
    static long serve_##name(const union kw_request *request)                                      \
    {                                                                                              \
        return kw_serve_##name(&request->name);                                                    \
    }
KW_OPERATIONS(ADAPTER)

#define PERMIT(name, ...) [KW_OPERATION_##name] = {.serve = serve_##name, .phases = __VA_ARGS__}

static const struct operation operations[KW_OPERATION_COUNT] = {
    PERMIT(start, STARTING, .next = RUNNING),
    PERMIT(map_code, RUNNING),
    PERMIT(protect_code, RUNNING),
    PERMIT(object_opened, RUNNING),
    PERMIT(object_relocated, RUNNING),
    PERMIT(object_closed, RUNNING),
    PERMIT(add_slot, RUNNING, .kinds = ANY_KIND, .needs = has_thread_rights),
    PERMIT(gate_for, RUNNING, .kinds = KIND(PROTECT)),
    PERMIT(add_callback, RUNNING, .kinds = KIND(PROTECT) | KIND(CONFINE)),
    PERMIT(runtime_map, RUNNING, .kinds = KIND(CONFINE)),
    PERMIT(runtime_unmap, RUNNING, .kinds = KIND(CONFINE)),
    PERMIT(runtime_break, RUNNING, .kinds = KIND(CONFINE)),
    PERMIT(runtime_protect, RUNNING, .kinds = KIND(CONFINE)),
    PERMIT(runtime_restore, RUNNING, .kinds = KIND(CONFINE)),
    PERMIT(bind_facade, RUNNING, .needs = confines),
    PERMIT(unkey_loan, RUNNING, .needs = confines),
    PERMIT(start_thread, RUNNING, .needs = kw_allows_threads),
    PERMIT(spawn, RUNNING),
    PERMIT(before_filter, RUNNING, .needs = has_thread_rights),
    PERMIT(install_filter, RUNNING, .needs = is_guarded_by_hooks),
    PERMIT(before_fork, RUNNING, .next = FORKING),
    PERMIT(after_fork, RUNNING | FORKING, .next = RUNNING),
};

static enum phase phase = STARTING;

static bool is_permitted(const struct operation *operation, const union kw_request *request)
{
    size_t domain = (size_t)request->words[0];
    if (!(operation->phases & phase) || (operation->needs && !operation->needs()))
        return false;
    return !operation->kinds || (domain < kw_fixed.domain_count &&
                                 (operation->kinds >> kw_fixed.domains[domain].rule->kind & 1));
}

long kw_dispatch(long operation, long a, long b, long c, long d, long e)
{
    const union kw_request request = {.words = {a, b, c, d, e}};
    /* Honest callers have blocked signals, and restore their mask. No handler may run between. */
    uint64_t all = ~0UL;
    if (kw_fixed.back_end.guarded &&
        kw_failed(kw_syscall(SYS_rt_sigprocmask, SIG_SETMASK, &all, 0, sizeof(all))))
        return -EPERM;
    if ((size_t)operation >= KW_COUNT(operations) ||
        !is_permitted(&operations[operation], &request))
        return -EINVAL;
    long result = operations[operation].serve(&request);
    if (operations[operation].next)
        phase = operations[operation].next;
    kw_workspace_reset();
    return result;
}
