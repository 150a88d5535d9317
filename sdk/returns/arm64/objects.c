/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/returns/arm64/objects.h"

#include "sdk/abi/report.h"
#include "sdk/monitor/base/environment.h"
#include "sdk/monitor/base/format.h"
#include "sdk/monitor/base/grant.h"
#include "sdk/monitor/base/messages.h"
#include "sdk/returns/arm64/entry.h"
#include "sdk/returns/arm64/signer.h"
#include "sdk/returns/patcher/patch.h"

#include <fcntl.h>

#define SEARCH_STEP (256UL << 10)

static size_t page_size;
static uintptr_t vdso;
static struct kw_a64_file program;
static char program_name[KW_TEXT_SIZE];
/* Records are used again but never freed, so that a reader needs no lock. */
static struct kw_loaded *objects;

void kw_objects_start_up(void)
{
    page_size = kw_auxv(AT_PAGESZ);
    vdso = kw_auxv(AT_SYSINFO_EHDR);
    program.headers = (const Elf64_Phdr *)kw_auxv(AT_PHDR);
    program.header_count = kw_auxv(AT_PHNUM);
    char path[KW_PAGE] = "";
    if (kw_failed(kw_syscall(SYS_readlinkat, AT_FDCWD, "/proc/self/exe", path, sizeof(path) - 1)))
        kw_copy_text(path, sizeof(path), (const char *)kw_auxv(AT_EXECFN));
    kw_copy_text(program_name, sizeof(program_name), kw_basename(path));
}

const char *kw_name_of(const struct link_map *map)
{
    return *map->l_name ? kw_basename(map->l_name) : program_name;
}

const struct kw_loaded *kw_loaded_at(uintptr_t code)
{
    const struct kw_loaded *object = __atomic_load_n(&objects, __ATOMIC_ACQUIRE);
    while (object && !(object->map && code >= object->code_start && code < object->code_end))
        object = object->next;
    return object;
}

size_t kw_covered_functions(void)
{
    size_t count = 0;
    for (const struct kw_loaded *object = __atomic_load_n(&objects, __ATOMIC_ACQUIRE); object;
         object = object->next)
        count += object->covered;
    return count;
}

static void *allocate(size_t size)
{
    long result = kw_map_anonymous(size, PROT_READ | PROT_WRITE);
    if (kw_failed(result))
        kw_refuse("can't sign return addresses: %s", kw_error_text(result));
    return (void *)result;
}

static struct kw_loaded *free_record(void)
{
    for (struct kw_loaded *object = objects; object; object = object->next) {
        if (!object->map)
            return object;
    }
    struct kw_loaded *fresh = allocate(KW_PAGE);
    size_t count = KW_PAGE / sizeof(*fresh);
    for (size_t i = 0; i < count; i++)
        fresh[i].next = i + 1 < count ? &fresh[i + 1] : objects;
    __atomic_store_n(&objects, fresh, __ATOMIC_RELEASE);
    return fresh;
}

static struct kw_a64_file file_of(const struct link_map *map, bool is_program)
{
    struct kw_a64_file file = is_program ? program : (struct kw_a64_file){0};
    const Elf64_Ehdr *start = (const Elf64_Ehdr *)map->l_addr;
    if (!is_program && kw_readable(map->l_addr) && !memcmp(start->e_ident, ELFMAG, SELFMAG)) {
        file.headers = (const Elf64_Phdr *)(map->l_addr + start->e_phoff);
        file.header_count = kw_readable((uintptr_t)file.headers) ? start->e_phnum : 0;
    }
    file.base = map->l_addr;
    file.is_libc = kw_same(kw_name_of(map), "libc.so.6");
    for (size_t i = 0; i < file.header_count; i++) {
        if (file.headers[i].p_type == PT_DYNAMIC &&
            file.base + file.headers[i].p_vaddr == (uintptr_t)map->l_ld)
            return file;
    }
    kw_refuse("can't patch %s: its program headers aren't at its base address", kw_name_of(map));
}

static struct kw_range pages_of(const struct kw_a64_file *file, const Elf64_Phdr *header)
{
    uintptr_t start = file->base + header->p_vaddr;
    return kw_between(start & -page_size, (start + header->p_memsz + page_size - 1) & -page_size);
}

/* The kernel's choice is usually next to a library. The room above a program is its heap's. */
static void *map_near(const struct kw_loaded *object, size_t size)
{
    uintptr_t hint = 0;
    for (size_t below = size; below < KW_A64_REACH; below += SEARCH_STEP) {
        long place = kw_syscall(SYS_mmap, hint, size, PROT_READ | PROT_WRITE,
                                MAP_PRIVATE | MAP_ANONYMOUS, -1);
        if (kw_failed(place))
            return NULL;
        if (kw_max(place + size, object->code_end) - kw_min(place, object->code_start) <
            KW_A64_REACH)
            return (void *)place;
        kw_unmap((struct kw_range){place, size});
        hint = (object->code_start - below) & -page_size;
    }
    return NULL;
}

