/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KEYWALL_REFUSAL_H
#define KEYWALL_REFUSAL_H

#include <linux/kernel.h>

#include "uapi/keywall.h"

/* Words the reason for the admin, and gives @error back. */
#define kw_refuse(refusal, error, ...) \
	(snprintf((refusal)->reason, sizeof_field(struct kw_kernel_refusal, reason), __VA_ARGS__), \
	 (error))

#endif
