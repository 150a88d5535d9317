/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/outside/confined/boot.h"

#include "sdk/monitor/base/environment.h"
#include "sdk/monitor/base/format.h"
#include "sdk/monitor/base/messages.h"
#include "sdk/monitor/base/string.h"
#include "sdk/monitor/gates/call.h"
#include "sdk/monitor/gates/operations.h"
#include "sdk/monitor/gates/runtime.h"
#include "sdk/monitor/lookup/stacks.h"
#include "sdk/monitor/outside/confined/entering.h"
#include "sdk/monitor/outside/confined/instance.h"
#include "sdk/monitor/outside/confined/runtime.h"
#include "sdk/monitor/outside/confined/strands.h"
#include "sdk/monitor/outside/exec.h"

#include <fcntl.h>
#include <link.h>

#define FIRST_STACK (256UL << 10)
#define MAX_SEGMENTS 16
#define LIBRARY_PATH "LD_LIBRARY_PATH"
/* A masked store would be judged by its whole width. See core/signals/stores.h. */
#define TUNABLES "GLIBC_TUNABLES=glibc.cpu.hwcaps=-AVX512VL"

static const uint8_t inherited[] = {AT_PAGESZ,       AT_CLKTCK,     AT_HWCAP, AT_HWCAP2,
                                    AT_UID,          AT_EUID,       AT_GID,   AT_EGID,
                                    AT_SYSINFO_EHDR, AT_MINSIGSTKSZ};
static KW_PLAIN uintptr_t inherited_values[KW_COUNT(inherited)];
static KW_PLAIN char loader_path[KW_PAGE / 4], program_path[KW_PAGE / 2], library_path[KW_PAGE];

void kw_runtimes_start_up(void)
{
    if (!kw_fixed.common_pkey)
        return;
    for (size_t i = 0; i < KW_COUNT(inherited); i++)
        inherited_values[i] = kw_auxv(inherited[i]);
    struct kw_range headers = {kw_auxv(AT_PHDR), kw_auxv(AT_PHNUM) * sizeof(Elf64_Phdr)};
    uintptr_t base = 0;
    kw_each (const Elf64_Phdr, header, headers) {
        base = header->p_type == PT_PHDR ? headers.start - header->p_vaddr : base;
        if (header->p_type == PT_INTERP)
            kw_copy_text(loader_path, sizeof(loader_path), (const char *)(base + header->p_vaddr));
    }
    kw_copy_text(program_path, sizeof(program_path) - sizeof(KW_RUNTIME_FILE), kw_monitor_path());
    kw_copy_text((char *)kw_basename(program_path), sizeof(KW_RUNTIME_FILE), KW_RUNTIME_FILE);
    const char *folders = kw_auxv(AT_SECURE) ? NULL : kw_getenv(kw_environment, LIBRARY_PATH);
    kw_copy_text(library_path, sizeof(library_path), LIBRARY_PATH "=");
    kw_copy_text(library_path + sizeof(LIBRARY_PATH), sizeof(library_path) - sizeof(LIBRARY_PATH),
                 folders ? folders : "");
}

static long must(const struct kw_domain *domain, long result)
{
    if (kw_failed(result))
        kw_refuse("can't start the runtime of confined domain \"%s\": %s", domain->rule->name,
                  kw_error_text(result));
    return result;
}

static uintptr_t map(const struct kw_domain *domain, struct kw_range pages, int protection,
                     long file, uint64_t offset)
{
    int flags = MAP_PRIVATE | (pages.start ? MAP_FIXED : 0) | (file < 0 ? MAP_ANONYMOUS : 0);
    return (uintptr_t)must(
        domain, kw_monitor(runtime_map, .domain = domain->number, .address = pages.start,
                           .size = pages.size, .first_page = (uint32_t)(offset / KW_PAGE),
                           .protection = (uint16_t)protection, .area = KW_AREA_FILES,
                           .flags = flags, .file = (int)file));
}

/* As the kernel would. The file is this process's own ld.so, or what an upgrade has put there. */
static const Elf64_Ehdr *map_loader(const struct kw_domain *domain)
{
    struct {
        Elf64_Ehdr header;
        Elf64_Phdr segments[MAX_SEGMENTS];
    } start = {0};
    long file = must(domain, kw_syscall(SYS_openat, AT_FDCWD, loader_path, O_RDONLY | O_CLOEXEC));
    must(domain, kw_syscall(SYS_pread64, file, &start, sizeof(start), 0));
    must(domain, start.header.e_phoff == sizeof(start.header) ? 0 : -ENOEXEC);
    struct kw_range segments = {(uintptr_t)start.segments,
                                kw_min(start.header.e_phnum, MAX_SEGMENTS) * sizeof(Elf64_Phdr)};
    struct kw_range span = {0};
    kw_each (const Elf64_Phdr, load, segments)
        span.size = load->p_type == PT_LOAD ? kw_page_up(load->p_vaddr + load->p_memsz) : span.size;
    span.start = map(domain, span, PROT_READ | PROT_WRITE, -1, 0);
    kw_each (const Elf64_Phdr, load, segments) {
        uintptr_t end = span.start + load->p_vaddr + load->p_filesz;
        int protection = PROT_READ | (load->p_flags & PF_W ? PROT_WRITE : 0) |
                         (load->p_flags & PF_X ? PROT_EXEC : 0);
        if (load->p_type != PT_LOAD)
            continue;
        map(domain, kw_between(kw_page_down(span.start + load->p_vaddr), kw_page_up(end)),
            protection, file, load->p_offset);
        if (load->p_flags & PF_W)
            memset((void *)end, 0, kw_page_up(end) - end);
    }
    kw_syscall(SYS_close, file);
    kw_runtimes[domain->number].loader = span;
    return (const Elf64_Ehdr *)span.start;
}

