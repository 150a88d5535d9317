/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/inside/unwind.h"

#include "sdk/monitor/base/image.h"
#include "sdk/monitor/gates/call.h"
#include "sdk/monitor/gates/gate.h"
#include "sdk/monitor/gates/handlers.h"
#include "sdk/monitor/lookup/objects.h"
#include "sdk/monitor/lookup/stacks.h"

enum { DWARF_RAX = 0, DWARF_RDX = 1, DWARF_RBX = 3 };

void kw_slot_continue_outside(struct kw_slot *slot)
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

    kw_slot_continue_outside((struct kw_slot *)get(context, DWARF_RBX));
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
