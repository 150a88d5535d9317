/* SPDX-License-Identifier: Apache-2.0 */
/*
 * A filter that the program installs also judges the monitor's and the domains' system calls, and
 * could fake their results. So each filter is changed: what it would not allow there gives EPERM.
 * Nothing that the filter forbids becomes allowed.
 */
#ifndef KEYWALL_MONITOR_SECCOMP_H
#define KEYWALL_MONITOR_SECCOMP_H

#include "sdk/monitor/base/sys.h"

/* The operation behind SECCOMP_SET_MODE_FILTER. "program" is a struct sock_fprog outside. */
long kw_install_filter(unsigned flags, uintptr_t program);

#endif
