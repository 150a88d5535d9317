/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/tls/tls.h"

#include "sdk/abi/link.h"
#include "sdk/abi/tls.h"
#include "sdk/include/keywall.h"
#include "sdk/monitor/base/format.h"
#include "sdk/monitor/code/symbols.h"
#include "sdk/monitor/process/grant.h"
#include "sdk/monitor/report.h"

#include <dlfcn.h>
#include <link.h>

#define LIBC KW_LIBC_SONAME
#define LIBCRYPTO KW_TLS_LIBCRYPTO
#define LIBSSL KW_TLS_LIBSSL

typedef long any_function(long, long, long, long, long, long, long);

static KW_PLAIN struct kw_tls_link provider_link;
static KW_PLAIN bool loading;

static struct {
    __typeof__(dlmopen) *open;
    __typeof__(dlsym) *find;
    __typeof__(dlerror) *error;
} loader;

static const struct kw_grant_domain *tls_rule(void)
{
    kw_each_domain (domain) {
        if (domain->rule->kind == KW_KIND_TLS_KEYS)
            return domain->rule;
    }
    return NULL;
}

static void load_provider(void)
{
    const struct kw_grant_domain *rule = tls_rule();
    if (!rule || __atomic_exchange_n(&loading, true, __ATOMIC_ACQ_REL))
        return;
    char path[KW_PAGE];
    const char *library = kw_strings_first(rule->libraries);
    size_t directory = kw_min((size_t)(kw_basename(library) - library), sizeof(path) - 1);
    memcpy(path, library, directory);
    kw_copy_text(path + directory, sizeof(path) - directory, KW_TLS_PROVIDER_FILE);

    if (!loader.open || !loader.find || !loader.error)
        kw_refuse("can't load the TLS provider without glibc 2.34 or later");
    void *provider = loader.open(LM_ID_BASE, path, RTLD_NOW | RTLD_NODELETE);
    kw_tls_attach_function *attach = provider ? loader.find(provider, KW_TLS_ATTACH) : NULL;
    if (!attach)
        kw_refuse("can't load the TLS provider for domain \"%s\": %s", rule->name, loader.error());
    provider_link.version = KW_TLS_VERSION;
    provider_link.rule = kw_tls_rule_of(kw_fixed.grant, rule);
    provider_link.enter = (long (*)(long, void *))kw_domain_entry(rule->name, KW_TLS_ENTRY);
    if (!provider_link.enter || kw_link_hold(NULL) != KW_OK)
        kw_refuse("can't start domain \"%s\" from %s", rule->name, library);
    if (!attach(&provider_link))
        kw_refuse("can't use %s: it is of another release", path);
}

/* ld.so calls this after every constructor, and before main. */
__attribute__((visibility("default"))) void la_preinit(uintptr_t *cookie)
{
    (void)cookie;
    load_provider();
}

/* A constructor that uses OpenSSL needs the provider early. One that opens a file doesn't. */
static any_function *target(enum kw_tls_detour number)
{
    if (number >= KW_DETOUR_OSSL_DECODER_CTX_new_for_pkey && !loading)
        load_provider();
    uintptr_t detour = provider_link.detours[number];
    return (any_function *)(detour ? detour : provider_link.originals[number]);
}

/* None of the functions takes more than seven arguments, or any but integers. */
#define DEFINE(library, name)                                                                      \
    static long detour_##name(long a, long b, long c, long d, long e, long f, long g)              \
    {                                                                                              \
        return target(KW_DETOUR_##name)(a, b, c, d, e, f, g);                                      \
    }
KW_TLS_EACH_DETOUR(DEFINE)

#define LIST(library, name) {library, #name, detour_##name},
static const struct {
    const char *library;
    const char *name;
    any_function *function;
} detours[] = {KW_TLS_EACH_DETOUR(LIST)};

long kw_tls_notice(const struct kw_image *image)
{
    const char *soname = kw_image_soname(image);
    if (!tls_rule() ||
        !(kw_same(soname, LIBC) || kw_same(soname, LIBCRYPTO) || kw_same(soname, LIBSSL)))
        return 0;
    if (kw_same(soname, LIBC)) {
        loader.open = (__typeof__(loader.open))kw_image_find(image, "dlmopen");
        loader.find = (__typeof__(loader.find))kw_image_find(image, "dlsym");
        loader.error = (__typeof__(loader.error))kw_image_find(image, "dlerror");
    }
    long result = kw_symbols_open(image);
    if (kw_failed(result))
        return result;
    for (size_t i = 0; i < KW_COUNT(detours); i++) {
        if (!kw_same(soname, detours[i].library))
            continue;
        provider_link.originals[i] = kw_image_find(image, detours[i].name);
        for (Elf64_Sym *symbol = NULL; (symbol = kw_image_next(image, detours[i].name, symbol));)
            symbol->st_value = (uintptr_t)detours[i].function - image->base;
    }
    return kw_symbols_close(image);
}
