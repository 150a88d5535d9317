/* SPDX-License-Identifier: Apache-2.0 */
/* A TLS library other than the system's OpenSSL fails to parse a stub, and can't say why. */
#include "sdk/openssl/provider/provider.h"

#include <dlfcn.h>
#include <link.h>
#include <stdatomic.h>
#include <string.h>

struct survey {
    bool libssl;
    bool libcrypto;
    const char *other;
};

bool is_in_library(const void *code, const char *soname)
{
    Dl_info place;
    return dladdr(code, &place) && strstr(place.dli_fname, soname);
}

static const char *other_library(const char *text)
{
    static const char *const others[] = {KW_TLS_OTHER_LIBRARIES};
    for (size_t i = 0; i < COUNT(others); i++) {
        if (strstr(text, others[i]))
            return others[i];
    }
    return NULL;
}

static void note_needs(const struct link_map *object, struct survey *survey)
{
    const char *strings = NULL;
    for (const Elf64_Dyn *entry = object->l_ld; entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag == DT_STRTAB)
            strings = (const char *)entry->d_un.d_ptr;
    }
    if (!strings)
        return;
    /* ld.so doesn't relocate a dynamic section that is read-only. */
    if ((uintptr_t)strings < object->l_addr)
        strings += object->l_addr;
    for (const Elf64_Dyn *entry = object->l_ld; entry->d_tag != DT_NULL; entry++) {
        const char *needed = entry->d_tag == DT_NEEDED ? strings + entry->d_un.d_val : "";
        survey->libssl |= strcmp(needed, KW_TLS_LIBSSL) == 0;
        survey->libcrypto |= strcmp(needed, KW_TLS_LIBCRYPTO) == 0;
        survey->other = survey->other ? survey->other : other_library(needed);
    }
}

/* The provider itself brings both of OpenSSL's libraries, so what counts is who else needs them. */
static int survey_object(struct dl_phdr_info *object, size_t size, void *survey)
{
    (void)size;
    if (strstr(object->dlpi_name, KW_TLS_PROVIDER_FILE) || strstr(object->dlpi_name, KW_TLS_LIBSSL))
        return 0;
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const Elf64_Phdr *header = &object->dlpi_phdr[i];
        if (header->p_type == PT_DYNAMIC)
            note_needs(
                &(struct link_map){.l_addr = object->dlpi_addr,
                                   .l_ld = (Elf64_Dyn *)(object->dlpi_addr + header->p_vaddr)},
                survey);
    }
    return 0;
}

void check_reader(const char *name, const void *caller)
{
    static atomic_bool said;
    Dl_info place;
    struct survey survey = {0};
    if (said || strcmp(name, monitor->passphrase) == 0 || is_in_library(caller, KW_TLS_LIBCRYPTO))
        return;
    dl_iterate_phdr(survey_object, &survey);
    const char *opener = dladdr(caller, &place) ? other_library(place.dli_fname) : NULL;
    const char *other = opener ? opener : survey.libssl ? NULL : survey.other;
    /* A helper may only be passing the text on, as dovecot's config does. */
    if (!other && (survey.libssl || survey.libcrypto || monitor->is_helper))
        return;
    said = true;
    say("got a stub for the key %s, which only the system's OpenSSL (" KW_TLS_LIBSSL ") can use; "
        "%s%s",
        name, other ? "tls-keys doesn't cover " : "it has not loaded that",
        other ? other : ", and tls-keys doesn't cover a TLS library that is built in");
}
