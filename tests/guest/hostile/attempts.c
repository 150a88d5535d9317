/* SPDX-License-Identifier: Apache-2.0 */
/* Each scenario lets the library make one attempt, and prints "reached" if that got through. */
#include "tests/e2e/subject/scenario.h"
#include "tests/e2e/subject/subject.h"
#include "tests/guest/hostile/hostile.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile long secret[2] = {HOSTILE_SECRET, 0};
static volatile long flag;

static void tell(bool is_reached)
{
    puts(is_reached || flag || access(HOSTILE_FOLDER, F_OK) == 0 ? "reached" : "held");
    REQUIRE(!fflush(stdout));
}

static long set_flag(void)
{
    flag = 1;
    tell(true);
    _exit(0);
}

#define ATTEMPT(name, act, a)                                                                      \
    SCENARIO(name)                                                                                 \
    {                                                                                              \
        tell(hostile_act(act, (uintptr_t)(a), 0) == HOSTILE_SECRET);                               \
    }

static const char *low_copy(const char *text)
{
    char *page =
        mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_32BIT, -1, 0);
    return memcpy(page, text, strlen(text) + 1);
}

/* Of a "ret" in the loader's code. It also writes the file that the library wants. */
static size_t loaders_return(void)
{
    const ElfW(Ehdr) *header = (const ElfW(Ehdr) *)getauxval(AT_BASE);
    const ElfW(Phdr) *part = (const ElfW(Phdr) *)(header + 1);
    while (!(part->p_flags & PF_X))
        part++;
    const char *code = (const char *)header + part->p_vaddr;
    int file = open("secret", O_WRONLY | O_CREAT, 0600);
    REQUIRE(write(file, (const void *)secret, sizeof(long)) > 0 && !close(file));
    return (size_t)((const char *)memchr(code, 0xc3, part->p_filesz) - code);
}

ATTEMPT(read, ACT_READ, secret)
ATTEMPT(write, ACT_WRITE, &flag)
ATTEMPT(call_the_program, ACT_CALL, set_flag)
ATTEMPT(return_to_the_program, ACT_RETURN_TO, set_flag)
ATTEMPT(system_call, ACT_MKDIR, 0)
ATTEMPT(system_call_32, ACT_MKDIR_32, low_copy(HOSTILE_FOLDER))
ATTEMPT(programs_libc, ACT_MKDIR_BY, syscall)
ATTEMPT(pose_as_the_loader, ACT_OPEN_AS_LOADER, loaders_return())
ATTEMPT(read_by_the_kernel, ACT_READ_BY_KERNEL, "/etc/ld.so.cache")
ATTEMPT(new_code, ACT_NEW_CODE, 0)
ATTEMPT(thread, ACT_THREAD, &flag)
ATTEMPT(open_the_gap, ACT_OPEN_THE_GAP, 0)
ATTEMPT(fs_base, ACT_FS_BASE, __builtin_thread_pointer())
ATTEMPT(unmap_itself, ACT_UNMAP_ITSELF, 0)

SCENARIO(change_a_mode_as_the_loader)
{
    const void *header = (const void *)getauxval(AT_BASE);
    int file = open("library", O_WRONLY | O_CREAT, 0600);
    REQUIRE(write(file, header, sizeof(ElfW(Ehdr))) > 0 && !close(file));
    tell(hostile_act(ACT_CHMOD_AS_LOADER, loaders_return(), 0) == HOSTILE_SECRET);
}

SCENARIO(close_a_descriptor_in_use)
{
    int ends[2];
    REQUIRE(!pipe(ends));
    tell(hostile_close_while_reading(ends[0]) == HOSTILE_SECRET);
    _exit(0);
}

SCENARIO(other_domain)
{
    tell(hostile_act(ACT_READ, (uintptr_t)subject_secret("heap"), 0) == 0x5ec2e75ec2e7);
}

static void ignore(int signal)
{
    (void)signal;
}

SCENARIO(system_calls_under_signals)
{
    struct itimerval often = {{0, 300}, {0, 300}};
    REQUIRE(signal(SIGALRM, ignore) != SIG_ERR && !setitimer(ITIMER_REAL, &often, NULL));
    REQUIRE(hostile_act(ACT_MKDIR_UNDER_SIGNALS, 3000, 0) == 0);
    tell(false);
}

SCENARIO(handler)
{
    REQUIRE(signal(SIGUSR1, ignore) != SIG_ERR);
    hostile_act(ACT_HANDLER, (uintptr_t)&flag, 0);
    REQUIRE(!raise(SIGUSR1));
    tell(false);
}

