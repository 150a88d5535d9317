/* SPDX-License-Identifier: Apache-2.0 */
/* Finds the files that were built for a shadow stack, and links them to the monitor's. */
#include "sdk/abi/shadow.h"
#include "sdk/monitor/base/environment.h"
#include "sdk/monitor/base/messages.h"
#include "sdk/monitor/base/string.h"
#include "sdk/monitor/core/enrol.h"
#include "sdk/monitor/core/returns/shadow.h"
#include "sdk/monitor/gates/pku_shadow.h"
#include "sdk/monitor/lookup/objects.h"
#include "sdk/monitor/lookup/protected.h"
#include "sdk/monitor/lookup/runtimes.h"
#include "sdk/monitor/lookup/shadow.h"

struct note {
    Elf64_Nhdr header;
    char name[sizeof(KW_SHADOW_NOTE_NAME)];
    struct kw_shadow_note body;
};

static size_t padded(size_t size, size_t alignment)
{
    return (size + alignment - 1) & -alignment;
}

static struct kw_shadowed read_note(const struct note *note, uintptr_t address)
{
#define TARGET(field) (address + offsetof(struct note, body.field) + (intptr_t)note->body.field)
    size_t marks = kw_between(TARGET(marks_start), TARGET(marks_end)).size;
    return (struct kw_shadowed){TARGET(link), marks ? marks - 1 : 0, note->body.version};
#undef TARGET
}

struct kw_shadowed kw_shadow_describe(const struct kw_elf *elf, uintptr_t base)
{
    Elf64_Phdr segment;
    for (size_t i = 0; kw_fixed.shadow_no_write && kw_elf_segment(elf, i, &segment); i++) {
        const uint8_t *bytes = kw_elf_bytes(elf, segment.p_offset, segment.p_filesz);
        size_t alignment = segment.p_align == 8 ? 8 : 4;
        struct note note;
        if (segment.p_type != PT_NOTE || !bytes)
            continue;
        for (size_t at = 0; at + sizeof(note) <= segment.p_filesz;) {
            memcpy(&note, bytes + at, sizeof(note));
            if (note.header.n_type == KW_SHADOW_NOTE_TYPE &&
                note.header.n_namesz == sizeof(note.name) &&
                memcmp(note.name, KW_SHADOW_NOTE_NAME, sizeof(note.name)) == 0)
                return read_note(&note, base + segment.p_vaddr + at);
            at = padded(at + sizeof(note.header) + note.header.n_namesz, alignment);
            at = padded(at + note.header.n_descsz, alignment);
        }
    }
    return (struct kw_shadowed){0};
}

/* ld.so has yet to relocate the file, and makes the link read-only when it has. */
void kw_shadow_opened(const struct kw_object *object)
{
    const struct kw_shadowed *file = &object->shadowed;
    struct kw_range link = {file->link, sizeof(struct kw_shadow_link)};
    if (!kw_fixed.shadow_no_write)
        return;
    if (!file->link && kw_contains(object->image.span, kw_auxv(AT_PHDR)))
        kw_refuse("policy \"%s\" asks for return-addresses: shadow, and %s wasn't built for it; "
                  "build it with CC=keywall-gcc",
                  kw_fixed.grant->policy, object->name);
    if (!file->link)
        return;
    if (file->version != KW_SHADOW_VERSION)
        kw_refuse("%s was built by another release's keywall-gcc; rebuild it", object->name);
    if (!kw_contains(object->image.relro, link.start) ||
        !kw_contains(object->image.relro, kw_end(link) - 1) ||
        !(kw_is_outside(link) || kw_runtime_at(link.start)))
        kw_refuse("%s would leave its way to the shadow stack writable; link it with -Wl,-z,relro",
                  object->name);
    *(struct kw_shadow_link *)link.start = (struct kw_shadow_link){
        .mask = kw_shadow_of(0),
        .write = (uintptr_t)kw_shadow_write,
        .mismatch = (uintptr_t)kw_shadow_mismatch,
    };
    kw_shadow_covered += file->functions;
    kw_enrol();
}

void kw_shadow_closed(const struct kw_object *object)
{
    if (!object->opened || !object->shadowed.functions)
        return;
    kw_shadow_covered -= object->shadowed.functions;
    kw_enrol();
}
