/* SPDX-License-Identifier: Apache-2.0 */
/* ld.so's LD_AUDIT interface: how the arm64 monitor gets into a process, and hears of libraries. */
#include "sdk/monitor/base/environment.h"
#include "sdk/monitor/base/messages.h"
#include "sdk/monitor/base/profile.h"
#include "sdk/monitor/entry/grant.h"
#include "sdk/monitor/outside/exec.h"
#include "sdk/returns/arm64/entry.h"
#include "sdk/returns/arm64/objects.h"
#include "sdk/returns/arm64/report.h"
#include "sdk/returns/arm64/signer.h"

#define EXPORT __attribute__((visibility("default")))

/* Only its grant is used here. */
struct kw_fixed kw_fixed;

/* There are no domains here, so a grant that has one is refused. */
bool kw_profile_fits(const struct kw_grant *grant, const struct kw_grant_domain *rule)
{
    (void)rule;
    kw_refuse("policy \"%s\" has domains, which need x86-64", grant->policy);
}

static uintptr_t program;
/* ld.so also reports each object as closed at exit, while other threads may still be using it. */
static bool exiting;
static size_t reported;

__attribute__((constructor)) static void keep_environment(int count, char **arguments,
                                                          char **environment)
{
    (void)count;
    (void)arguments;
    kw_environment = environment;
}

/* At 0, ld.so unloads the auditor without a word. */
EXPORT unsigned la_version(unsigned version)
{
    if (!kw_grant_start_up())
        return 0;
    kw_exec_start_up();
    kw_objects_start_up();
    kw_signer_start_up();
    return (unsigned)kw_min(version, LAV_CURRENT);
}

EXPORT unsigned la_objopen(struct link_map *map, Lmid_t namespace, uintptr_t *cookie)
{
    (void)namespace;
    *cookie = (uintptr_t)map;
    if (!program)
        program = *cookie;
    kw_object_open(map, *cookie == program, (uintptr_t)__builtin_return_address(0));
    return 0;
}

EXPORT unsigned la_objclose(uintptr_t *cookie)
{
    exiting |= *cookie == program;
    if (!exiting)
        kw_object_close((const struct link_map *)*cookie);
    return 0;
}

EXPORT void la_activity(uintptr_t *cookie, unsigned activity)
{
    (void)cookie;
    if (activity == LA_ACT_CONSISTENT && reported != kw_covered_functions()) {
        reported = kw_covered_functions();
        kw_report_enrolment();
    }
}

void kw_on_process_call(struct kw_registers *registers)
{
    long *x = registers->x;
    if (x[8] != SYS_clone) {
        x[0] = kw_exec(x[8], x);
        return;
    }
    x[0] = kw_syscall(SYS_clone, x[0], x[1], x[2], x[3], x[4]);
    if (x[0] == 0)
        kw_report_enrolment();
}
