/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KEYWALL_DEVICE_H
#define KEYWALL_DEVICE_H

int kw_device_start(void);
void kw_device_stop(void);

#endif
