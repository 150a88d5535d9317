/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KEYWALL_SYSCTL_H
#define KEYWALL_SYSCTL_H

int kw_sysctl_add_hooks(void);
int kw_sysctl_test_hooks(void);

#endif
