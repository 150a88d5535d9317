/* SPDX-License-Identifier: Apache-2.0 */
/* sdk-bench WHAT prints the cost of something in the SDK, and then that of its baseline. */
#include "sdk/lib/grpc.h"
#include "tests/bench/instructions.h"
#include "tests/e2e/subject/scenario.h"

#include <keywall.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define BATCH 64
#define BATCHES 1000
#define GUESS_SIZE 32

/* In turns, so that both see the same load. */
static void compare(void (*operation)(void), void (*baseline)(void), unsigned calls, int each)
{
    double costs[2] = {1e99, 1e99};
    for (int turn = 0; turn < 10; turn++) {
        double cost = cost_per_call(turn % 2 ? baseline : operation, calls);
        if (cost < costs[turn % 2])
            costs[turn % 2] = cost;
    }
    printf("%f %f\n", costs[0] / each, costs[1] / each);
}

static void hold(void)
{
    REQUIRE(kw_domain_request("bench", 120000) == KW_OK);
}

KW_ENTRY("bench", long, word, void)
{
    return 0;
}

KW_ENTRY("bench", int, half_word, void)
{
    return 0;
}

static void (*volatile gate)(void);
static void (*volatile plain)(void) = (kw_function)word;

static void call_gate(void)
{
    gate();
}

static void call_plain(void)
{
    plain();
}

static void compare_gate(const char *entry)
{
    hold();
    gate = kw_domain_entry("bench", entry);
    compare(call_gate, call_plain, 1000, 1);
}

SCENARIO(gate)
{
    compare_gate("word");
}

SCENARIO(narrow_gate)
{
    compare_gate("half_word");
}

static char socket_path[256];

/* By the same client, and likewise on a new connection. */
static void ask_health(void)
{
    struct kw_grpc_message message = {0};
    REQUIRE(kw_grpc_call(socket_path, "/grpc.health.v1.Health/Check", &message, &message, 120000) ==
            KW_GRPC_OK);
}

SCENARIO(request)
{
    (void)snprintf(socket_path, sizeof(socket_path), "%s/sdk.sock", getenv("KEYWALL_RUNTIME_DIR"));
    compare(hold, ask_health, 20, 1);
}

/* Blocks of 16 to 256 bytes, a batch at a time. */
KW_ENTRY("bench", void, churn, void *(*allocate)(size_t), void (*release)(void *))
{
    void *blocks[BATCH];
    for (size_t batch = 0; batch < BATCHES; batch++) {
        for (size_t i = 0; i < BATCH; i++)
            blocks[i] = allocate(16 + (i * 37 + batch) % 241);
        for (size_t i = 0; i < BATCH; i++)
            release(blocks[i]);
    }
}

static void churn_domain(void)
{
    KW_GATE("bench", churn)(kw_alloc, kw_free);
}

static void churn_glibc(void)
{
    KW_GATE("bench", churn)(malloc, free);
}

SCENARIO(allocation)
{
    hold();
    compare(churn_domain, churn_glibc, 1, BATCH * BATCHES);
}

static const char guess[GUESS_SIZE];
static int (*check_gate)(const char *);
static int helper[2];

KW_ENTRY("bench", int, check, const char *outside)
{
    char copy[GUESS_SIZE];
    return kw_copy_in(copy, outside, GUESS_SIZE) == KW_OK &&
           memcmp(copy, kw_state(GUESS_SIZE), GUESS_SIZE) == 0;
}

static void ask_vault(void)
{
    REQUIRE(check_gate(guess));
}

static void ask_helper(void)
{
    char right = 0;
    REQUIRE(write(helper[0], guess, GUESS_SIZE) > 0 && read(helper[0], &right, 1) > 0 && right);
}

SCENARIO(vault)
{
    REQUIRE(socketpair(AF_UNIX, SOCK_STREAM, 0, helper) == 0);
    if (fork() == 0) {
        close(helper[0]);
        for (char copy[GUESS_SIZE]; read(helper[1], copy, GUESS_SIZE) > 0;) {
            char right = (char)(memcmp(copy, guess, GUESS_SIZE) == 0);
            REQUIRE(write(helper[1], &right, 1) == 1);
        }
        _exit(0);
    }
    hold();
    check_gate = KW_GATE("bench", check);
    compare(ask_vault, ask_helper, 300, 1);
}
