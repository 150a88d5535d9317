/* SPDX-License-Identifier: Apache-2.0 */
/* Prints all that a caller could notice, so that a confined run can be compared with a native one.
 */
#include "tests/e2e/profiled/borrower.h"
#include "tests/e2e/subject/scenario.h"

#include <string.h>
#include <zlib.h>

#define ROUNDS 300

static _Alignas(256) unsigned char arena[4096];
static size_t extent;
static unsigned seed;

struct piece {
    unsigned char *start;
    size_t size;
};

static struct piece any_piece(void)
{
    size_t start = rand_r(&seed) % extent;
    return (struct piece){arena + start, 1 + rand_r(&seed) % (extent - start)};
}

/* As another thread might, in the bytes that the library leaves alone. */
static void write_odd_bytes(void)
{
    for (size_t i = 1; i < extent; i += 2)
        arena[i]++;
}

static void stir(void)
{
    struct piece a = any_piece();
    struct piece b = any_piece();
    struct piece source = any_piece();
    unsigned char *end = NULL;
    unsigned char *result = borrower_stir(rand_r(&seed), a.start, a.size, b.start, b.size,
                                          source.start, source.size, &end, write_odd_bytes);
    printf("%td %td ", result - arena, end - arena);
}

static void produce(bool advances)
{
    struct piece to = any_piece();
    struct piece source = any_piece();
    struct borrower_span span = {to.start, to.size, advances ? 0 : rand_r(&seed) % to.size, NULL};
    size_t most = to.size - span.position < source.size ? to.size - span.position : source.size;
    (advances ? borrower_advance : borrower_append)(&span, source.start,
                                                    rand_r(&seed) % (most + 1));
    printf("%td %zu %zu %td ", span.next - arena, span.room, span.position, span.mark - arena);
}

SCENARIO(random_calls)
{
    seed = (unsigned)strtoul(argument, NULL, 10);
    for (int round = 0; round < ROUNDS; round++) {
        extent = sizeof(arena) >> rand_r(&seed) % 10;
        for (size_t i = 0; i < extent; i++)
            arena[i] = (unsigned char)rand_r(&seed);
        stir();
        produce(true);
        produce(false);
        printf("%d %lx\n", borrower_is_zero(any_piece().start), crc32(0, arena, sizeof(arena)));
    }
}

SCENARIO(narrow_results)
{
    int zeros = 0;
    for (size_t i = 0; i < 512; i++) {
        arena[i] = i % 3 == 0;
        zeros += borrower_is_zero(&arena[i]);
    }
    printf("%d\n", zeros);
}

SCENARIO(writes_its_input)
{
    memset(arena, 1, 8);
    borrower_clear_both(arena, arena + 2, 4);
    printf("%d\n", arena[5]);
}

SCENARIO(struct_in_buffer)
{
    struct borrower_span *span = (struct borrower_span *)arena;
    *span = (struct borrower_span){arena, 64, 48, NULL};
    borrower_append(span, arena + 100, 1);
    printf("%d\n", arena[48]);
}

static struct borrower_self self;

SCENARIO(points_into_itself)
{
    for (const char *letter = "abc"; *letter; letter++)
        borrower_put(&self, *letter);
    printf("%s %td\n", self.bytes, self.next - self.bytes);
}

static void set_again(void)
{
    borrower_set(&self, 0x100, NULL);
    self.programs_own++;
}

SCENARIO(reenters)
{
    for (long status = 0xff; status <= 0x1ff; status += 0x100) {
        self.status = 0xff;
        borrower_set(&self, status, set_again);
        printf("%lx %ld\n", self.status, self.programs_own);
    }
}

SCENARIO(overstates)
{
    struct borrower_span span = {arena + 8, 64, 0, NULL};
    borrower_peek(&span, arena, 1UL << 40);
    printf("%d\n", arena[8]);
}

SCENARIO(large_model)
{
    printf("%d\n", borrower_count());
}

SCENARIO(wide_argument)
{
    printf("%ld\n", borrower_last((struct borrower_wide){{[11] = 12}}));
}

static borrower_method *method_from(const char *place)
{
    if (strcmp(place, "code") == 0)
        return borrower_method_in_code();
    if (strcmp(place, "exported") == 0)
        return borrower_exported_methods.first;
    return (strcmp(place, "constant") == 0 ? borrower_constant_methods()
                                           : borrower_variable_methods())
        ->first;
}

SCENARIO(method_writes)
{
    int target = 0;
    method_from(argument)(&target);
    printf("%d\n", target);
}

SCENARIO(methods)
{
    borrower_method *method = method_from("code");
    printf("%d %d %d\n", method(NULL), method_from("constant")(NULL),
           method_from("variable")(NULL));
    printf("%d %d %d\n", method == borrower_constant_methods()->second,
           method == borrower_variable_methods()->second, borrower_recognises(method));
}
