/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/outside/tls.h"

#include "sdk/abi/link.h"
#include "sdk/include/keywall.h"
#include "sdk/monitor/base/grant.h"
#include "sdk/monitor/base/image.h"
#include "sdk/monitor/base/messages.h"
#include "sdk/monitor/base/string.h"
#include "sdk/monitor/lookup/libc.h"
#include "sdk/monitor/lookup/strict.h"

#include <link.h>

#define LIBC KW_LIBC_SONAME
#define LIBCRYPTO KW_TLS_LIBCRYPTO
#define LIBSSL KW_TLS_LIBSSL

typedef long any_function(long, long, long, long, long, long, long);

KW_PLAIN struct kw_tls_link kw_provider_link;
static KW_PLAIN bool loading;

void kw_tls_load_provider(void)
{
    const struct kw_grant_domain *rule = kw_tls_domain_rule();
    if (!rule || __atomic_exchange_n(&loading, true, __ATOMIC_ACQ_REL))
        return;
    char path[KW_PAGE];
    const char *library = kw_strings_first(rule->libraries);
    size_t directory = kw_min((size_t)(kw_basename(library) - library), sizeof(path) - 1);
    memcpy(path, library, directory);
    kw_copy_text(path + directory, sizeof(path) - directory, KW_TLS_PROVIDER_FILE);

    if (!kw_libc.dlmopen || !kw_libc.dlsym || !kw_libc.dlerror)
        kw_refuse("can't load the TLS provider without glibc 2.34 or later");
    void *provider = kw_libc.dlmopen(LM_ID_BASE, path, RTLD_NOW | RTLD_NODELETE);
    kw_tls_attach_function *attach = provider ? kw_libc.dlsym(provider, KW_TLS_ATTACH) : NULL;
    if (!attach)
        kw_refuse("can't load the TLS provider for domain \"%s\": %s", rule->name,
                  kw_libc.dlerror());
    kw_provider_link.version = KW_TLS_VERSION;
    kw_provider_link.rule = kw_tls_rule_of(kw_fixed.grant, rule);
    kw_provider_link.enter = (long (*)(long, void *))kw_domain_entry(rule->name, KW_TLS_ENTRY);
    if (!kw_provider_link.enter || kw_link_hold(NULL) != KW_OK)
        kw_refuse("can't start domain \"%s\" from %s", rule->name, library);
    if (!attach(&kw_provider_link))
        kw_refuse("can't use %s: it is of another release", path);
}

/* A constructor that uses OpenSSL needs the provider early. One that opens a file doesn't. */
static any_function *target(enum kw_tls_detour number)
{
    if (number >= KW_DETOUR_OSSL_DECODER_CTX_new_for_pkey && !loading)
        kw_tls_load_provider();
    uintptr_t detour = kw_provider_link.detours[number];
    return (any_function *)(detour ? detour : kw_provider_link.originals[number]);
}

/* None of the functions takes more than seven arguments, or any but integers. */
#define DEFINE(library, name)                                                                      \
    static long detour_##name(long a, long b, long c, long d, long e, long f, long g)              \
    {                                                                                              \
        return target(KW_DETOUR_##name)(a, b, c, d, e, f, g);                                      \
    }
KW_TLS_EACH_DETOUR(DEFINE)

#define LIST(library, name) {library, #name, (void (*)(void))detour_##name},
const struct kw_tls_stand_in kw_tls_stand_ins[] = {KW_TLS_EACH_DETOUR(LIST){NULL, NULL, NULL}};