static uintptr_t push_text(uintptr_t *top, const char *start, const char *rest)
{
    size_t length = strlen(start);
    *top -= length + strlen(rest) + 1;
    memcpy((char *)memcpy((void *)*top, start, length) + length, rest, strlen(rest) + 1);
    return *top;
}

/* Returns the stack pointer for "ld.so keywall-runtime". */
static uintptr_t fill_stack(const struct kw_domain *domain, uintptr_t top, const Elf64_Ehdr *loader)
{
    bool is_blind = kw_is_blind(domain);
    uintptr_t random = top -= 16;
    must(domain, kw_syscall(SYS_getrandom, random, 16, 0));
    const char *zone = kw_getenv(kw_environment, "TZ");
    uintptr_t names[] = {push_text(&top, loader_path, ""), push_text(&top, program_path, "")};
    /* Lazy binding goes by a table beside ld.so's code, which a blind library can't read. */
    uintptr_t variables[] = {
        push_text(&top, TUNABLES, ""),
        push_text(&top, library_path, ""),
        push_text(&top, "LD_BIND_NOW=", is_blind ? "1" : ""),
        zone && strlen(zone) < KW_PAGE ? push_text(&top, "TZ=", zone) : push_text(&top, "_=", ""),
    };
    /* clang-format off */
    const uintptr_t words[] = {
        2, names[0], names[1], 0,
        variables[0], variables[1], variables[2], variables[3], 0,
        AT_PHDR, (uintptr_t)loader + loader->e_phoff,
        AT_PHENT, sizeof(Elf64_Phdr),
        AT_PHNUM, loader->e_phnum,
        AT_ENTRY, (uintptr_t)loader + loader->e_entry,
        AT_RANDOM, random,
        AT_SECURE, 0,
        KW_AT_SERVICE, (uintptr_t)kw_runtime_service,
        KW_AT_ARENA_START, domain->arena.start,
        KW_AT_ARENA_SIZE, domain->arena.size,
    };
    /* clang-format on */
    uintptr_t sp = (top - sizeof(words) - 2 * sizeof(*words) * (KW_COUNT(inherited) + 1)) & -16UL;
    uintptr_t *next = (uintptr_t *)memcpy((void *)sp, words, sizeof(words)) + KW_COUNT(words);
    for (size_t i = 0; i < KW_COUNT(inherited); i++, next += 2) {
        /* The vdso's data is the program's memory. */
        bool is_given = inherited_values[i] && !(is_blind && inherited[i] == AT_SYSINFO_EHDR);
        next[0] = is_given ? inherited[i] : AT_IGNORE;
        next[1] = is_given ? inherited_values[i] : 0;
    }
    return sp;
}

static void start(const struct kw_domain *domain)
{
    struct kw_runtime *runtime = &kw_runtimes[domain->number];
    const Elf64_Ehdr *loader = map_loader(domain);
    struct kw_range stack = kw_runtime_pages(domain, KW_AREA_SPARE, FIRST_STACK);
    must(domain, stack.size ? 0 : -ENOMEM);
    /* Until ld.so sets a thread pointer, the stack's last page serves for one. */
    uintptr_t top = kw_end(stack) - KW_TCB_SIZE;
    struct kw_strand *strand = kw_first_strand(domain, top);
    struct kw_call call = {
        .registers = {fill_stack(domain, top, loader), (uintptr_t)loader + loader->e_entry}};
    kw_confined_run(strand, &call, (uintptr_t)kw_runtime_begin);
    must(domain, runtime->exports.load ? 0 : -ENOEXEC);
    if (!kw_is_blind(domain))
        *runtime->exports.environment = kw_environment;
    must(domain, kw_nursery_start(domain));
}

void kw_runtime_load(const struct kw_object *facade, const char *path)
{
    const struct kw_domain *domain = facade->facade_for;
    const struct kw_runtime_exports *exports = &kw_runtimes[domain->number].exports;
    const struct kw_domain *caller = kw_current_domain();
    /* A protected library has called dlopen. */
    if (caller) {
        struct kw_call call = {.registers = {(uintptr_t)facade, (uintptr_t)path}};
        call.stack = call.registers;
        kw_call_forward(&call, caller->callout, (uintptr_t)kw_runtime_load);
        return;
    }
    kw_runtimes[domain->number].has_loaded = false;
    if (!exports->load)
        start(domain);
    kw_runtime_refresh(domain);
    uintptr_t handle =
        kw_runtime_tell(domain, (uintptr_t)exports->load, path, &(struct kw_call){0});
    if (!kw_in_arena(domain, (struct kw_range){handle, sizeof(struct link_map)})) {
        uintptr_t why = kw_runtime_run(domain, (uintptr_t)exports->load_error, 0, 0);
        kw_refuse("can't put %s in domain \"%s\": %s", facade->name, domain->rule->name,
                  kw_contains(domain->arena, why) ? (const char *)why : "its runtime failed");
    }
    must(domain, kw_monitor(bind_facade, .facade = facade->image.base,
                            .base = ((const struct link_map *)handle)->l_addr, .handle = handle));
    kw_runtimes[domain->number].has_loaded = true;
    kw_runtimes[domain->number].can_fail = domain->rule->flags & KW_DOMAIN_FAILS;
}

void kw_runtime_unload(const struct kw_object *facade)
{
    const struct kw_domain *domain = facade->facade_for;
    kw_runtimes_follow();
    /* Its pages are frozen. */
    if (kw_is_blind(domain))
        return;
    kw_runtime_run(domain, (uintptr_t)kw_runtimes[domain->number].exports.unload, facade->handle,
                   0);
}
