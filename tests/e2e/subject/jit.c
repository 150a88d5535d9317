/* SPDX-License-Identifier: Apache-2.0 */
/* Scenarios about memory that is writable and executable at once. */
#include "tests/e2e/subject/scenario.h"
#include "tests/e2e/subject/subject.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define PAGE 4096L
#define RWX (PROT_READ | PROT_WRITE | PROT_EXEC)
#define THREADS 3

static unsigned char *map_code(size_t pages, int kind)
{
    unsigned char *code = mmap(NULL, pages * PAGE, RWX, kind | MAP_ANONYMOUS, -1, 0);
    if (code != MAP_FAILED)
        return code;
    puts("refused");
    exit(0);
}

static void emit(unsigned char *code, unsigned char value)
{
    memcpy(code, (unsigned char[]){0xb8, value, 0, 0, 0, 0xc3}, 6);
}

static int call(const unsigned char *code)
{
    return ((int (*)(void))code)();
}

static long emit_and_call(long code)
{
    emit((unsigned char *)code, 7);
    return call((unsigned char *)code);
}

SCENARIO(jit_turns)
{
    unsigned char *code = map_code(3, MAP_PRIVATE);
    unsigned char *across = code + PAGE - 3;
    for (unsigned char value = 1; value <= 3; value++) {
        emit(code, value);
        emit(across, value + 10);
        printf("%d %d\n", call(code), call(across));
    }
    printf("from a callback: %ld\n", subject_call_back(emit_and_call, (long)code));

    (void)fflush(stdout);
    if (fork() == 0) {
        emit(code, 99);
        _exit(call(code));
    }
    int status = 0;
    REQUIRE(wait(&status) > 0);
    printf("child %d, parent %d\n", WEXITSTATUS(status), call(code));

    REQUIRE(madvise(code, PAGE, MADV_DONTNEED) == 0);
    printf("discarded: %d\n", code[0]);
    REQUIRE(munmap(code + PAGE, PAGE) == 0);
    printf("beside a hole: %ld %ld\n", emit_and_call((long)code),
           emit_and_call((long)code + 2 * PAGE));
}

/* The last write must fault, as it does without Keywall. */
SCENARIO(jit_made_read_only)
{
    unsigned char *code = map_code(1, MAP_PRIVATE);
    emit_and_call((long)code);
    REQUIRE(mprotect(code, PAGE, PROT_READ | PROT_EXEC) == 0);
    printf("%d\n", call(code));
    (void)fflush(stdout);
    emit(code, 1);
    puts("written");
}

/* As V8 does with WebAssembly's code. */
SCENARIO(jit_rights_change)
{
    unsigned char *code = map_code(4, MAP_PRIVATE);
    REQUIRE(mprotect(code + PAGE, 3 * PAGE, PROT_NONE) == 0);
    static const int rights[] = {PROT_READ | PROT_EXEC, PROT_NONE, PROT_READ | PROT_WRITE};
    for (size_t i = 0; i < sizeof(rights) / sizeof(*rights); i++) {
        printf("%ld\n", emit_and_call((long)code));
        REQUIRE(mprotect(code, PAGE, rights[i]) == 0 && mprotect(code, 2 * PAGE, RWX) == 0);
    }

    unsigned char *plain =
        mmap(NULL, 3 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    emit(plain + PAGE, 1);
    REQUIRE(mprotect(plain + PAGE, PAGE, PROT_READ | PROT_EXEC) == 0);
    REQUIRE(mprotect(plain, 3 * PAGE, RWX) == 0);
    printf("%ld\n", emit_and_call((long)plain + PAGE));
}

SCENARIO(jit_writes_next_page)
{
    static const unsigned char store[] = {0xc6, 0x05, 0x40, 0, 0, 0, 1, 0xc3}; /* To 64(%rip). */
    unsigned char *code = map_code(2, MAP_PRIVATE);
    emit_and_call((long)code + PAGE);
    call(memcpy(code + PAGE - sizeof(store), store, sizeof(store)));
    printf("%d\n", code[PAGE + 0x3f]);
}

static atomic_bool finished;

static void *keep_calling(void *code)
{
    while (!finished)
        REQUIRE(call(code) == 42);
    return NULL;
}

/* Other threads run a function, while this one adds more to its page. */
SCENARIO(jit_threads)
{
    pthread_t threads[THREADS];
    unsigned char *code = map_code(1, MAP_PRIVATE);
    long sum = 0;
    emit(code, 42);
    for (size_t i = 0; i < THREADS; i++)
        REQUIRE(pthread_create(&threads[i], NULL, keep_calling, code) == 0);
    for (long i = 1; i < 100; i++)
        sum += emit_and_call((long)code + 16 * i);
    finished = true;
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    printf("%ld\n", sum);
}

SCENARIO(jit_shared)
{
    printf("%ld\n", emit_and_call((long)map_code(1, MAP_SHARED)));
}

SCENARIO(jit_moved)
{
    void *moved = mremap(map_code(1, MAP_PRIVATE), PAGE, 2 * PAGE, MREMAP_MAYMOVE);
    puts(moved == MAP_FAILED ? "refused" : "moved");
}

static long write_own_page(long offset)
{
    static const unsigned char store[] = {0xc6, 0x05, 0x10, 0, 0, 0, 1}; /* movb $1, 16(%rip) */
    unsigned char *code = map_code(2, MAP_PRIVATE) + offset;
    memcpy(code, store, sizeof(store));
    emit(code + sizeof(store), 42);
    return call(code);
}

SCENARIO(jit_self_writing)
{
    printf("%ld\n", subject_call_back(write_own_page, 0));
}

SCENARIO(jit_self_writing_across_pages)
{
    printf("%ld\n", write_own_page(PAGE - 3));
}
