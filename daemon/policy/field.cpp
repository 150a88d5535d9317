// SPDX-License-Identifier: Apache-2.0
#include "daemon/policy/field.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <climits>

#include <fmt/core.h>

#include "daemon/base/text.h"
#include "daemon/policy/encoding.h"
#include "daemon/policy/suggest.h"
#include "sdk/abi/grant.h"

namespace keywall::policy {
namespace {

constexpr std::string_view digits = "0123456789";

bool is_clean(std::string_view text)
{
    while (!text.empty()) {
        const auto [code, length] = first_character(text);
        if (length == 0 || is_invisible(code) || code == replacement_character)
            return false;
        text.remove_prefix(length);
    }
    return true;
}

template <typename T> std::vector<std::string_view> names_of(const std::vector<T> &table)
{
    std::vector<std::string_view> names;
    names.reserve(table.size());
    for (const T &row : table)
        names.push_back(row.name);
    return names;
}

template <typename T> const T *find_name(const std::vector<T> &table, std::string_view name)
{
    const auto found =
        std::find_if(table.begin(), table.end(), [&](const T &row) { return row.name == name; });
    return found == table.end() ? nullptr : &*found;
}

} // namespace

std::optional<uint64_t> parse_decimal(std::string_view text)
{
    uint64_t value = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
    if (error != std::errc() || end != text.end() || (text.size() > 1 && text[0] == '0'))
        return std::nullopt;
    return value;
}

bool is_name(std::string_view text)
{
    const auto is_word = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
    const auto is_allowed = [&](char c) {
        return is_word(c) || std::string_view(".@+-").find(c) != std::string_view::npos;
    };
    return !text.empty() && text.size() < KW_NAME_SIZE && is_word(text[0]) &&
           std::all_of(text.begin(), text.end(), is_allowed);
}

Field::Field(const Node &root, Diagnostics &diagnostics)
    : node_(&root), diagnostics_(&diagnostics), key_position_(root.position)
{
}

Position Field::position() const
{
    return node_->position;
}

bool Field::has(std::string_view key) const
{
    return std::any_of(node_->entries.begin(), node_->entries.end(),
                       [&](const Entry &entry) { return entry.key == key; });
}

void Field::error(std::string_view message) const
{
    Field at_value = *this;
    at_value.key_position_ = position();
    at_value.key_error(message);
}

void Field::key_error(std::string_view message) const
{
    const std::string label = is_name(key_) ? key_ : quote(key_);
    diagnostics_->error(key_position_, key_.empty() ? std::string(message)
                                                    : fmt::format("{}: {}", label, message));
}

bool Field::expect(Node::Type type, std::string_view what) const
{
    if (node_->type == type)
        return true;
    if (node_->type == Node::Type::empty)
        error(fmt::format("the value is empty; give {}, or remove the line", what));
    else if (node_->type == Node::Type::scalar)
        error(fmt::format("expected {}, not {}", what, quote(node_->text)));
    else
        error(fmt::format("expected {}, not a {}", what,
                          node_->type == Node::Type::list ? "list" : "map"));
    return false;
}

std::optional<std::string> Field::text() const
{
    if (!expect(Node::Type::scalar, "one value"))
        return std::nullopt;
    const std::string &text = node_->text;
    if (text.empty())
        error("the value is empty; give one value, or remove the line");
    else if (text.size() >= PATH_MAX)
        error(fmt::format("the value is longer than the limit of {} bytes", PATH_MAX - 1));
    else if (!is_clean(text))
        error(quote(text) + " holds an invisible or invalid character; remove it");
    else
        return text;
    return std::nullopt;
}

std::optional<uint64_t> Field::number(uint64_t least, uint64_t most) const
{
    const auto word = text();
    if (!word)
        return std::nullopt;
    const auto value = parse_decimal(*word);
    if (value && *value >= least && *value <= most)
        return value;
    error(fmt::format("{} is not a plain decimal number from {} to {}", quote(*word), least, most));
    return std::nullopt;
}

std::optional<uint64_t> Field::size() const
{
    const auto word = text();
    if (!word)
        return std::nullopt;
    const size_t split_at = std::min(word->find_first_not_of(digits), word->size());
    const auto amount = parse_decimal(std::string_view(*word).substr(0, split_at));
    const auto unit = trim(std::string_view(*word).substr(split_at));
    if (amount && unit.empty())
        return amount;

    std::string advice = "write a whole number and B, KiB, MiB, GiB or TiB, as in 64MiB";
    unsigned shift = 0;
    for (const std::string_view known : {"B", "KiB", "MiB", "GiB", "TiB"}) {
        if (amount && unit == known && *amount <= UINT64_MAX >> shift)
            return *amount << shift;
        if (amount && unit != known &&
            std::toupper(static_cast<unsigned char>(unit[0])) == known[0])
            advice = fmt::format("did you mean \"{}{}\"?", *amount, known);
        shift += 10;
    }
    error(fmt::format("{} is not a size; {}", quote(*word), advice));
    return std::nullopt;
}

std::optional<unsigned> Field::choice(const std::vector<Choice> &choices) const
{
    const auto names = names_of(choices);
    if (!expect(Node::Type::scalar, join({names.begin(), names.end()}, " or ")))
        return std::nullopt;
    const std::string &word = node_->text;
    const Choice *found = find_name(choices, word);
    if (found == nullptr) {
        error(fmt::format("{} is not a value; {}", quote(word), suggestion(word, names)));
        return std::nullopt;
    }
    if (!found->value)
        error(quote(word) + " is not supported by this release");
    return found->value;
}

std::optional<bool> Field::boolean() const
{
    // YAML has three spellings of each.
    if (node_->text == "True" || node_->text == "TRUE")
        return true;
    if (node_->text == "False" || node_->text == "FALSE")
        return false;
    const auto value = choice({{"true", 1}, {"false", 0}});
    return value ? std::optional(*value != 0) : std::nullopt;
}

std::vector<Field> Field::items(bool may_be_empty) const
{
    if (node_->type == Node::Type::scalar)
        return {*this};
    if (!expect(Node::Type::list, "a list"))
        return {};
    if (node_->items.empty() && !may_be_empty)
        error("the list is empty; add an entry, or remove the key");
    std::vector<Field> result;
    for (const NodePointer &item : node_->items)
        result.emplace_back(*this).node_ = item.get();
    return result;
}

std::vector<Field> Field::entries() const
{
    constexpr std::string_view what = "indented \"key: value\" lines";
    if (!expect(Node::Type::map, what))
        return {};
    if (node_->entries.empty())
        error(fmt::format("the map is empty; give {}, or remove it", what));
    std::vector<Field> result;
    for (const Entry &entry : node_->entries) {
        Field &field = result.emplace_back(*entry.value, *diagnostics_);
        field.key_ = entry.key;
        field.key_position_ = entry.position;
    }
    return result;
}

void Field::read_keys(const std::vector<Key> &keys) const
{
    for (const Field &field : entries()) {
        if (diagnostics_->full())
            return;
        const Key *key = find_name(keys, field.key_);
        if (key == nullptr)
            diagnostics_->error(field.key_position_,
                                fmt::format("unknown key {}; {}", quote(field.key_),
                                            suggestion(field.key_, names_of(keys))));
        else
            key->read(field);
    }
}

bool Field::check_key_is_name() const
{
    if (is_name(key_))
        return true;
    diagnostics_->error(key_position_,
                        fmt::format("{} can't be a name; use up to {} letters, digits, \"-\" "
                                    "and \"_\", starting with a letter or a digit",
                                    quote(key_), KW_NAME_SIZE - 1));
    return false;
}

} // namespace keywall::policy