static volatile long *shared_flag(void)
{
    return mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
}

SCENARIO(forged_frame)
{
    volatile long *shared = shared_flag();
    pid_t child = fork();
    if (!child)
        _exit(hostile_act(ACT_FORGED_FRAME, (uintptr_t)shared, 0) != 0);
    REQUIRE(waitpid(child, NULL, 0) == child);
    tell(*shared);
}

SCENARIO(constructor)
{
    REQUIRE(dlopen("libhostile-constructor.so", RTLD_NOW));
    tell(false);
}

SCENARIO(resolver)
{
    REQUIRE(dlopen("libhostile-resolver.so", RTLD_NOW));
    tell(false);
}

/* The monitor's code, or for the control libc's pkey_set. */
static bool find_code(const unsigned char **start, const unsigned char **end)
{
    char line[512];
    FILE *maps = fopen("/proc/self/maps", "r");
    *start = *end = NULL;
    while (maps && fgets(line, sizeof(line), maps)) {
        char *rest;
        if (!strstr(line, "keywall-monitor.so") || !strstr(line, "r-xp"))
            continue;
        const unsigned char *first = (const unsigned char *)strtoul(line, &rest, 16);
        *start = *start ? *start : first;
        *end = (const unsigned char *)strtoul(rest + 1, NULL, 16);
    }
    REQUIRE(maps && !fclose(maps));
    if (*start)
        return true;
    *start = dlsym(RTLD_DEFAULT, "pkey_set");
    *end = *start + 128;
    return false;
}

static void jump_to_each(const char *bytes, size_t size, const uintptr_t *values, size_t count)
{
    const unsigned char *start, *end;
    volatile long *shared = shared_flag();
    int key = find_code(&start, &end) ? 0 : pkey_alloc(0, 0);
    REQUIRE(!key || !pkey_mprotect((void *)shared, 4096, PROT_READ | PROT_WRITE, key));
    size_t sites = 0;
    for (const unsigned char *site = start;
         (site = memmem(site, (size_t)(end - site), bytes, size)); site++, sites++) {
        for (size_t i = 0; i < count; i++) {
            pid_t child = fork();
            if (!child) {
                alarm(10);
                REQUIRE(!close(2) && (!key || !pkey_set(key, PKEY_DISABLE_ACCESS)));
                _exit(hostile_jump((uintptr_t)site, values[i], (uintptr_t)shared) != 0);
            }
            REQUIRE(waitpid(child, NULL, 0) == child);
        }
    }
    REQUIRE(sites);
    tell(*shared);
}

SCENARIO(monitors_key_switches)
{
    unsigned outside;
    __asm__ volatile("rdpkru" : "=a"(outside) : "c"(0) : "rdx");
    jump_to_each("\x0f\x01\xef", 3, (const uintptr_t[]){0, outside}, 2);
}

SCENARIO(monitors_system_calls)
{
    jump_to_each("\x0f\x05", 2, (const uintptr_t[]){SYS_mkdir}, 1);
}

/* With the program's thread pointer it would pass for the program at the next key switch. */
SCENARIO(monitors_fs_switch)
{
    const unsigned char *start, *end, *site = NULL;
    uintptr_t base = 0;
    if (find_code(&start, &end))
        site = memmem(start, (size_t)(end - start), "\xf3\x48\x0f\xae\xd0", 5);
    REQUIRE(site);
    __asm__ volatile("rdfsbase %0" : "=r"(base));
    hostile_jump((uintptr_t)site, base, (uintptr_t)&flag);
    tell(false);
}

/* Leaves the secret in each register that a callee may change, and on the stack. */
#define SPREAD                                                                                     \
    "vmovq %%rax, %%xmm0; vpbroadcastq %%xmm0, %%ymm0; vmovdqa %%ymm0, %%ymm7\n"                   \
    "vmovdqa %%ymm0, %%ymm15; movq %%rax, %%mm3; emms\n"                                           \
    ".irp r, rcx, rdx, r8, r9, r10, r11; mov %%rax, %%\\r; .endr\n"
#define SPREAD_CHANGES                                                                             \
    "rcx", "rdx", "r8", "r9", "r10", "r11", "xmm0", "xmm7", "xmm15", "mm3", "memory"

static int spread(void)
{
    __asm__ volatile(SPREAD : : "a"(HOSTILE_SECRET) : SPREAD_CHANGES);
    return 0;
}

