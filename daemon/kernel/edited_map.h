// SPDX-License-Identifier: Apache-2.0
// A BPF hash map that is edited in place, while the hooks read it.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "daemon/base/result.h"

namespace keywall {

class EditedMap {
public:
    using Entries = std::map<std::string, std::string>; // The bytes of keys and values.

    template <typename T> static std::string bytes_of(const T &value)
    {
        return {reinterpret_cast<const char *>(&value), sizeof value};
    }

    // Adds and changes entries before it removes any. Nothing else may write to the map.
    Result<> become(int map, const Entries &wanted);

private:
    std::optional<Entries> present_; // Read at the first call.
};

// All that a map holds now.
Result<EditedMap::Entries> entries_of(int map);

} // namespace keywall
