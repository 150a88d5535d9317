/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/outside/tls_stand_ins.h"

#include "sdk/monitor/base/image.h"
#include "sdk/monitor/outside/opens.h"
#include "sdk/monitor/outside/tls.h"

#define LIBC KW_LIBC_SONAME
#define LIBCRYPTO KW_TLS_LIBCRYPTO
#define LIBSSL KW_TLS_LIBSSL

typedef long any_function(long, long, long, long, long, long, long);

/* A constructor that uses OpenSSL needs the provider early. */
static any_function *target(enum kw_tls_detour number)
{
    if (number != KW_DETOUR_EVP_KEYMGMT_fetch)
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
KW_TLS_EACH_OPENSSL_DETOUR(DEFINE)

#define FILE_DETOUR(name, function) [KW_DETOUR_##name] = {LIBC, #name, (void (*)(void))(function)}
#define LIST(library, name) [KW_DETOUR_##name] = {library, #name, (void (*)(void))detour_##name},
const struct kw_tls_stand_in kw_tls_stand_ins[KW_DETOUR_COUNT] = {
    FILE_DETOUR(open, kw_open),
    FILE_DETOUR(open64, kw_open),
    FILE_DETOUR(__open_2, kw_open),
    FILE_DETOUR(__open64_2, kw_open),
    FILE_DETOUR(openat, kw_open_at),
    FILE_DETOUR(openat64, kw_open_at),
    FILE_DETOUR(__openat_2, kw_open_at),
    FILE_DETOUR(__openat64_2, kw_open_at),
    FILE_DETOUR(fopen, kw_open_stream),
    FILE_DETOUR(fopen64, kw_open_stream),
    FILE_DETOUR(freopen, kw_reopen_stream),
    FILE_DETOUR(freopen64, kw_reopen_stream),
    FILE_DETOUR(chroot, kw_change_root),
    KW_TLS_EACH_OPENSSL_DETOUR(LIST)};
