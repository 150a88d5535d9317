/* SPDX-License-Identifier: Apache-2.0 */
/*
 * System calls without libc. Each returns the kernel's result: a negative errno on failure.
 * The monitor takes types and constants from libc's headers, and no code.
 */
#ifndef KEYWALL_MONITOR_BASE_SYS_H
#define KEYWALL_MONITOR_BASE_SYS_H

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#define KW_PAGE 4096UL
#define KW_COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* Memory that any code in the process can write. Nothing kept there is trusted. */
#define KW_PLAIN __attribute__((section(".kw_plain")))

/* For memory that other code may be changing: the compiler must not load it a second time. */
#define KW_ONCE(value) (*(const volatile __typeof__(value) *)&(value))
/* After a copy from such memory: keeps the compiler from reading the original in its place. */
#define KW_COPIED() __asm__ volatile("" : : : "memory")

struct kw_range {
    uintptr_t start;
    size_t size;
};

static inline long kw_syscall6(long number, long a, long b, long c, long d, long e, long f)
{
#if defined(__aarch64__)
    register long x0 __asm__("x0") = a;
    register long x1 __asm__("x1") = b;
    register long x2 __asm__("x2") = c;
    register long x3 __asm__("x3") = d;
    register long x4 __asm__("x4") = e;
    register long x5 __asm__("x5") = f;
    register long x8 __asm__("x8") = number;
    __asm__ volatile("svc 0"
                     : "+r"(x0)
                     : "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5), "r"(x8)
                     : "memory");
    return x0;
#else
    register long r10 __asm__("r10") = d;
    register long r8 __asm__("r8") = e;
    register long r9 __asm__("r9") = f;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
#endif
}

#define KW_SYSCALL_PADDED(number, a, b, c, d, e, f, ...)                                           \
    kw_syscall6(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))
#define kw_syscall(...) KW_SYSCALL_PADDED(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)

static inline bool kw_failed(long result)
{
    return (unsigned long)result > -4096UL;
}

static inline uintptr_t kw_page_down(uintptr_t address)
{
    return address & ~(KW_PAGE - 1);
}

static inline uintptr_t kw_page_up(uintptr_t address)
{
    return kw_page_down(address + KW_PAGE - 1);
}

static inline size_t kw_min(size_t a, size_t b)
{
    return a < b ? a : b;
}

static inline size_t kw_max(size_t a, size_t b)
{
    return a > b ? a : b;
}

static inline struct kw_range kw_between(uintptr_t start, uintptr_t end)
{
    return (struct kw_range){start, end > start ? end - start : 0};
}

static inline uintptr_t kw_end(struct kw_range range)
{
    return range.start + range.size;
}

static inline bool kw_contains(struct kw_range range, uintptr_t address)
{
    return address - range.start < range.size;
}

static inline bool kw_overlaps(struct kw_range a, struct kw_range b)
{
    return a.size && b.size && (kw_contains(a, b.start) || kw_contains(b, a.start));
}

#define kw_each(type, item, range)                                                                 \
    for (__typeof__(type) *item = (type *)(range).start; (uintptr_t)((item) + 1) <= kw_end(range); \
         (item)++)

static inline long kw_mprotect(struct kw_range range, int protection)
{
    return kw_syscall(SYS_mprotect, range.start, range.size, protection);
}

#define KW_RESERVED (MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE)

static inline long kw_map_anonymous(size_t size, int protection)
{
    return kw_syscall(SYS_mmap, 0, size, protection, KW_RESERVED, -1);
}

/* Fails with EEXIST if anything is there. */
static inline long kw_map_at(struct kw_range range, int protection)
{
    return kw_syscall(SYS_mmap, range.start, range.size, protection,
                      KW_RESERVED | MAP_FIXED_NOREPLACE, -1);
}

static inline long kw_unmap(struct kw_range range)
{
    return range.size ? kw_syscall(SYS_munmap, range.start, range.size) : 0;
}

/*
 * Whether the caller can read the page: the kernel fetches the mask before it rejects "how". If a
 * filter fails the call, the answer is yes, so that no check is skipped.
 */
static inline bool kw_readable(uintptr_t address)
{
    uintptr_t page = kw_page_down(address);
    return page && kw_syscall(SYS_rt_sigprocmask, -1, page, 0, sizeof(uint64_t)) != -EFAULT;
}

#endif
