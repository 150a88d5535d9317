/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/outside/confined/streams.h"

#include "sdk/monitor/base/format.h"
#include "sdk/monitor/base/string.h"
#include "sdk/monitor/inside/notes.h"
#include "sdk/monitor/lookup/lent.h"
#include "sdk/monitor/lookup/libraries.h"
#include "sdk/monitor/outside/confined/descriptors.h"
#include "sdk/monitor/outside/confined/instance.h"
#include "sdk/monitor/outside/confined/runtime.h"
#include "sdk/monitor/outside/confined/strays.h"
#include "sdk/monitor/report/report.h"

void kw_lend_stream(const struct kw_domain *domain, uintptr_t stream)
{
    if (!kw_contains(domain->arena, stream))
        *kw_note(domain, KW_NOTE_STREAM, stream, 0) = 1;
}

int kw_fclose(FILE *stream)
{
    kw_each_domain (domain) {
        uintptr_t *note = kw_note_find(domain, KW_NOTE_STREAM, (uintptr_t)stream);
        if (note)
            kw_note_drop(note);
    }
    return kw_libc.fclose(stream);
}

static int standard_number(const FILE *stream)
{
    int number = KW_COUNT(kw_libc.streams) - 1;
    while (number >= 0 && *kw_libc.streams[number] != stream)
        number--;
    return number;
}

static bool is_lent(const struct kw_domain *domain, const FILE *stream, int number)
{
    bool has_files = domain->rule->confined_syscalls & (KW_SYSCALLS_FILES | KW_SYSCALLS_NETWORK);
    return kw_note_find(domain, KW_NOTE_STREAM, (uintptr_t)stream) ||
           (number >= 0 && (has_files || kw_profile_lends(domain, KW_RULE_STREAM, number)));
}

static long work_on(const struct kw_domain *domain, FILE *stream, long work, long a, long b)
{
    switch (work) {
    case KW_STREAM_READ:
        return (long)kw_libc.fread((void *)a, 1, (size_t)b, stream);
    case KW_STREAM_WRITE:
        return (long)kw_libc.fwrite((const void *)a, 1, (size_t)b, stream);
    case KW_STREAM_UNGET:
        return kw_libc.ungetc((int)a, stream);
    case KW_STREAM_SEEK:
        return kw_libc.fseek(stream, a, (int)b);
    case KW_STREAM_TELL:
        return kw_libc.ftell(stream);
    case KW_STREAM_FLUSH:
        return kw_libc.fflush(stream);
    case KW_STREAM_CLOSE:
        return kw_fclose(stream);
    case KW_STREAM_AT_END:
        return kw_libc.feof(stream);
    case KW_STREAM_HAS_ERROR:
        return kw_libc.ferror(stream);
    case KW_STREAM_CLEAR:
        kw_libc.clearerr(stream);
        return 0;
    default:
        kw_lend_descriptor(domain, kw_libc.fileno(stream));
        return kw_libc.fileno(stream);
    }
}

/* The library can unmap its bytes, and the fault must not come while libc holds the stream's lock.
 */
static long relay(const struct kw_domain *domain, FILE *stream, long work, struct kw_range bytes)
{
    char piece[KW_PAGE];
    size_t done = 0;
    for (size_t size = 0, moved = 0; done < bytes.size && moved == size; done += moved) {
        size = kw_min(bytes.size - done, sizeof(piece));
        if (work == KW_STREAM_WRITE)
            memcpy(piece, (const char *)bytes.start + done, size);
        moved = (size_t)work_on(domain, stream, work, (long)piece, (long)size);
        if (work == KW_STREAM_READ)
            memcpy((char *)bytes.start + done, piece, moved);
    }
    return (long)done;
}

long kw_serve_stream(struct kw_crossing *crossing, const struct kw_syscall_frame *frame)
{
    const struct kw_domain *domain = crossing->domain;
    const long *a = frame->arguments;
    FILE *stream = (FILE *)a[1];
    struct kw_range bytes = {(uintptr_t)a[2], (size_t)a[3]};
    /* libstdc++ flushes the two outputs at exit, though it has written nothing. */
    int number = standard_number(stream);
    if (!is_lent(domain, stream, number) && !(number > 0 && a[0] == KW_STREAM_FLUSH)) {
        static const char *const names[] = {"stdin", "stdout", "stderr"};
        char remedy[64] = "give the parameter that passed it the rule \"stream\"";
        if (number >= 0)
            kw_format(remedy, sizeof(remedy), "add %s to the profile's \"lends\"", names[number]);
        kw_note_finding(crossing, KW_FOUND_STREAM, (uint64_t)number, (uintptr_t)stream, "");
        struct kw_violation violation = {
            .cause = KW_CAUSE_CONFINED_CALL,
            .domain = domain,
            .code = crossing->lending ? crossing->lending->detour->target : 0,
            .detail = kw_protected_library_name(domain)};
        kw_breach(&violation, "used a stream that was not lent to confined domain \"%s\" (%s; %s),",
                  domain->rule->name, violation.detail, remedy);
    }
    bool is_transfer = a[0] == KW_STREAM_READ || a[0] == KW_STREAM_WRITE;
    if (is_transfer && !kw_may_read(domain, bytes))
        kw_stop_for(domain, "gave a stream the program's memory");
    if (a[0] == KW_STREAM_READ && !kw_in_arena(domain, bytes) && !kw_lent_for(domain, bytes))
        kw_stray_write(crossing, bytes, frame->resume);

    int *librarys = crossing->strand->error, *programs = kw_libc.errno_location();
    *programs = librarys ? *librarys : 0;
    long result = is_transfer && kw_is_blind(domain) ? relay(domain, stream, a[0], bytes)
                                                     : work_on(domain, stream, a[0], a[2], a[3]);
    if (librarys)
        *librarys = *programs;
    return result;
}
