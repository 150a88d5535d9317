/* SPDX-License-Identifier: Apache-2.0 */
/*
 * A handle is a generation, shifted by 32, and a record's number. No step takes a lock, so signal
 * handlers and forks need no care.
 */
#include "sdk/include/keywall.h"
#include "sdk/monitor/base/domain.h"
#include "sdk/monitor/base/strict_state.h"
#include "sdk/monitor/inside/strict/api.h"
#include "sdk/monitor/report/report.h"

#define FIRST_CHUNK 64U
#define MAX_HANDLES (FIRST_CHUNK * ((1U << KW_HANDLE_CHUNKS) - 1))
/* A record's word: its generation, shifted by 32, then OPEN and the count of its users. */
#define OPEN (1UL << 31)
#define USERS (OPEN - 1)
#define GENERATION (1UL << 32)

struct kw_handle_record {
    uint64_t word;
    void *object;
    void (*destroy)(void *);
    unsigned type;
    uint32_t next_free; /* Its number plus one. */
};

static struct kw_strict_control *own_control(void)
{
    return &kw_self()->control->strict;
}

static unsigned chunk_of(uint32_t number)
{
    return 31 - (unsigned)__builtin_clz(number / FIRST_CHUNK + 1);
}

static struct kw_handle_record *record_at(struct kw_strict_control *control, uint32_t number)
{
    if (number >= MAX_HANDLES)
        return NULL;
    unsigned chunk = chunk_of(number);
    struct kw_handle_record *records = __atomic_load_n(&control->handles[chunk], __ATOMIC_ACQUIRE);
    return records ? &records[number - FIRST_CHUNK * ((1U << chunk) - 1)] : NULL;
}

static uint64_t with_first(uint64_t list, uint32_t first)
{
    return ((list & -GENERATION) + GENERATION) | first;
}

static bool reuse_record(struct kw_strict_control *control, uint32_t *number)
{
    for (uint64_t list;
         (uint32_t)(list = __atomic_load_n(&control->free_handles, __ATOMIC_ACQUIRE));) {
        *number = (uint32_t)list - 1;
        uint32_t next = __atomic_load_n(&record_at(control, *number)->next_free, __ATOMIC_RELAXED);
        if (__sync_bool_compare_and_swap(&control->free_handles, list, with_first(list, next)))
            return true;
    }
    return false;
}

static bool make_record(struct kw_strict_control *control, uint32_t *number)
{
    do {
        *number = __atomic_load_n(&control->handles_made, __ATOMIC_RELAXED);
        if (*number >= MAX_HANDLES)
            return false;
        if (record_at(control, *number))
            continue;
        unsigned chunk = chunk_of(*number);
        void *records = kw_alloc(sizeof(struct kw_handle_record) * FIRST_CHUNK << chunk);
        if (!records)
            return false;
        if (!__sync_bool_compare_and_swap(&control->handles[chunk], NULL, records))
            kw_free(records);
    } while (!__sync_bool_compare_and_swap(&control->handles_made, *number, *number + 1));
    return true;
}

kw_handle kw_handle_open(void *object, unsigned type, void (*destroy)(void *))
{
    struct kw_strict_control *control = own_control();
    uint32_t number;
    if (!reuse_record(control, &number) && !make_record(control, &number))
        return 0;
    struct kw_handle_record *record = record_at(control, number);
    uint64_t generation = (record->word & -GENERATION) + GENERATION;
    record->object = object;
    record->destroy = destroy;
    record->type = type;
    __atomic_store_n(&record->word, generation | OPEN, __ATOMIC_RELEASE);
    return generation | number;
}

static void retire(struct kw_strict_control *control, struct kw_handle_record *record,
                   kw_handle handle)
{
    if (record->destroy)
        record->destroy(record->object);
    /* A record whose generations are used up is never opened again. */
    if (handle >> 32 == UINT32_MAX)
        return;
    uint64_t list;
    do {
        list = __atomic_load_n(&control->free_handles, __ATOMIC_RELAXED);
        __atomic_store_n(&record->next_free, (uint32_t)list, __ATOMIC_RELAXED);
    } while (!__sync_bool_compare_and_swap(&control->free_handles, list,
                                           with_first(list, (uint32_t)handle + 1)));
}

/* Adds a user, and clears "closing" in the same step. */
static struct kw_handle_record *use(kw_handle handle, unsigned type, uint64_t closing)
{
    struct kw_handle_record *record = record_at(own_control(), (uint32_t)handle);
    for (uint64_t word; record;) {
        word = __atomic_load_n(&record->word, __ATOMIC_ACQUIRE);
        if ((word & ~USERS) != ((handle & -GENERATION) | OPEN) || (word & USERS) == USERS ||
            record->type != type)
            return NULL;
        if (__sync_bool_compare_and_swap(&record->word, word, (word + 1) & ~closing))
            break;
    }
    return record;
}

void *kw_handle_get(kw_handle handle, unsigned type)
{
    const struct kw_handle_record *record = use(handle, type, 0);
    return record ? record->object : NULL;
}

void kw_handle_put(kw_handle handle)
{
    struct kw_strict_control *control = own_control();
    struct kw_handle_record *record = record_at(control, (uint32_t)handle);
    uint64_t word = record ? __atomic_fetch_sub(&record->word, 1, __ATOMIC_ACQ_REL) : 0;
    if (!(word & USERS) || (word ^ handle) >> 32)
        kw_crash("code in domain \"%s\" put a handle that it had not got", kw_self()->rule->name);
    if ((word & (OPEN | USERS)) == 1)
        retire(control, record, handle);
}

int kw_handle_close(kw_handle handle, unsigned type)
{
    if (!use(handle, type, OPEN))
        return KW_ERROR_HANDLE;
    kw_handle_put(handle);
    return KW_OK;
}