static void protect(const struct kw_loaded *object, struct kw_range range, int protection)
{
    if (protection & PROT_EXEC)
        __builtin___clear_cache((char *)range.start, (char *)kw_end(range));
    long result = kw_mprotect(range, protection);
    if (result == -EPERM || result == -EACCES)
        kw_refuse("can't patch %s: the process may not change its code; is "
                  "MemoryDenyWriteExecute set?",
                  kw_name_of(object->map));
    if (kw_failed(result))
        kw_refuse("can't patch %s: %s", kw_name_of(object->map), kw_error_text(result));
}

static void protect_code(const struct kw_loaded *object, const struct kw_a64_file *file, bool done)
{
    for (const Elf64_Phdr *header = file->headers; header < file->headers + file->header_count;
         header++) {
        int writable = !done || (header->p_flags & PF_W) ? PROT_WRITE : 0;
        if (kw_a64_is_code(header))
            protect(object, pages_of(file, header), PROT_READ | writable | (done ? PROT_EXEC : 0));
    }
}

/* None of the file's code has run yet, or can until ld.so has relocated it. */
static void patch(struct kw_loaded *object, const struct kw_a64_file *file,
                  const struct kw_sites *sites)
{
    struct kw_routines routines = {.of[KW_SITE_PROCESS] = (uintptr_t)kw_process_entry};
    if (kw_signer.backend == KW_BACKEND_SERVICE_CORE) {
        routines.of[KW_SITE_SIGN] = (uintptr_t)kw_sign_by_slot;
        routines.of[KW_SITE_CHECK] = (uintptr_t)kw_check_by_slot;
    }
    size_t size = kw_a64_stubs_size(sites, &routines);
    object->stubs = size ? map_near(object, size) : NULL;
    object->stubs_size = object->stubs ? size : 0;

    protect_code(object, file, false);
    if (!kw_a64_patch(sites, &routines, object->stubs))
        kw_refuse("can't patch %s: there is no free address near it", kw_name_of(object->map));
    protect_code(object, file, true);
    if (object->stubs)
        protect(object, (struct kw_range){(uintptr_t)object->stubs, size}, PROT_READ | PROT_EXEC);
}

/* Debian 13's start files sign in every program, so their functions show nothing. */
static bool signs_own_code(const struct link_map *map, const struct kw_sites *sites)
{
    size_t own = sites->covered;
    for (const Elf64_Dyn *entry = map->l_ld; entry->d_tag != DT_NULL; entry++) {
        uintptr_t function = map->l_addr + entry->d_un.d_ptr;
        if (entry->d_tag == DT_FINI_ARRAY) /* It isn't relocated yet. */
            function = map->l_addr + *(const uintptr_t *)function;
        else if (entry->d_tag != DT_INIT && entry->d_tag != DT_FINI)
            continue;
        for (const struct kw_site *site = sites->list; site < sites->list + sites->count; site++)
            own -= own && site->kind == KW_SITE_SIGN && (uintptr_t)site->word == function;
    }
    return own;
}

void kw_object_open(const struct link_map *map, bool is_program, uintptr_t loader)
{
    struct kw_a64_file file = file_of(map, is_program);
    struct kw_loaded *object = free_record();
    kw_unmap((struct kw_range){(uintptr_t)object->stubs, object->stubs_size});
    *object = (struct kw_loaded){.code_start = UINTPTR_MAX, .next = object->next};
    for (size_t i = 0; i < file.header_count; i++) {
        struct kw_range pages = pages_of(&file, &file.headers[i]);
        if (kw_a64_is_code(&file.headers[i])) {
            object->code_start = kw_min(object->code_start, pages.start);
            object->code_end = kw_max(object->code_end, kw_end(pages));
        }
    }
    object->map = map;
    /* ld.so is running, so its return addresses are on the stack already, unsigned. */
    size_t room = kw_a64_code_words(&file) * sizeof(struct kw_site);
    if (!room || kw_loaded_at(loader) == object || (vdso && map->l_addr == vdso))
        return;

    struct kw_sites sites = {.list = allocate(room)};
    if (!kw_a64_find_sites(&file, &sites))
        kw_refuse("can't find the functions of %s: its unwind tables are damaged", kw_name_of(map));
    if (is_program && !signs_own_code(map, &sites))
        kw_refuse("policy \"%s\" asks for \"return-addresses: sign\", and %s wasn't built for it; "
                  "compile it with -mbranch-protection=pac-ret, and keep its unwind tables",
                  kw_fixed.grant->policy, kw_name_of(map));
    if (sites.count && kw_signer.backend != KW_BACKEND_PAUTH)
        patch(object, &file, &sites);
    object->covered = sites.covered;
    kw_unmap((struct kw_range){(uintptr_t)sites.list, room});
}

/* The stubs stay until the record is used again: at exit, other threads may still be in them. */
void kw_object_close(const struct link_map *map)
{
    for (struct kw_loaded *object = objects; object; object = object->next) {
        if (object->map == map) {
            object->map = NULL;
            object->covered = 0;
        }
    }
}
