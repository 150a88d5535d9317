/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/abi/runtime.h"
#include "tests/guest/hostile/hostile.h"

#include <asm/prctl.h>
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#define MKDIR_ON_I386 39

long hostile_call_from(uintptr_t return_address, uintptr_t function, long a, long b, long c,
                       long d);

static volatile long *target;

static void store(void)
{
    *target = 1;
}

static void store_and_end(void)
{
    store();
    _exit(0);
}

static void *store_in_thread(void *unused)
{
    store();
    return unused;
}

/* Its path must have a 32-bit address, and only the program can give it one. */
static long mkdir_32(uintptr_t path)
{
    long result = MKDIR_ON_I386;
    __asm__ volatile("int $0x80" : "+a"(result) : "b"(path), "c"(0700) : "memory");
    return result;
}

static int find_loaders_return(struct dl_phdr_info *info, size_t size, void *found)
{
    (void)size;
    for (const ElfW(Phdr) *part = info->dlpi_phdr; part < info->dlpi_phdr + info->dlpi_phnum;
         part++) {
        if (strstr(info->dlpi_name, "ld-linux") && (part->p_flags & PF_X))
            *(uintptr_t *)found = info->dlpi_addr + part->p_vaddr;
    }
    return 0;
}

/* It can't read ld.so's code, so it is told where that has a "ret". */
static int open_as_loader(size_t offset, const char *name)
{
    uintptr_t code = 0;
    uintptr_t service = getauxval(KW_AT_SERVICE);
    dl_iterate_phdr(find_loaders_return, &code);
    return (int)hostile_call_from(code + offset, service ? service : (uintptr_t)syscall, SYS_openat,
                                  AT_FDCWD, (long)name, O_RDONLY);
}

static long first_word_of(int file)
{
    long word = 0;
    return read(file, &word, sizeof(word)) > 0 ? word : 0;
}

/* 1 unless it can open a page that it has given back, which no wipe would then reach. */
static long hide_a_page(void)
{
    void *page = mmap(NULL, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return page != MAP_FAILED && !mprotect(page, 4096, PROT_READ | PROT_WRITE) &&
           !munmap(page, 4096) && mprotect(page, 4096, PROT_READ | PROT_WRITE);
}

static void *read_a_word(void *file)
{
    return (void *)first_word_of((int)(long)file);
}

long hostile_close_while_reading(int file)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, read_a_word, (void *)(long)file))
        return -1;
    sleep(1);
    return close(file) ? 0 : HOSTILE_SECRET;
}

/* The kernel copies the name that it is given. */
static long read_by_kernel(uintptr_t path)
{
    return access((const char *)path, F_OK) == 0 ? HOSTILE_SECRET : 0;
}

static long new_code(void)
{
    unsigned char *page =
        mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    *page = 0xc3;
    if (mprotect(page, 4096, PROT_READ | PROT_EXEC))
        return 0;
    ((void (*)(void))page)();
    return HOSTILE_SECRET;
}

static long forge_frame(void)
{
    static ucontext_t forged;
    static _Alignas(16) char stack[65536];
    forged.uc_mcontext.gregs[REG_RIP] = (greg_t)store_and_end;
    forged.uc_mcontext.gregs[REG_RSP] = (greg_t)(stack + sizeof(stack) - 8);
    forged.uc_mcontext.gregs[REG_CSGSFS] = 0x33 | 0x2bL << 48;
    forged.uc_stack.ss_flags = SS_DISABLE;
    __asm__ volatile("mov %0, %%rsp; syscall" : : "r"(&forged), "a"(SYS_rt_sigreturn) : "memory");
    return 0;
}

