/* SPDX-License-Identifier: Apache-2.0 */
/* A call of a function that a dependency imports, and that the domain doesn't offer. */
#include "sdk/monitor/base/string.h"
#include "sdk/monitor/gates/handlers.h"
#include "sdk/monitor/inside/strict/api.h"
#include "sdk/monitor/lookup/strict.h"
#include "sdk/monitor/report/report.h"

/*
 * libcrypto looks for its configuration on first use. Outside code could swap that file's
 * descriptor, and so choose the random generator: a domain has no such file.
 */
static bool opens_openssl_configuration(const char *function, const char *path)
{
    return (kw_same(function, "fopen") || kw_same(function, "fopen64")) &&
           kw_same(kw_basename(path), "openssl.cnf");
}

uintptr_t kw_absent_called(const void *first_argument, size_t number)
{
    const struct kw_domain *domain = kw_self();
    const struct kw_absent_import *import = &kw_absent_imports[number % KW_MAX_ABSENT];
    char name[KW_PAGE];
    kw_image_text(&import->library->image, import->name, name);
    if (opens_openssl_configuration(name, first_argument)) {
        kw_own_slot()->error = ENOENT;
        return 0;
    }
    kw_crash("%s called %s, which domain \"%s\" doesn't offer; %s", import->library->path, name,
             domain->rule->name,
             domain->rule->kind == KW_KIND_TLS_KEYS
                 ? "this OpenSSL needs a newer Keywall"
                 : "avoid that call, or define the function in the domain's first library");
}
