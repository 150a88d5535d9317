// SPDX-License-Identifier: Apache-2.0
// The protected library. Every process that uses the store maps the same table and the same rate
// limit, and none can reach either except through these entry points.
#include "store.h"

#include <keywall.hpp>

#include <algorithm>
#include <array>
#include <cstring>
#include <ctime>

namespace {

constexpr long burst = 20;
constexpr long seconds_per_write = 60; // Once the burst is used up.

struct Text {
    size_t size;
    std::array<char, STORE_TEXT_MAX> bytes;
};

struct Item {
    Text key; // Empty while the place is free.
    Text value;
};

struct Store {
    long paid_until; // Each write adds seconds_per_write.
    std::array<Item, 1024> items;
};

// The only look at the caller's bytes, so it can't change them after a check.
bool copy_in(Text &text, const char *bytes, size_t size)
{
    text = {size, {}};
    return size <= STORE_TEXT_MAX && kw_copy_in(text.bytes.data(), bytes, size) == KW_OK;
}

// The key's item, or the free place where it belongs, or null if the table is full.
const Item *find(const Store &store, const Text &key)
{
    size_t hash = 0;
    for (const char byte : key.bytes)
        hash = hash * 31 + static_cast<unsigned char>(byte);
    for (size_t step = 0; step < store.items.size(); step++) {
        const Item &item = store.items[(hash + step) % store.items.size()];
        if (item.key.size == 0 || std::memcmp(&item.key, &key, sizeof key) == 0)
            return &item;
    }
    return nullptr;
}

} // namespace

KW_ENTRY("kvstore", long, store_put, const char *key, size_t key_size, const char *value,
         size_t value_size)
{
    Item wanted;
    if (key_size == 0 || !copy_in(wanted.key, key, key_size) ||
        !copy_in(wanted.value, value, value_size))
        return STORE_BAD_ARGUMENT;

    const keywall::Transaction<Store> store;
    const Item *place = store ? find(*store, wanted.key) : nullptr;
    if (place == nullptr)
        return STORE_NO_ROOM;
    const long now = std::time(nullptr);
    const long paid_until = std::max(store->paid_until, now) + seconds_per_write;
    if (paid_until > now + burst * seconds_per_write)
        return STORE_LIMITED;

    // A process that is killed between these two leaves neither.
    long *account = store.change(store->paid_until);
    Item *item = store.change(*place);
    if (account == nullptr || item == nullptr)
        return STORE_NO_ROOM;
    *account = paid_until;
    *item = wanted;
    return 0;
}

KW_ENTRY("kvstore", long, store_get, const char *key, size_t key_size, char *value)
{
    Item found;
    if (!copy_in(found.key, key, key_size))
        return STORE_BAD_ARGUMENT;
    {
        const keywall::Transaction<Store> store;
        const Item *item = store ? find(*store, found.key) : nullptr;
        if (item == nullptr || item->key.size == 0)
            return STORE_NOT_FOUND;
        found = *item;
    }
    // After the commit: the caller's memory may be slow to fault in, and others would wait.
    if (kw_copy_out(value, found.value.bytes.data(), found.value.size) != KW_OK)
        return STORE_BAD_ARGUMENT;
    return static_cast<long>(found.value.size);
}
