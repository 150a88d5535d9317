// SPDX-License-Identifier: Apache-2.0
// Reads typed values out of the tree. Whatever returns nothing has reported why.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "daemon/policy/tree.h"

namespace keywall::policy {

class Field;

// A key that a map may hold.
struct Key {
    std::string_view name;
    std::function<void(const Field &)> read;
};

// A word that a key may take. One with no value is known, but refused by this release.
struct Choice {
    std::string_view name;
    std::optional<unsigned> value;
};

// A value in the tree, with the key that it stands under. The tree must outlive it.
class Field {
public:
    Field(const Node &root, Diagnostics &diagnostics);

    [[nodiscard]] const std::string &key() const { return key_; }
    [[nodiscard]] const Node &node() const { return *node_; }
    [[nodiscard]] Position key_position() const { return key_position_; }
    [[nodiscard]] Position position() const;
    [[nodiscard]] Diagnostics &diagnostics() const { return *diagnostics_; }
    // Whether this is a map with that key.
    [[nodiscard]] bool has(std::string_view key) const;

    // Both report "KEY: MESSAGE": at the value, and at the key.
    void error(std::string_view message) const;
    void key_error(std::string_view message) const;

    [[nodiscard]] std::optional<std::string> text() const;
    [[nodiscard]] std::optional<uint64_t> number(uint64_t least, uint64_t most) const;
    // In bytes, from "4096" or "64MiB".
    [[nodiscard]] std::optional<uint64_t> size() const;
    [[nodiscard]] std::optional<unsigned> choice(const std::vector<Choice> &choices) const;
    [[nodiscard]] std::optional<bool> boolean() const;

    // The items of a list; a lone scalar counts as a list of one. "[]" is an error unless allowed.
    [[nodiscard]] std::vector<Field> items(bool may_be_empty = false) const;
    // The entries of a map whose keys the user chooses. An empty map is an error.
    [[nodiscard]] std::vector<Field> entries() const;
    // Calls the reader of each key in a map, in the file's order, and reports any other key.
    void read_keys(const std::vector<Key> &keys) const;

    // Whether the key can name a domain or a region.
    [[nodiscard]] bool check_key_is_name() const;

private:
    [[nodiscard]] bool expect(Node::Type type, std::string_view what) const;

    const Node *node_;
    Diagnostics *diagnostics_;
    std::string key_;
    Position key_position_;
};

// Decimal only, with no leading zero: YAML readers differ on whether 010 is eight or ten.
std::optional<uint64_t> parse_decimal(std::string_view text);

// Letters, digits and "_.@+-", starting with a letter, a digit or "_", and short enough for a
// grant.
bool is_name(std::string_view text);

} // namespace keywall::policy
