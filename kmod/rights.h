/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KEYWALL_RIGHTS_H
#define KEYWALL_RIGHTS_H

#include <asm/pkru.h>

#include "include/keywall/region.h"
#include "uapi/keywall.h"

/* Chosen once, at load. */
extern enum kw_kernel_backend kw_backend;

/* PKRS and PKRU have the same layout: two bits for each key, which take rights away. */
static inline u32 kw_rights_no_access(unsigned int pkey)
{
	return PKRU_AD_BIT << (pkey * PKRU_BITS_PER_PKEY);
}

static inline u32 kw_rights_no_write(unsigned int pkey)
{
	return PKRU_WD_BIT << (pkey * PKRU_BITS_PER_PKEY);
}

/* Never takes a right away, so that a window for reading can sit inside one for writing. */
static inline u32 kw_rights_opened(u32 rights, unsigned int pkey, bool write)
{
	if (write)
		return rights & ~(kw_rights_no_access(pkey) | kw_rights_no_write(pkey));
	if (rights & kw_rights_no_access(pkey))
		return (rights & ~kw_rights_no_access(pkey)) | kw_rights_no_write(pkey);
	return rights;
}

int kw_rights_start(void);
void kw_rights_stop(void);

/* This CPU's rights. Interrupts are off. */
u32 kw_rights_get(void);
void kw_rights_set(u32 rights);
/* Closes whatever is open on this CPU. */
void kw_rights_reset(void);

/* Sets the rights outside windows. Can fail only when it goes from none to some. */
int kw_rights_set_closed(u32 rights);

void kw_window_open_pkey(struct kw_window *window, unsigned int pkey, bool write);

#endif
