/* SPDX-License-Identifier: Apache-2.0 */
/* ld.so's LD_AUDIT interface: how the monitor gets into a process, and hears of libraries. */
#include "sdk/monitor/base/environment.h"
#include "sdk/monitor/base/messages.h"
#include "sdk/monitor/entry/start.h"
#include "sdk/monitor/entry/static_tls.h"
#include "sdk/monitor/gates/operations.h"
#include "sdk/monitor/lookup/libraries.h"
#include "sdk/monitor/lookup/objects.h"
#include "sdk/monitor/outside/confined/boot.h"
#include "sdk/monitor/outside/confined/runtime.h"
#include "sdk/monitor/outside/lifetime.h"
#include "sdk/monitor/outside/tls.h"
#include "sdk/monitor/report/report.h"

#include <link.h>

#define EXPORT __attribute__((visibility("default")))

/* How glibc's link_map goes on after its public part. ld.so calls constructors through "info". */
struct private_link_map {
    struct link_map public;
    struct link_map *real;
    Lmid_t namespace;
    void *names;
    const Elf64_Dyn *info[DT_NUM];
};

/* Another auditor's libraries come before the program. */
static KW_PLAIN uintptr_t program;
/* Until then ld.so is loading what the program starts with, and it never unloads that. */
static KW_PLAIN bool started;

__attribute__((constructor)) static void keep_environment(int count, char **arguments,
                                                          char **environment)
{
    (void)count;
    kw_arguments = arguments;
    kw_environment = environment;
}

/* At 0, ld.so unloads the auditor without a word. */
EXPORT unsigned la_version(unsigned version)
{
    return kw_start() ? (unsigned)kw_min(version, LAV_CURRENT) : 0;
}

static void divert_constructors(struct link_map *map, const struct kw_library *library)
{
    const Elf64_Dyn **info = ((struct private_link_map *)map)->info;
    const Elf64_Dyn *symbols = map->l_ld;
    while (symbols->d_tag != DT_SYMTAB)
        symbols++;
    if (info[DT_SYMTAB] != symbols)
        kw_refuse("can't protect %s: this glibc lays out its link map in an unknown way",
                  library->object->name);
    info[DT_INIT] = &library->init;
    info[DT_FINI] = &library->fini;
    info[DT_INIT_ARRAY] = NULL;
    info[DT_FINI_ARRAY] = NULL;
}

/* ld.so would run its IFUNC resolvers while it relocated it. */
static void open_facade(struct link_map *map, const struct kw_object *facade)
{
    const Elf64_Dyn **info = ((struct private_link_map *)map)->info;
    if (started)
        kw_runtimes_follow();
    kw_runtime_load(facade, map->l_name);
    if (facade->behind)
        divert_constructors(map, facade->behind);
    info[DT_RELA] = info[DT_JMPREL] = info[DT_PLTREL] = info[DT_RELR] = NULL;
}

EXPORT unsigned la_objopen(struct link_map *map, Lmid_t namespace, uintptr_t *cookie)
{
    *cookie = (uintptr_t)map;
    if (!program && namespace == LM_ID_BASE)
        program = *cookie;
    kw_monitor(object_opened, .base = map->l_addr, .path = (uintptr_t)map->l_name,
               .main_namespace = namespace == LM_ID_BASE, .lasting = !started);
    const struct kw_object *object = kw_object_with_base(map->l_addr);
    if (object && (object->library || object->facade_for) && *cookie == program)
        kw_refuse("can't put %s in a domain: it is the program itself", object->name);
    if (object && object->library)
        divert_constructors(map, object->library);
    if (object && object->facade_for && !object->behind)
        open_facade(map, object);
    if (object && !started && *cookie != program)
        kw_make_room_for_tls(object->tls_size);
    return 0;
}

/* ld.so calls this after every constructor, and before main. */
EXPORT void la_preinit(uintptr_t *cookie)
{
    (void)cookie;
    kw_tls_before_main();
}

EXPORT void la_activity(uintptr_t *cookie, unsigned activity)
{
    started |= *cookie == program && activity == LA_ACT_CONSISTENT;
}

/* This comes at exit too, when an object stays in use. The monitor waits for ld.so's munmap. */
EXPORT unsigned la_objclose(uintptr_t *cookie)
{
    if (*cookie == program) {
        kw_audit_finish();
        kw_program_is_exiting = true;
    }
    return 0;
}
