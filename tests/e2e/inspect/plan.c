/* SPDX-License-Identifier: Apache-2.0 */
/*
 * inspect-plan FILE [SYSCALL...]: plans as the monitor does, on a 64 KiB stack, and prints the plan
 * and the CPU time that it took as JSON.
 */
#include "sdk/inspect/plan.h"
#include "sdk/inspect/zydis.h"

#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum { MAX_SYSCALLS = 64, STACK_SIZE = 64 << 10 };

static const struct kw_zydis zydis = KW_ZYDIS_LINKED;
static uint16_t syscalls[MAX_SYSCALLS];
static struct kw_plan_options options = {
    .zydis = &zydis, .inspect = true, .guards = true, .syscalls = syscalls};
static uint8_t scratch[KW_PLAN_SCRATCH_SIZE];
static struct kw_elf elf;
static struct kw_plan plan;
static long nanoseconds;

static long cpu_time(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

static void *make_plan(void *path)
{
    int fd = open(path, O_RDONLY);
    size_t size = (size_t)lseek(fd, 0, SEEK_END);
    void *image = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (image == MAP_FAILED)
        err(1, "%s", (char *)path);

    long start = cpu_time();
    const char *error = kw_elf_open(&elf, image, size);
    if (!error)
        error = kw_plan_prepare(&plan, &elf, &options, scratch, sizeof scratch);
    if (!error)
        error = kw_plan_finish(&plan, elf.end + KW_ELF_PAGE, elf.end);
    if (error)
        errx(1, "%s: %s", (char *)path, error);
    nanoseconds = cpu_time() - start;
    return NULL;
}

static void print_plan(void)
{
    printf("{\"nanoseconds\": %ld, \"trampoline_size\": %zu, \"sites\": [", nanoseconds,
           plan.trampoline_size);
    for (size_t i = 0; i < plan.site_count; i++)
        printf("%s{\"address\": %" PRIu64 ", \"kind\": \"%s\", \"refusal\": \"%s\"}", i ? "," : "",
               plan.sites[i].address, kw_site_kind_name(plan.sites[i].kind),
               plan.sites[i].refusal ? plan.sites[i].refusal : "");
    printf("], \"patches\": [");
    for (size_t i = 0; i < plan.patch_count; i++)
        printf("%s[%" PRIu64 ", %zu]", i ? "," : "", plan.patches[i].address, plan.patches[i].size);
    printf("]}\n");
}

int main(int argc, char **argv)
{
    pthread_attr_t attributes;
    pthread_t thread;

    if (argc < 2 || argc > 2 + MAX_SYSCALLS)
        errx(2, "usage: inspect-plan FILE [SYSCALL...]");
    for (int i = 2; i < argc; i++)
        syscalls[options.syscall_count++] = (uint16_t)strtoul(argv[i], NULL, 10);
    options.scanner = kw_best_scanner();
    if (pthread_attr_init(&attributes) || pthread_attr_setstacksize(&attributes, STACK_SIZE) ||
        pthread_create(&thread, &attributes, make_plan, argv[1]) || pthread_join(thread, NULL))
        errx(1, "can't run a thread");
    print_plan();
    return 0;
}
