/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/monitor/base/frame.h"

#include "sdk/monitor/base/state.h"
#include "sdk/monitor/base/string.h"

#define XSAVE_MAGIC 0x46505853U
#define LEGACY_SIZE offsetof(struct kw_fp_state, present)
#define X87_CONTROL_DEFAULT 0x037f

_Static_assert(LEGACY_SIZE == 512 && sizeof(struct kw_fp_state) == 576, "the XSAVE layout");
_Static_assert(sizeof(struct kw_context) == 304, "the kernel's struct ucontext");

bool kw_is_xsave(const struct kw_fp_state *fp)
{
    return fp->magic == XSAVE_MAGIC;
}

size_t kw_fp_size(const struct kw_fp_state *fp)
{
    return kw_is_xsave(fp) ? fp->extended_size : LEGACY_SIZE;
}

void kw_fp_load(struct kw_fp_state *to, const struct kw_fp_state *from)
{
    uint32_t valid = to->mxcsr_mask ? to->mxcsr_mask : 0xffbf;
    memcpy(to, from, offsetof(struct kw_fp_state, magic));
    to->mxcsr &= valid;
    if (!kw_is_xsave(to))
        return;
    /* The frame grows if the thread starts to use AMX in the handler. */
    size_t size = kw_is_xsave(from) ? kw_min(KW_ONCE(from->xsave_size), to->xsave_size) : 0;
    to->present = size ? from->present & to->features : 3;
    if (size > sizeof(*to))
        memcpy(to->extended, from->extended, size - sizeof(*to));
}

void kw_fp_erase(struct kw_fp_state *fp)
{
    uint16_t control = X87_CONTROL_DEFAULT;
    memset(fp->x87_control, 0, sizeof(fp->x87_control));
    memcpy(fp->x87_control, &control, sizeof(control));
    memset(fp->registers, 0, sizeof(fp->registers));
    fp->mxcsr = kw_fixed.mxcsr;
    if (!kw_is_xsave(fp))
        return;
    fp->present = 0;
    memset(fp->extended, 0, fp->xsave_size - sizeof(*fp));
}

/* XRSTOR gives each part that isn't present its first value, but always loads MXCSR. */
void kw_fp_reset(struct kw_fp_state *fp)
{
    if (!kw_is_xsave(fp)) {
        kw_fp_erase(fp);
        return;
    }
    fp->present = 0;
    fp->mxcsr = kw_fixed.mxcsr;
}

uint32_t kw_fp_rights(const struct kw_fp_state *fp)
{
    uint32_t rights = 0;
    if (fp->present >> KW_XSTATE_PKRU & 1)
        memcpy(&rights, (const char *)fp + kw_fixed.pkru_offset, sizeof(rights));
    return rights;
}

void kw_fp_set_rights(struct kw_fp_state *fp, uint32_t rights)
{
    fp->present |= 1UL << KW_XSTATE_PKRU;
    memcpy((char *)fp + kw_fixed.pkru_offset, &rights, sizeof(rights));
}
