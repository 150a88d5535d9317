// SPDX-License-Identifier: Apache-2.0
// A YAML document as a tree with source positions. Aliases and merge keys are already resolved.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "daemon/policy/diagnostics.h"

namespace keywall::policy {

constexpr size_t max_file_size = 1 << 20;
constexpr size_t max_depth = 32;
constexpr size_t max_nodes = 100'000; // After alias expansion.

struct Node;
using NodePointer = std::shared_ptr<const Node>;

struct Entry {
    std::string key;
    Position position; // Of the key.
    NodePointer value; // Never null.
};

struct Node {
    enum class Type { empty, scalar, list, map };

    Type type = Type::empty;
    Position position;
    std::string text;               // Of a scalar.
    std::vector<NodePointer> items; // Of a list.
    std::vector<Entry> entries;     // Of a map; no key stands twice.
};

// Reports every fault that it can. Returns null if there is no tree to go on with.
NodePointer parse_tree(std::string_view bytes, Diagnostics &diagnostics);

} // namespace keywall::policy
