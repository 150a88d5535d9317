// SPDX-License-Identifier: Apache-2.0
#include "daemon/kernel/edited_map.h"

#include <bpf/bpf.h>

namespace keywall {

Result<EditedMap::Entries> entries_of(int map)
{
    bpf_map_info info{};
    std::uint32_t size = sizeof info;
    if (bpf_obj_get_info_by_fd(map, &info, &size) != 0)
        return fail_errno("can't read a map of the hooks");
    EditedMap::Entries entries;
    std::string key(info.key_size, '\0');
    std::string value(info.value_size, '\0');
    for (const void *last = nullptr; bpf_map_get_next_key(map, last, key.data()) == 0;) {
        if (bpf_map_lookup_elem(map, key.data(), value.data()) == 0)
            entries[key] = value;
        last = key.data();
    }
    return entries;
}

Result<> EditedMap::become(int map, const Entries &wanted)
{
    if (!present_) {
        auto entries = entries_of(map);
        if (!entries)
            return fail(entries.error());
        present_ = std::move(*entries);
    }
    for (const auto &[key, value] : wanted) {
        if (const auto old = present_->find(key); old != present_->end() && old->second == value)
            continue;
        if (bpf_map_update_elem(map, key.data(), value.data(), BPF_ANY) != 0)
            return errno == E2BIG ? fail("the hooks have no room for more containers")
                                  : fail_errno("can't give the kernel a container's rules");
        (*present_)[key] = value;
    }
    std::erase_if(*present_, [&](const auto &entry) {
        return !wanted.contains(entry.first) && bpf_map_delete_elem(map, entry.first.data()) == 0;
    });
    return {};
}

} // namespace keywall
