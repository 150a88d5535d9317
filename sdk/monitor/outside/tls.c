/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/outside/tls.h"

#include "sdk/abi/link.h"
#include "sdk/include/keywall.h"
#include "sdk/monitor/base/format.h"
#include "sdk/monitor/base/grant.h"
#include "sdk/monitor/base/image.h"
#include "sdk/monitor/base/messages.h"
#include "sdk/monitor/base/string.h"
#include "sdk/monitor/lookup/libc.h"
#include "sdk/monitor/lookup/strict.h"
#include "sdk/monitor/outside/tls_calls.h"

#include <link.h>

#define LOADED (-1L)

KW_PLAIN struct kw_tls_link kw_provider_link;
static KW_PLAIN long loader; /* The thread that is loading the provider, or LOADED. */

void kw_tls_start_up(void)
{
    const struct kw_grant_domain *rule = kw_tls_domain_rule();
    if (!rule)
        return;
    struct kw_tls_link *link = &kw_provider_link;
    link->version = KW_TLS_VERSION;
    link->rule = kw_tls_rule_of(kw_fixed.grant, rule);
    link->is_helper = kw_fixed.helper;
    const char *passphrase = link->rule.passphrase;
    const char *credentials = kw_getenv(kw_environment, KW_ENV_CREDENTIALS);
    size_t length = 0;
    if (passphrase && *passphrase != '/' && credentials) {
        kw_copy_text(link->passphrase, sizeof(link->passphrase) - 1, credentials);
        length = strlen(link->passphrase);
        link->passphrase[length++] = '/';
    }
    if (passphrase && (*passphrase == '/' || credentials))
        kw_copy_text(link->passphrase + length, sizeof(link->passphrase) - length, passphrase);
}

static void start_domain(const struct kw_grant_domain *rule)
{
    if (kw_provider_link.enter)
        return;
    kw_provider_link.enter = kw_tls_call;
    if (!kw_tls_find_entry(rule->name) || kw_link_hold(NULL) != KW_OK ||
        kw_tls_call(KW_TLS_START, NULL) != 0)
        kw_refuse("can't start domain \"%s\" from %s", rule->name,
                  kw_strings_first(rule->libraries));
}

static void load(const struct kw_grant_domain *rule)
{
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
    start_domain(rule);
    if (!attach(&kw_provider_link))
        kw_refuse("can't use %s: it is of another release", path);
}

void kw_tls_load_provider(void)
{
    if (__atomic_load_n(&loader, __ATOMIC_ACQUIRE) == LOADED)
        return;
    long self = kw_syscall(SYS_gettid);
    for (long other = 0; !__atomic_compare_exchange_n(&loader, &other, self, false,
                                                      __ATOMIC_ACQUIRE, __ATOMIC_ACQUIRE);
         other = 0) {
        if (other == LOADED || other == self)
            return;
        kw_syscall(SYS_sched_yield);
    }
    load(kw_tls_domain_rule());
    __atomic_store_n(&loader, LOADED, __ATOMIC_RELEASE);
}

bool kw_tls_has_libssl(void)
{
    return kw_provider_link.originals[KW_DETOUR_SSL_CTX_new];
}

/* Most helpers never meet a key. For any that does, the domain reads its secret while it can. */
void kw_tls_before_main(void)
{
    const struct kw_grant_domain *rule = kw_tls_domain_rule();
    if (rule && (!kw_fixed.helper || kw_tls_has_libssl()))
        kw_tls_load_provider();
    else if (rule)
        start_domain(rule);
}
