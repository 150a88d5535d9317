/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KEYWALL_CANARY_H
#define KEYWALL_CANARY_H

/* Shows with real faults that the back end holds. Runs at load, before there is a policy. */
int kw_canary_test(void);

#endif
