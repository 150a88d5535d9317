/* SPDX-License-Identifier: Apache-2.0 */
/* The functions of the program's own C library that the monitor's stand-ins call. */
#ifndef KEYWALL_MONITOR_LOOKUP_LIBC_H
#define KEYWALL_MONITOR_LOOKUP_LIBC_H

#include "sdk/monitor/base/sys.h"

#include <dlfcn.h>
#include <pthread.h>
#include <setjmp.h>
#include <spawn.h>
#include <stdio.h>

typedef void kw_longjmp_function(struct __jmp_buf_tag *, int);

/* These run with the rights of whoever calls them, and never with the monitor's. */
struct kw_libc {
    kw_longjmp_function *longjmp;
    kw_longjmp_function *longjmp_checked;
    int (*pthread_create)(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *);
    int (*pthread_detach)(pthread_t);
    int (*pthread_key_create)(pthread_key_t *, void (*)(void *));
    int (*cxa_atexit)(void (*)(void *), void *, void *);
    int (*register_atfork)(void (*)(void), void (*)(void), void (*)(void), void *);
    int *(*errno_location)(void);
    char *(*getenv)(const char *);
    __typeof__(posix_spawn) *posix_spawn;
    __typeof__(posix_spawnp) *posix_spawnp;
    __typeof__(dlmopen) *dlmopen;
    __typeof__(dlsym) *dlsym;
    __typeof__(dlerror) *dlerror;
    __typeof__(dladdr1) *dladdr1;
    /* For a private runtime, which borrows the program's streams and follows its locale. */
    __typeof__(fread) *fread;
    __typeof__(fwrite) *fwrite;
    __typeof__(ungetc) *ungetc;
    __typeof__(fseek) *fseek;
    __typeof__(ftell) *ftell;
    __typeof__(fflush) *fflush;
    __typeof__(fclose) *fclose;
    __typeof__(feof) *feof;
    __typeof__(ferror) *ferror;
    __typeof__(clearerr) *clearerr;
    __typeof__(fileno) *fileno;
    char *(*setlocale)(int, const char *);
    char *(*realpath)(const char *, char *);
    void (*exit)(int);
    /* The first definitions in the process, which may be the program's own. */
    void (*free)(void *);
    void *(*realloc)(void *, size_t);
    size_t (*malloc_usable_size)(void *);
    void *(*aligned_alloc)(size_t, size_t);
    char ***environment;
    FILE **streams[3];
    /* libc's own. */
    void (*own_free)(void *);
    void *(*own_realloc)(void *, size_t);
};

extern struct kw_libc kw_libc;

/* The functions that act for the object that their return address lies in, in gates/callers.S's
 * order. */
#define KW_BY_CALLER 5
extern uintptr_t kw_by_caller[KW_BY_CALLER];

#endif
