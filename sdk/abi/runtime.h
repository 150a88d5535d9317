/* SPDX-License-Identifier: Apache-2.0 */
/*
 * Between the monitor and keywall-runtime, the program that a confined domain's own ld.so starts.
 * The two ship together. The monitor believes nothing that it hears from there.
 */
#ifndef KEYWALL_ABI_RUNTIME_H
#define KEYWALL_ABI_RUNTIME_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define KW_RUNTIME_FILE "keywall-runtime"

/* Its auxiliary vector has the address of a kw_service_function, and the domain's arena. */
enum { KW_AT_SERVICE = 0x4b57, KW_AT_ARENA_START, KW_AT_ARENA_SIZE };

/*
 * The bytes below each of its thread pointers. They are closed, so that the program's code faults
 * if it looks for its thread-local variables there.
 */
#define KW_RUNTIME_TLS_GAP (16UL << 10)

/* As a system call, with a number that the kernel doesn't have. */
enum kw_service {
    /* rest, errno, exports: the thread now waits to be called. end_thread() takes "rest". */
    KW_SERVICE_REST = 0x4b570000,
    KW_SERVICE_STREAM, /* enum kw_stream_work, stream, a, b */
    KW_SERVICE_EXIT,   /* status */
    KW_SERVICE_RESIZE, /* block, size: for one of the program's. A size of 0 frees it. */
    KW_SERVICE_END,
};
typedef long kw_service_function(long service, long a, long b, long c, long d);

enum kw_stream_work {
    KW_STREAM_READ,  /* buffer, size */
    KW_STREAM_WRITE, /* buffer, size */
    KW_STREAM_UNGET, /* byte */
    KW_STREAM_SEEK,  /* offset, whence */
    KW_STREAM_TELL,
    KW_STREAM_FLUSH,
    KW_STREAM_CLOSE,
    KW_STREAM_AT_END,
    KW_STREAM_HAS_ERROR,
    KW_STREAM_CLEAR,
    KW_STREAM_DESCRIPTOR,
};

struct kw_runtime_exports {
    void *(*load)(const char *path); /* Returns a struct link_map, or NULL. */
    const char *(*load_error)(void);
    void (*unload)(void *library);
    int (*new_thread)(void); /* It rests at once. Returns an errno. */
    void (*end_thread)(void *rest);
    /* Takes on the program's locale and its three streams. */
    void (*follow)(const char *locale, void *in, void *out, void *error);
    long (*fork)(void);
    void (*finish)(void); /* As at exit. */
    void *(*realloc)(void *block, size_t size);
    void (*free)(void *block);
    char ***environment;
    const bool *has_fork_handlers;
};

#endif
