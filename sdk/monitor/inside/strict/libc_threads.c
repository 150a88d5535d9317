/* SPDX-License-Identifier: Apache-2.0 */
/*
 * A protected library's locks. Each uses the first word of glibc's type, so the static initialisers
 * work. A "thread" here is a stack slot: its identity, its keys' values and its thread-local
 * variables hold for one call, and the next call on that slot finds them, whichever thread makes
 * it.
 */
#include "sdk/include/keywall.h"
#include "sdk/monitor/base/domain.h"
#include "sdk/monitor/base/lock.h"
#include "sdk/monitor/base/strict_state.h"
#include "sdk/monitor/base/string.h"
#include "sdk/monitor/inside/strict/api.h"
#include "sdk/monitor/inside/strict/exports.h"
#include "sdk/monitor/lookup/strict.h"
#include "sdk/monitor/memory/heap.h"
#include "sdk/monitor/report/report.h"

#include <linux/futex.h>

#define MAX_KEYS 64
/* A read-write lock's word counts its readers below these. */
#define WRITER (1U << 31)
#define WAITERS (1U << 30)

enum { NOT_RUN, RUNNING, HAS_RUN };

static void wait_while(uint32_t *word, uint32_t value)
{
    kw_syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, value);
}

static void wake_all(uint32_t *word)
{
    kw_syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, INT32_MAX);
}

static int initialise(uint32_t *word, const void *attributes)
{
    *word = 0;
    return attributes ? ENOTSUP : 0;
}

static int destroy(const uint32_t *word)
{
    return *word ? EBUSY : 0;
}

static int own_pthread_mutex_lock(struct kw_lock *lock)
{
    kw_acquire(lock);
    return 0;
}

static int own_pthread_mutex_trylock(struct kw_lock *lock)
{
    return __sync_bool_compare_and_swap(&lock->state, 0, 1) ? 0 : EBUSY;
}

static int own_pthread_mutex_unlock(struct kw_lock *lock)
{
    kw_release(lock);
    return 0;
}

/* A condition's word counts its signals. Each wakes every waiter, as POSIX allows. */
static int own_pthread_cond_wait(uint32_t *signals, struct kw_lock *lock)
{
    uint32_t seen = __atomic_load_n(signals, __ATOMIC_RELAXED);
    kw_release(lock);
    wait_while(signals, seen);
    kw_acquire(lock);
    return 0;
}

static int own_pthread_cond_broadcast(uint32_t *signals)
{
    __atomic_add_fetch(signals, 1, __ATOMIC_RELEASE);
    wake_all(signals);
    return 0;
}

static int own_pthread_cond_destroy(void)
{
    return 0;
}

static int take(uint32_t *word, uint32_t obstacles, uint32_t share)
{
    for (;;) {
        uint32_t seen = __atomic_load_n(word, __ATOMIC_RELAXED);
        if (!(seen & obstacles) && __sync_bool_compare_and_swap(word, seen, seen + share))
            return 0;
        if ((seen & obstacles) && __sync_bool_compare_and_swap(word, seen, seen | WAITERS))
            wait_while(word, seen | WAITERS);
    }
}

static int own_pthread_rwlock_rdlock(uint32_t *word)
{
    return take(word, WRITER, 1);
}

static int own_pthread_rwlock_wrlock(uint32_t *word)
{
    return take(word, ~WAITERS, WRITER);
}

static int try_to_take(uint32_t *word, uint32_t obstacles, uint32_t share)
{
    for (uint32_t seen; !((seen = __atomic_load_n(word, __ATOMIC_RELAXED)) & obstacles);) {
        if (__sync_bool_compare_and_swap(word, seen, seen + share))
            return 0;
    }
    return EBUSY;
}

static int own_pthread_rwlock_tryrdlock(uint32_t *word)
{
    return try_to_take(word, WRITER, 1);
}

static int own_pthread_rwlock_trywrlock(uint32_t *word)
{
    return try_to_take(word, ~WAITERS, WRITER);
}

static int own_pthread_rwlock_unlock(uint32_t *word)
{
    uint32_t share = __atomic_load_n(word, __ATOMIC_RELAXED) & WRITER ? WRITER : 1;
    if (__atomic_sub_fetch(word, share, __ATOMIC_RELEASE) == WAITERS &&
        __sync_bool_compare_and_swap(word, WAITERS, 0))
        wake_all(word);
    return 0;
}

