/* SPDX-License-Identifier: Apache-2.0 */
/* The entry points of libkvstore.so. */
#ifndef KVSTORE_STORE_H
#define KVSTORE_STORE_H

#include <stddef.h>

#define STORE_TEXT_MAX 64

enum { STORE_BAD_ARGUMENT = -1, STORE_NOT_FOUND = -2, STORE_NO_ROOM = -3, STORE_LIMITED = -4 };

long store_put(const char *key, size_t key_size, const char *value, size_t value_size);
/* "value" has room for STORE_TEXT_MAX bytes. Returns how many it got. */
long store_get(const char *key, size_t key_size, char *value);

#endif
