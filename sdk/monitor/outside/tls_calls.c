/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/outside/tls_calls.h"

#include "sdk/abi/hook_calls.h"
#include "sdk/abi/tls.h"
#include "sdk/include/keywall.h"
#include "sdk/monitor/base/lock.h"
#include "sdk/monitor/lookup/libc.h"
#include "sdk/monitor/outside/confined/instance.h"

#include <linux/close_range.h>
#include <unistd.h>

struct errand {
    long call;
    void *request;
    long result;
    struct kw_lock running;
};

static KW_PLAIN long (*enter)(long call, void *request);

bool kw_tls_find_entry(const char *domain)
{
    enter = (long (*)(long, void *))kw_domain_entry(domain, KW_TLS_ENTRY);
    return enter;
}

static void *run_alone(void *argument)
{
    struct errand *errand = argument;
    if (kw_syscall(SYS_close_range, STDERR_FILENO + 1, ~0U, CLOSE_RANGE_UNSHARE) == 0)
        errand->result = enter(errand->call, errand->request);
    kw_release(&errand->running);
    return NULL;
}

static __attribute__((noinline)) long call_alone(long call, void *request)
{
    struct errand errand = {call, request, -KW_ANSWER_NOT_ALONE, {0}};
    pthread_t thread;
    kw_acquire(&errand.running);
    uint64_t mask = kw_hold_off_handlers();
    if (kw_libc.pthread_create(&thread, NULL, run_alone, &errand) == 0) {
        kw_libc.pthread_detach(thread);
        kw_acquire(&errand.running);
    }
    kw_restore_signals(mask);
    return errand.result;
}

long kw_tls_call(long call, void *request)
{
    long result = enter(call, request);
    return result == -KW_ANSWER_NOT_ALONE ? call_alone(call, request) : result;
}
