/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/lookup/libraries.h"

#include "sdk/monitor/base/grant.h"
#include "sdk/monitor/base/string.h"
#include "sdk/monitor/lookup/stubs.h"

struct kw_library kw_libraries[KW_MAX_LIBRARIES];
size_t kw_library_count;
uintptr_t kw_chore_gates[KW_MAX_DOMAINS];
bool kw_public_entries[KW_MAX_DOMAINS][KW_MAX_ENTRIES];
bool kw_has_public[KW_MAX_DOMAINS];

const char *kw_entry_name(const struct kw_domain *domain, size_t entry, char out[KW_PAGE])
{
    kw_each_library (library) {
        const struct kw_image *image = &library->object->image;
        kw_each_symbol (symbol, image) {
            if (image->base + symbol.entry.st_value == kw_stub(domain, entry))
                return kw_image_text(image, symbol.entry.st_name, out);
        }
    }
    return NULL;
}

bool kw_is_handed_out(const struct kw_domain *domain, size_t entry)
{
    kw_each_library (library) {
        const uintptr_t *gate = library->domain == domain ? library->pointer_gates : NULL;
        for (; gate && *gate; gate++) {
            if (*gate == kw_stub(domain, entry))
                return true;
        }
    }
    return false;
}

uintptr_t kw_gate_behind(uintptr_t pointer)
{
    kw_each_library (library) {
        struct kw_range stubs =
            kw_between(library->pointer_stubs.start, (uintptr_t)library->pointer_gates);
        if (kw_contains(stubs, pointer))
            return library->pointer_gates[(pointer - stubs.start) / KW_POINTER_STUB_SIZE];
    }
    return pointer;
}

const char *kw_protected_library_name(const struct kw_domain *domain)
{
    struct kw_strings names = domain->rule->libraries;
    return names.count ? kw_basename(kw_strings_first(names)) : "program";
}
