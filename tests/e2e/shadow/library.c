/* SPDX-License-Identifier: Apache-2.0 */
/* A library with four functions, to load late and to put in a domain. */
#include <stdint.h>

/* NOLINTNEXTLINE(misc-no-recursion) */
__attribute__((noipa)) static long descend(long depth, long (*bottom)(long))
{
    volatile long frame[32] = {depth};
    return depth ? descend(depth - 1, bottom) + frame[0] : bottom ? bottom(0) : 0;
}

long shadowed_sum(long depth, long (*bottom)(long))
{
    return descend(depth, bottom);
}

/* Changes its own return address. */
long shadowed_divert(uintptr_t target)
{
    ((volatile uintptr_t *)__builtin_dwarf_cfa())[-1] = target;
    return descend(1, 0) + 1;
}

/* Where its return address lies. With two calls, it keeps the copy in the shadow of that. */
uintptr_t shadowed_slot(void)
{
    volatile long sum = descend(1, 0) + descend(0, 0);
    return (uintptr_t)__builtin_dwarf_cfa() - sizeof(uintptr_t) + (uintptr_t)sum - 1;
}
