// SPDX-License-Identifier: Apache-2.0
// What a library's headers declare, with nothing of the compiler left in it.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <string>
#include <vector>

namespace keywall::headers {

struct Type;

// A parameter or a field.
struct Member {
    std::string name; // May be empty.
    const Type *type = nullptr;
    uint64_t offset = 0;
    bool is_in_union = false;
};

struct Record {
    std::string name;
    uint64_t size = 0;          // 0 if the headers don't define it.
    std::vector<Member> fields; // Those of an embedded struct are here too, as OUTER_INNER.
};

struct Type {
    enum class Kind { nothing, integer, floating, pointer, array, record, function };

    Kind kind = Kind::nothing;
    std::string alias; // The outermost typedef's name.
    uint64_t size = 0;
    bool is_const = false;
    bool is_signed = false;
    bool is_variadic = false;
    const Type *target = nullptr; // What it points to, holds or returns.
    const Record *record = nullptr;
    std::vector<Member> parameters;

    [[nodiscard]] bool points_to(Kind other) const
    {
        return kind == Kind::pointer && target->kind == other;
    }
};

// Its parts point to each other, so it can be moved and not copied.
struct Declarations {
    Declarations() = default;
    Declarations(Declarations &&) = default;
    Declarations &operator=(Declarations &&) = default;

    std::map<std::string, const Type *> functions; // By symbol.
    std::map<std::string, Record> records;
    std::deque<Type> types;
    std::vector<std::string> errors; // The first of each header that didn't compile.
};

} // namespace keywall::headers