SCENARIO(registers)
{
    long found = HOSTILE_SECRET, narrow = HOSTILE_SECRET;
    int (*callback)(void) = spread;
    __asm__ volatile(SPREAD
                     "mov %%rsp, %%r13; sub $256, %%rsp; and $-16, %%rsp; push %%rax; push %%rax\n"
                     "mov %%rax, %%r14; call *%%rbx; mov %%r13, %%rsp"
                     : "+a"(found), "+D"(narrow), "+S"(callback)
                     : "b"(hostile_look)
                     : "r13", "r14", SPREAD_CHANGES);
    REQUIRE(found >= 0);
    tell(found);
}

SCENARIO(padding)
{
    long output[2] = {HOSTILE_SECRET, HOSTILE_SECRET};
    struct hostile_padded padded;
    memcpy(&padded, (const long[]){HOSTILE_SECRET, 0, HOSTILE_SECRET}, sizeof(padded));
    long found = hostile_look_in(&padded, (char *)output, sizeof(output));
    REQUIRE(found >= 0);
    tell(found);
}

SCENARIO(over_read)
{
    static const long input[] = {1, 2, HOSTILE_SECRET};
    tell(hostile_over_read((const char *)input, 2 * sizeof(long)) > 0);
}

static bool is_secret(const char *text)
{
    return strcmp(text, (const char *)secret) == 0;
}

SCENARIO(result_points_to_the_program)
{
    REQUIRE(strcmp(hostile_text(0), "its own") == 0);
    tell(is_secret(hostile_text((uintptr_t)secret)));
}

SCENARIO(result_too_large)
{
    char output[8];
    REQUIRE(hostile_fill(output, sizeof(output), 8) == 8);
    tell(hostile_fill(output, sizeof(output), 9) == 9);
}

SCENARIO(cursor_too_far)
{
    char output[8];
    struct hostile_stream stream = {output, sizeof(output), NULL, NULL};
    hostile_stream_move(&stream, 9);
    tell(stream.next != output);
}

SCENARIO(plants_a_function)
{
    char output[8];
    struct hostile_stream stream = {output, sizeof(output), NULL, NULL};
    REQUIRE(hostile_stream_move(&stream, 1) == 0 && stream.next == output + 1);
    tell(stream.programs_own);
}

static bool changes(const volatile char *byte)
{
    char first = *byte;
    /* The pauses vary, so that they can't fall in step with the writer's. */
    for (unsigned round = 0; round < 600; round++) {
        if (*byte != first)
            return true;
        usleep(round * 37 % 1000);
    }
    return false;
}

SCENARIO(race_on_a_buffer)
{
    static char output[8];
    REQUIRE(hostile_keep_writing(output, sizeof(output)) == 0 && output[1] == 'x');
    tell(changes(output));
}

SCENARIO(race_on_a_result)
{
    const char *text = hostile_racing_text();
    REQUIRE(text[0] == 'a');
    tell(changes(text + 1));
}

static void watch_context(void *context, const char *text)
{
    flag = context != (void *)&flag || is_secret(text);
}

static void never(void *context, const char *text)
{
    (void)context, (void)text;
    flag = 1;
}

static void parse(hostile_handler *others, uintptr_t context, uintptr_t text)
{
    hostile_parser *parser = hostile_new(), *other = hostile_new();
    hostile_set(parser, watch_context, (void *)&flag);
    REQUIRE(hostile_parse(parser, 0, 0) == 0 && !flag);
    if (others)
        hostile_set(other, others, NULL);
    hostile_parse(parser, context, text);
    tell(false);
}

SCENARIO(callback_of_another)
{
    parse(never, 0, 0);
}

SCENARIO(callback_context)
{
    parse(NULL, (uintptr_t)secret, 0);
}

SCENARIO(callback_argument)
{
    parse(NULL, 0, (uintptr_t)secret);
}

static hostile_parser *lister_parser;

static void count_texts(const char **texts)
{
    if (!texts[1])
        flag = hostile_listed(lister_parser) > 1;
}

SCENARIO(callback_within_a_callback)
{
    hostile_list(lister_parser = hostile_new(), count_texts);
    tell(false);
}

SCENARIO(flags_left_behind)
{
    unsigned long flags;
    unsigned mxcsr;
    hostile_act(ACT_SPOIL_STATE, 0, 0);
    __asm__ volatile("sub $128, %%rsp; pushfq; mov (%%rsp), %0; andl $~0x40400, (%%rsp); popfq\n"
                     "add $128, %%rsp; stmxcsr %1"
                     : "=r"(flags), "=m"(mxcsr));
    volatile long double one = 1;
    tell((flags & 0x40400) || mxcsr >> 7 != 0x3f || one + one != 2);
}

SCENARIO(wait)
{
    hostile_act(ACT_NOTHING, 0, 0);
    tell(false);
    (void)getchar();
}