static int own_pthread_once(uint32_t *once, void (*function)(void))
{
    while (__atomic_load_n(once, __ATOMIC_ACQUIRE) != HAS_RUN) {
        if (!__sync_bool_compare_and_swap(once, NOT_RUN, RUNNING)) {
            wait_while(once, RUNNING);
            continue;
        }
        function();
        __atomic_store_n(once, HAS_RUN, __ATOMIC_RELEASE);
        wake_all(once);
    }
    return 0;
}

static int own_pthread_equal(uintptr_t a, uintptr_t b)
{
    return a == b;
}

/* A slot never ends, so no destructor is ever due. */
static int own_pthread_key_create(unsigned *key)
{
    uint32_t *made = &kw_self()->control->strict.thread_keys;
    do {
        *key = __atomic_load_n(made, __ATOMIC_RELAXED);
        if (*key == MAX_KEYS)
            return EAGAIN;
    } while (!__sync_bool_compare_and_swap(made, *key, *key + 1));
    return 0;
}

static int own_pthread_key_delete(unsigned key)
{
    return key < MAX_KEYS ? 0 : EINVAL;
}

static void *own_pthread_getspecific(unsigned key)
{
    void **values = kw_own_slot()->specifics;
    return values && key < MAX_KEYS ? values[key] : NULL;
}

static int own_pthread_setspecific(unsigned key, void *value)
{
    struct kw_strict_slot *slot = kw_own_slot();
    if (key >= MAX_KEYS)
        return EINVAL;
    if (!slot->specifics)
        slot->specifics = kw_alloc(MAX_KEYS * sizeof(void *));
    if (!slot->specifics)
        return ENOMEM;
    slot->specifics[key] = value;
    return 0;
}

static void *make_locals(const struct kw_domain *domain, const struct kw_private_library *library)
{
    const Elf64_Phdr *tls = &library->tls;
    char *block = kw_heap_allocate_aligned(domain, kw_max(tls->p_align, 1), tls->p_memsz);
    if (block) {
        memcpy(block, (const void *)(library->image.base + tls->p_vaddr), tls->p_filesz);
        memset(block + tls->p_filesz, 0, tls->p_memsz - tls->p_filesz);
    }
    return block;
}

/* As the private loader fills it in. */
struct tls_index {
    uintptr_t base;
    uintptr_t offset;
};

static void *thread_local_address(const struct tls_index *index)
{
    const struct kw_domain *domain = kw_self();
    const struct kw_strict *strict = &kw_stricts[domain->number];
    struct kw_strict_slot *slot = kw_own_slot();
    size_t number = 0;
    while (number + 1 < strict->library_count &&
           strict->libraries[number].image.base != index->base)
        number++;
    if (!slot->locals)
        slot->locals = kw_alloc(KW_MAX_PRIVATE_LIBRARIES * sizeof(void *));
    if (slot->locals && !slot->locals[number])
        slot->locals[number] = make_locals(domain, &strict->libraries[number]);
    if (!slot->locals || !slot->locals[number])
        kw_crash("domain \"%s\" has no room for the thread-local variables of %s; raise max-size",
                 domain->rule->name, strict->libraries[number].path);
    return (char *)slot->locals[number] + index->offset;
}

const struct kw_export kw_thread_exports[] = {
    KW_EXPORT("pthread_mutex_init", initialise),
    KW_EXPORT("pthread_mutex_destroy", destroy),
    KW_OWN(pthread_mutex_lock),
    KW_OWN(pthread_mutex_trylock),
    KW_OWN(pthread_mutex_unlock),
    KW_EXPORT("pthread_cond_init", initialise),
    KW_OWN(pthread_cond_destroy),
    KW_OWN(pthread_cond_wait),
    KW_OWN(pthread_cond_broadcast),
    KW_EXPORT("pthread_cond_signal", own_pthread_cond_broadcast),
    KW_EXPORT("pthread_rwlock_init", initialise),
    KW_EXPORT("pthread_rwlock_destroy", destroy),
    KW_OWN(pthread_rwlock_rdlock),
    KW_OWN(pthread_rwlock_wrlock),
    KW_OWN(pthread_rwlock_tryrdlock),
    KW_OWN(pthread_rwlock_trywrlock),
    KW_OWN(pthread_rwlock_unlock),
    KW_OWN(pthread_once),
    KW_EXPORT("pthread_self", kw_own_slot),
    KW_OWN(pthread_equal),
    KW_OWN(pthread_key_create),
    KW_OWN(pthread_key_delete),
    KW_OWN(pthread_getspecific),
    KW_OWN(pthread_setspecific),
    KW_EXPORT("__tls_get_addr", thread_local_address),
    {NULL, NULL},
};
