/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KEYWALL_FAULT_H
#define KEYWALL_FAULT_H

int kw_fault_add_hooks(void);
int kw_fault_test_hooks(void);

#endif
