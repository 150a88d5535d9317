/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/gates/unwind.h"

#include "sdk/monitor/base/string.h"
#include "sdk/monitor/code/objects.h"
#include "sdk/monitor/domains/confine.h"
#include "sdk/monitor/domains/domain.h"
#include "sdk/monitor/gates/gate.h"
#include "sdk/monitor/process/libc.h"
#include "sdk/monitor/report.h"
#include "sdk/monitor/sdk/sdk.h"

enum { DWARF_RAX = 0, DWARF_RDX = 1, DWARF_RBX = 3 };

/* Makes the gate's exit call rdx with rax, as if the gate's caller had. */
static void continue_outside(struct kw_slot *slot)
{
    slot->caller_sp -= sizeof(uintptr_t);
    *(uintptr_t *)slot->caller_sp = (uintptr_t)kw_continue_outside;
}

_Unwind_Reason_Code kw_gate_personality(int version, _Unwind_Action actions,
                                        _Unwind_Exception_Class class,
                                        struct _Unwind_Exception *exception,
                                        struct _Unwind_Context *context)
{
    (void)version;
    (void)class;
    const struct kw_domain *domain = kw_current_domain();
    if (!domain || !(actions & _UA_CLEANUP_PHASE))
        return _URC_CONTINUE_UNWIND;

    /* An unwinder that doesn't export these can't leave the domain, and ends the program. */
    const struct kw_object *unwinder = kw_object_at((uintptr_t)__builtin_return_address(0));
    if (!unwinder)
        return _URC_FATAL_PHASE2_ERROR;
    __auto_type get = (__typeof__(&_Unwind_GetGR))kw_image_find(&unwinder->image, "_Unwind_GetGR");
    __auto_type set = (__typeof__(&_Unwind_SetGR))kw_image_find(&unwinder->image, "_Unwind_SetGR");
    uintptr_t resume = kw_image_find(&unwinder->image, "_Unwind_Resume");
    if (!get || !set || !resume)
        return _URC_FATAL_PHASE2_ERROR;

    continue_outside((struct kw_slot *)get(context, DWARF_RBX));
    set(context, DWARF_RAX, (uintptr_t)exception);
    set(context, DWARF_RDX, resume);
    return _URC_INSTALL_CONTEXT;
}

_Unwind_Reason_Code kw_catching_personality(int version, _Unwind_Action actions,
                                            _Unwind_Exception_Class class,
                                            struct _Unwind_Exception *exception,
                                            struct _Unwind_Context *context)
{
    (void)version;
    (void)class;
    if (actions & _UA_SEARCH_PHASE)
        return _URC_HANDLER_FOUND;
    const struct kw_object *unwinder = kw_object_at((uintptr_t)__builtin_return_address(0));
    if (!unwinder)
        return _URC_FATAL_PHASE2_ERROR;
    __auto_type set = (__typeof__(&_Unwind_SetGR))kw_image_find(&unwinder->image, "_Unwind_SetGR");
    __auto_type go = (__typeof__(&_Unwind_SetIP))kw_image_find(&unwinder->image, "_Unwind_SetIP");
    uintptr_t rethrow = kw_image_find(&unwinder->image, "_Unwind_Resume_or_Rethrow");
    if (!set || !go || !rethrow)
        return _URC_FATAL_PHASE2_ERROR;
    set(context, DWARF_RAX, (uintptr_t)exception);
    set(context, DWARF_RDX, rethrow);
    go(context, (uintptr_t)kw_call_caught);
    return _URC_INSTALL_CONTEXT;
}

/* glibc keeps rsp in word 6, XORed with the thread's pointer guard and rotated. */
static uintptr_t saved_sp(const struct __jmp_buf_tag *target)
{
    uintptr_t mangled = (uintptr_t)target->__jmpbuf[6];
    uintptr_t guard;
    __asm__("mov %%fs:0x30, %0" : "=r"(guard));
    return (mangled >> 17 | mangled << 47) ^ guard;
}

struct jump {
    struct __jmp_buf_tag target;
    kw_longjmp_function *function;
    int value;
};

static _Noreturn void finish_jump(struct jump *jump)
{
    kw_crossings_abandon(saved_sp(&jump->target));
    jump->function(&jump->target, jump->value);
    __builtin_trap();
}

static _Noreturn void jump_with(kw_longjmp_function *function, struct __jmp_buf_tag *target,
                                int value)
{
    const struct kw_domain *domain = kw_current_domain();
    struct kw_slot *slot = domain ? kw_slot_at(domain, kw_stack_pointer()) : NULL;
    if (kw_is_confined(domain)) {
        if (kw_slot_at(domain, saved_sp(target)) != slot)
            kw_gate_fault(domain, "tried a longjmp out of a confined library");
        kw_confined_jump(target, value ? value : 1);
    }
    if (!slot && !kw_stack_owner(saved_sp(target)))
        kw_crossings_abandon(saved_sp(target));
    if (!slot || kw_contains(domain->stacks, saved_sp(target))) {
        function(target, value);
        __builtin_trap();
    }
    if (kw_is_strict(domain))
        kw_gate_fault(domain, "left an entry point by longjmp");
    /* The buffer may lie in the domain. A cancellation buffer has no room for a signal mask. */
    struct jump *jump = (struct jump *)((slot->caller_sp - sizeof(*jump)) & -16UL);
    slot->caller_sp = (uintptr_t)jump - sizeof(uintptr_t);
    memcpy(&jump->target, target,
           target->__mask_was_saved ? sizeof(*target)
                                    : offsetof(struct __jmp_buf_tag, __saved_mask));
    jump->function = function;
    jump->value = value;
    continue_outside(slot);
    uintptr_t gate_exit = ((const uintptr_t *)slot->top)[-1];
    kw_exit_gate(slot, gate_exit, (uintptr_t)jump, (uintptr_t)finish_jump);
}

void kw_longjmp(struct __jmp_buf_tag *target, int value)
{
    jump_with(kw_libc.longjmp, target, value);
}

void kw_longjmp_checked(struct __jmp_buf_tag *target, int value)
{
    jump_with(kw_libc.longjmp_checked, target, value);
}
