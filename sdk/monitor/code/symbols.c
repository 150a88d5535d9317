/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/code/symbols.h"

#include "sdk/monitor/code/seal.h"

static struct kw_range pages_of(const struct kw_image *image)
{
    return kw_between(kw_page_down(image->symbols.start), kw_page_up(kw_end(image->symbols)));
}

long kw_symbols_open(const struct kw_image *image)
{
    return kw_mprotect(pages_of(image), PROT_READ | PROT_WRITE);
}

long kw_symbols_close(const struct kw_image *image)
{
    struct kw_range pages = pages_of(image);
    if (image->symbols_flags & PF_W)
        return 0;
    /* Older linkers put the symbols in the executable segment. */
    if (image->symbols_flags & PF_X)
        return kw_place_code(pages, (const void *)pages.start);
    return kw_mprotect(pages, PROT_READ);
}
