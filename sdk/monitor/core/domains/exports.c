/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/core/domains/exports.h"

#include "sdk/abi/link.h"
#include "sdk/include/keywall.h"
#include "sdk/monitor/base/string.h"
#include "sdk/monitor/inside/strict/exports.h"

#define API(name) KW_EXPORT(#name, name)

/* For libkeywall and protected libraries alike. */
static const struct kw_export api[] = {
    API(kw_domain_entry), API(kw_domain_state), API(kw_alloc),        API(kw_free),
    API(kw_state),        API(kw_check_buffer), API(kw_copy_in),      API(kw_copy_out),
    API(kw_handle_open),  API(kw_handle_get),   API(kw_handle_put),   API(kw_handle_close),
    API(kw_call_out),     API(kw_shared_begin), API(kw_shared_save),  API(kw_shared_commit),
    API(kw_link_find),    API(kw_link_hold),    API(kw_link_release), API(kw_link_self),
    {NULL, NULL},
};

uintptr_t kw_find_import(const char *name)
{
    static const struct kw_export *const tables[] = {api,
                                                     kw_memory_exports,
                                                     kw_string_exports,
                                                     kw_thread_exports,
                                                     kw_system_exports,
                                                     kw_mapping_exports,
                                                     kw_conversion_exports};
    for (size_t i = 0; i < KW_COUNT(tables); i++) {
        for (const struct kw_export *offer = tables[i]; offer->name; offer++) {
            if (kw_same(offer->name, name))
                return (uintptr_t)offer->function;
        }
    }
    return 0;
}

void kw_strict_notice(struct kw_rebinder *rebinder)
{
    if (!kw_image_find(rebinder->image, "kw_link_find"))
        return;
    for (const struct kw_export *offer = api; offer->name; offer++)
        kw_rebind_name(rebinder, offer->name, (uintptr_t)offer->function);
}
