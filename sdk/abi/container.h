/* SPDX-License-Identifier: Apache-2.0 */
/* What keywall-runc mounts in a container, by the paths that they have there. */
#ifndef KEYWALL_ABI_CONTAINER_H
#define KEYWALL_ABI_CONTAINER_H

/* A folder of the container's own, with its grants where a host has its. */
#define KW_CONTAINER_DIRECTORY "/run/keywall"
/* The host's monitor, with the files that stand beside it. */
#define KW_CONTAINER_LIBRARIES KW_CONTAINER_DIRECTORY "/lib"
#define KW_CONTAINER_MONITOR KW_CONTAINER_LIBRARIES "/keywall-monitor.so"
#define KW_CONTAINER_ZYDIS KW_CONTAINER_DIRECTORY "/libZydis.so"

#endif
