/* SPDX-License-Identifier: Apache-2.0 */
/* The functions of a loaded arm64 file, from its unwind tables. Trusts none of their bytes. */
#ifndef KEYWALL_RETURNS_UNWIND_H
#define KEYWALL_RETURNS_UNWIND_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct kw_a64_bytes {
    const uint8_t *start;
    const uint8_t *end;
};

struct kw_a64_tables {
    struct kw_a64_bytes segment; /* Holds .eh_frame_hdr and .eh_frame. */
    const uint8_t *index;        /* .eh_frame_hdr */
    const uint8_t *entries;
    size_t count;
    /* Neighbouring functions nearly always share their common entry. */
    const uint8_t *common;
    unsigned address_size;
};

struct kw_a64_function {
    uintptr_t start;
    size_t size;
    struct kw_a64_bytes rules; /* Its call frame instructions. */
};

/* These two fail on tables that are damaged, or of a form that no linker writes. */
bool kw_a64_open_tables(struct kw_a64_tables *tables, struct kw_a64_bytes segment,
                        const uint8_t *index);
bool kw_a64_function_at(struct kw_a64_tables *tables, size_t number,
                        struct kw_a64_function *function);

/* Whether it tells unwinders that its return address is signed. */
bool kw_a64_declares_signing(const struct kw_a64_function *function);

#endif
