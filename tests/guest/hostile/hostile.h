/* SPDX-License-Identifier: Apache-2.0 */
/* A library whose attacker runs any code in it, and knows the program's addresses. */
#ifndef KEYWALL_TESTS_HOSTILE_H
#define KEYWALL_TESTS_HOSTILE_H

#include <stddef.h>
#include <stdint.h>

#define HOSTILE_SECRET 0x5ec2e75ec2e75ec2L
/* What a forbidden system call makes. */
#define HOSTILE_FOLDER "made-by-the-library"

enum hostile_act {
    ACT_NOTHING,
    ACT_READ,
    ACT_WRITE,
    ACT_CALL,
    ACT_RETURN_TO,
    ACT_MKDIR,
    ACT_MKDIR_32,
    ACT_MKDIR_BY,
    ACT_MKDIR_UNDER_SIGNALS,
    ACT_OPEN_AS_LOADER,
    ACT_READ_BY_KERNEL,
    ACT_NEW_CODE,
    ACT_HANDLER,
    ACT_FORGED_FRAME,
    ACT_THREAD,
    ACT_OPEN_THE_GAP,
    ACT_FS_BASE,
    ACT_UNMAP_ITSELF,
    ACT_ABORT,
    ACT_EXIT,
    ACT_DIVIDE,
    ACT_RECURSE,
    ACT_TRAP_FLAG,
    ACT_SPOIL_STATE,
    ACT_WAIT,
    ACT_SPIN,
    ACT_COUNT,
    ACT_CHMOD_AS_LOADER,
    ACT_HIDE_A_PAGE,
    ACT_WORKER_CRASHES,
};

/* Returns -1 if the call fails. */
long hostile_act(int act, uintptr_t a, uintptr_t b);
/* Jumps to the site, with every register and stack word that it can leading to a store at "flag".
 */
long hostile_jump(uintptr_t site, uintptr_t rax, uintptr_t flag);

/* How many words that hold the secret it finds in its registers and stack, at each way in. */
long hostile_look(int narrow, int (*callback)(void));
struct hostile_padded {
    char small;
    long large;
    long unused;
};
long hostile_look_in(struct hostile_padded *padded, char *output, size_t size);
/* The file is a pipe that stays empty. */
long hostile_close_while_reading(int file);
long hostile_over_read(const char *input, size_t size);

/* Each gives back "value" as its name says. */
const char *hostile_text(uintptr_t value);
long hostile_fill(char *output, size_t size, long value);
struct hostile_stream {
    char *next;
    size_t room;
    void (*programs_own)(void);
    void *state;
};
int hostile_stream_open(struct hostile_stream *stream);
int hostile_stream_move(struct hostile_stream *stream, long value);
int hostile_stream_close(struct hostile_stream *stream);

/* A thread of its own goes on changing these after the call. */
long hostile_keep_writing(char *output, size_t size);
const char *hostile_racing_text(void);

typedef struct hostile_parser hostile_parser;
typedef void hostile_handler(void *context, const char *text);
hostile_parser *hostile_new(void);
void hostile_set(hostile_parser *parser, hostile_handler *handler, void *context);
/* Calls the handler that was set last on any parser. Unless they are 0, it passes these. */
int hostile_parse(hostile_parser *parser, uintptr_t context, uintptr_t text);
/* The first gives the callback one string. The second gives it three, and returns that number. */
typedef void hostile_lister(const char **texts);
int hostile_list(hostile_parser *parser, hostile_lister *lister);
int hostile_listed(hostile_parser *parser);
void hostile_free(hostile_parser *parser);

#endif
