/* SPDX-License-Identifier: Apache-2.0 */
/* Keeps the program's blocks away from the runtime's allocator. */
#include "sdk/runtime/program.h"

/* NOLINTBEGIN(bugprone-reserved-identifier): glibc's names. */
void __libc_free(void *block);
void *__libc_realloc(void *block, size_t size);
/* NOLINTEND(bugprone-reserved-identifier) */

void free(void *block)
{
    if (kw_is_programs(block))
        kw_program.serve(KW_SERVICE_RESIZE, (long)block, 0, 0, 0);
    else
        __libc_free(block);
}

void *realloc(void *block, size_t size)
{
    if (kw_is_programs(block))
        return (void *)kw_program.serve(KW_SERVICE_RESIZE, (long)block, (long)size, 0, 0);
    return __libc_realloc(block, size);
}
