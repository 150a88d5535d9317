/* SPDX-License-Identifier: Apache-2.0 */
/* The labels of pku_shadow.S. */
#ifndef KEYWALL_MONITOR_GATES_PKU_SHADOW_H
#define KEYWALL_MONITOR_GATES_PKU_SHADOW_H

extern char kw_shadow_write[], kw_shadow_write_end[];
extern char kw_shadow_open[], kw_shadow_shut[], kw_shadow_written[];
extern char kw_shadow_store[], kw_shadow_stored[], kw_shadow_inside[];
extern char kw_shadow_mismatch[], kw_shadow_report[], kw_shadow_reported[];

#endif
