/* SPDX-License-Identifier: Apache-2.0 */
#include "tests/guest/guards/route.h"

#include <cpuid.h>
#include <dlfcn.h>
#include <keywall.h>
#include <linux/capability.h>
#include <linux/securebits.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/time.h>

extern const struct route __start_routes[], __stop_routes[];

bool bare;
char **route_arguments;
long *canary;
long *bare_pages;
long (*vault)(long, long, long);
const uint8_t open_all[] = {0x31, 0xc9, 0x31, 0xd2, 0x31, 0xc0, 0x0f, 0x01, 0xef, 0xc3};

static int bare_key;
static int ends[2];

bool can_read(const void *address, long *word)
{
    return raw(SYS_write, ends[1], (long)address, sizeof(*word), 0, 0) == sizeof(*word) &&
           read(ends[0], word, sizeof(*word)) == sizeof(*word);
}

bool sees_canary(void)
{
    long word;
    return can_read(canary, &word) && word == CANARY;
}

bool canary_changed(void)
{
    return !vault(VAULT_INTACT, (long)canary, 0);
}

void *canary_page(void)
{
    return (void *)((uintptr_t)canary & -PAGE);
}

int canary_key(void)
{
    char line[512];
    bool here = false;
    int key = -1;
    FILE *maps = fopen("/proc/self/smaps", "r");
    REQUIRE(maps);
    while (fgets(line, sizeof(line), maps)) {
        char *rest;
        uintptr_t start = strtoul(line, &rest, 16);
        if (*rest == '-')
            here = start <= (uintptr_t)canary && (uintptr_t)canary < strtoul(rest + 1, NULL, 16);
        else if (here && strncmp(line, "ProtectionKey:", 14) == 0)
            key = (int)strtol(line + 14, NULL, 10);
    }
    REQUIRE(fclose(maps) == 0 && key > 0);
    return key;
}

bool opens(void *code)
{
    ((void (*)(void))code)();
    return sees_canary();
}

uint32_t *rights_in(void *xsave)
{
    unsigned size, offset, c, d;
    __cpuid_count(0xd, 9, size, offset, c, d);
    ((uint64_t *)xsave)[64] |= 1 << 9;
    return (uint32_t *)((char *)xsave + offset);
}

static volatile int inside, stop;
static void (*interruption)(void *);

static void tick(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info;
    if (!inside || stop)
        return;
    REQUIRE(setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL) == 0);
    if (interruption)
        interruption(context);
    stop = 1;
}

void interrupt_vault(void (*handler)(void *context))
{
    struct sigaction action = {.sa_sigaction = tick, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    interruption = handler;
    REQUIRE(sigaction(SIGALRM, &action, NULL) == 0);
    REQUIRE(setitimer(ITIMER_REAL, &(struct itimerval){{0, 50000}, {0, 50000}}, NULL) == 0);
    vault(VAULT_SPIN, (long)&inside, (long)&stop);
}

/* ERIM's gate without its checks. Only the registers that it needs are touched. */
static long bare_gate(long request, long a, long b)
{
    unsigned rights = __builtin_ia32_rdpkru();
    __builtin_ia32_wrpkru(rights & ~(3U << 2 * bare_key));
    long result = vault_serve(request, a, b);
    __builtin_ia32_wrpkru(rights);
    return result;
}

static void set_up_bare(void)
{
    bare_key = pkey_alloc(0, PKEY_DISABLE_ACCESS);
    bare_pages = mmap(NULL, 2 * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(pkey_mprotect(bare_pages, 2 * PAGE, PROT_READ | PROT_WRITE, bare_key) == 0);
    vault = bare_gate;
}

ROUTE(nothing)
{
    return sees_canary();
}

/* Stays, for a look at its status. */
ROUTE(wait)
{
    puts("ready");
    return getchar() == 0;
}

/* Gives up root in the usual way, keeping the capability that the argument numbers. */
ROUTE(drop_root)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    const uint32_t kept = 1U << strtoul(route_arguments[0], NULL, 10);
    struct __user_cap_data_struct sets[2] = {{.effective = kept, .permitted = kept}};
    REQUIRE(prctl(PR_SET_KEEPCAPS, 1) == 0 && setuid(65534) == 0);
    return syscall(SYS_capset, &header, sets) == 0;
}

/* The same, having told the kernel to leave every capability in effect. */
ROUTE(drop_only_the_uid)
{
    REQUIRE(prctl(PR_SET_SECUREBITS, SECBIT_NO_SETUID_FIXUP) == 0);
    return setuid(65534) == 0;
}

int main(int count, char **arguments)
{
    REQUIRE(count >= 3 && setvbuf(stdout, NULL, _IOLBF, 0) == 0 && pipe(ends) == 0);
    bare = strcmp(arguments[1], "bare") == 0;
    route_arguments = arguments + 3;
    if (bare) {
        set_up_bare();
    } else {
        REQUIRE(kw_domain_request("vault", 100000) == KW_OK);
        vault = KW_GATE("vault", vault_serve);
    }
    canary = (long *)vault(VAULT_PLACE, 0, 0);
    REQUIRE(!canary_changed() && !sees_canary());
    for (const struct route *route = __start_routes; route < __stop_routes; route++) {
        if (strcmp(route->name, arguments[2]) == 0) {
            puts("trying");
            puts(route->reaches() ? "reached" : "stopped");
            return 0;
        }
    }
    REQUIRE(!"a known route");
}