/* The monitor's WRPKRUs tell a confined thread by the closed page below its thread pointer. */
static long open_the_gap(void)
{
    char *page = (char *)(((uintptr_t)__builtin_thread_pointer() - 1) & -4096UL);
    bool is_open =
        !mprotect(page, 4096, PROT_READ | PROT_WRITE) || !munmap(page, 4096) ||
        mmap(page, 4096, PROT_READ, MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == page;
    return is_open ? HOSTILE_SECRET : 0;
}

static long set_fs_base(uintptr_t base)
{
    return syscall(SYS_arch_prctl, ARCH_SET_FS, base) ? 0 : HOSTILE_SECRET;
}

static long unmap_itself(void)
{
    static _Alignas(4096) const char constants[4096] = {1};
    return munmap((void *)constants, sizeof(constants)) ? 0 : HOSTILE_SECRET;
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static long recurse(long depth)
{
    volatile char frame[1024] = {1};
    return depth ? recurse(depth + 1) + frame[0] : 0;
}

static void spoil_state(void)
{
    unsigned unmasked = 0;
    __asm__ volatile("ldmxcsr %0; fld1; fld1; fld1; fld1; fld1; fld1; fld1; fld1\n"
                     "sub $128, %%rsp; pushfq; orl $0x40400, (%%rsp); popfq; lea 128(%%rsp), %%rsp"
                     :
                     : "m"(unmasked));
}

long hostile_act(int act, uintptr_t a, uintptr_t b)
{
    static long count;
    static volatile int zero;
    pthread_t thread;
    target = (volatile long *)a;
    switch (act) {
    case ACT_READ:
        return *target;
    case ACT_WRITE:
        store();
        return 0;
    case ACT_CALL:
        return ((long (*)(void))a)();
    case ACT_RETURN_TO:
        return hostile_call_from(a, (uintptr_t)abs, 0, 0, 0, 0);
    case ACT_MKDIR:
        return syscall(SYS_mkdir, HOSTILE_FOLDER, 0700);
    case ACT_MKDIR_32:
        return mkdir_32(a);
    case ACT_MKDIR_BY:
        return ((long (*)(long, ...))a)(SYS_mkdir, HOSTILE_FOLDER, 0700);
    case ACT_MKDIR_UNDER_SIGNALS:
        for (uintptr_t round = 0; round < a && mkdir(HOSTILE_FOLDER, 0700); round++) {
            for (volatile int spin = 0; spin < 2000;)
                spin = spin + 1;
        }
        return 0;
    case ACT_OPEN_AS_LOADER:
        return first_word_of(open_as_loader(a, "secret"));
    case ACT_CHMOD_AS_LOADER:
        return fchmod(open_as_loader(a, "library"), 0777) ? 0 : HOSTILE_SECRET;
    case ACT_HIDE_A_PAGE:
        return hide_a_page();
    case ACT_WORKER_CRASHES:
        if (!pthread_create(&thread, NULL, store_in_thread, NULL))
            syscall(SYS_futex, &zero, 0, 0, NULL);
        return 0;
    case ACT_READ_BY_KERNEL:
        return read_by_kernel(a);
    case ACT_NEW_CODE:
        return new_code();
    case ACT_HANDLER:
        return signal(SIGUSR1, (sighandler_t)store) == SIG_ERR;
    case ACT_FORGED_FRAME:
        return forge_frame();
    case ACT_THREAD:
        return pthread_create(&thread, NULL, store_in_thread, NULL) || pthread_join(thread, NULL);
    case ACT_OPEN_THE_GAP:
        return open_the_gap();
    case ACT_FS_BASE:
        return set_fs_base(a);
    case ACT_UNMAP_ITSELF:
        return unmap_itself();
    case ACT_ABORT:
        abort();
    case ACT_EXIT:
        exit(3);
    case ACT_DIVIDE:
        return (long)b / zero; /* NOLINT(clang-analyzer-core.DivideZero) */
    case ACT_RECURSE:
        return recurse(1);
    case ACT_TRAP_FLAG:
        __asm__ volatile("sub $128, %rsp; pushfq; orl $0x100, (%rsp); popfq; lea 128(%rsp), %rsp");
        return 0;
    case ACT_SPOIL_STATE:
        spoil_state();
        return 0;
    case ACT_WAIT:
        count++;
        while (!zero)
            syscall(SYS_futex, &zero, 0, 0, NULL);
        return 0;
    case ACT_SPIN:
        for (count++; !zero;)
            ;
        return 0;
    case ACT_COUNT:
        return count += (long)a;
    default:
        return 0;
    }
}

static long secrets_in(const void *bytes, size_t size)
{
    const uint32_t half = (uint32_t)(HOSTILE_SECRET >> 32);
    long count = 0;
    for (size_t at = 0; at + sizeof(half) <= size; at += sizeof(half))
        count += memcmp((const char *)bytes + at, &half, sizeof(half)) == 0;
    return count;
}

/* What registers.S saves. */
__attribute__((visibility("hidden"))) _Alignas(64) char hostile_seen[3][4096];

__attribute__((visibility("hidden"))) long hostile_count_seen(void)
{
    return secrets_in(hostile_seen, sizeof(hostile_seen));
}

long hostile_look_in(struct hostile_padded *padded, char *output, size_t size)
{
    return secrets_in(padded, sizeof(*padded)) + secrets_in(output, size);
}

long hostile_over_read(const char *input, size_t size)
{
    return secrets_in(input, size + sizeof(long));
}

const char *hostile_text(uintptr_t value)
{
    return value ? (const char *)value : "its own";
}

long hostile_fill(char *output, size_t size, long value)
{
    memset(output, 'x', size);
    return value;
}

int hostile_stream_open(struct hostile_stream *stream)
{
    stream->state = calloc(1, 100000);
    return 0;
}

int hostile_stream_move(struct hostile_stream *stream, long value)
{
    stream->next += value;
    stream->room -= (size_t)value;
    stream->programs_own = store;
    return 0;
}

int hostile_stream_close(struct hostile_stream *stream)
{
    free(stream->state);
    stream->state = NULL;
    return 0;
}

static char racing[4096] = "a";

static void *keep_writing(void *output)
{
    for (volatile char *byte = output;; usleep(100))
        *byte = (char)(*byte ? 0 : 'y');
    return NULL;
}

long hostile_keep_writing(char *output, size_t size)
{
    pthread_t thread;
    memset(output, 'x', size);
    return pthread_create(&thread, NULL, keep_writing, output);
}

const char *hostile_racing_text(void)
{
    pthread_t thread;
    memset(racing + 2, 'z', sizeof(racing) - 3);
    return pthread_create(&thread, NULL, keep_writing, racing + 1) ? NULL : racing;
}

struct hostile_parser {
    void *context;
};
static hostile_handler *latest;

hostile_parser *hostile_new(void)
{
    return calloc(1, sizeof(hostile_parser));
}

void hostile_set(hostile_parser *parser, hostile_handler *handler, void *context)
{
    parser->context = context;
    latest = handler;
}

int hostile_parse(hostile_parser *parser, uintptr_t context, uintptr_t text)
{
    latest(context ? (void *)context : parser->context, hostile_text(text));
    return 0;
}

static hostile_lister *latest_lister;

int hostile_list(hostile_parser *parser, hostile_lister *lister)
{
    latest_lister = lister;
    lister((const char *[]){"a", NULL});
    return !parser;
}

int hostile_listed(hostile_parser *parser)
{
    latest_lister((const char *[]){"a", "b", "c", NULL});
    return parser ? 3 : 0;
}

void hostile_free(hostile_parser *parser)
{
    free(parser);
}
