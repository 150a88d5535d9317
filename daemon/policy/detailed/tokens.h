// SPDX-License-Identifier: Apache-2.0
// The words, numbers and marks of one rule.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace keywall::policy::detailed {

// Thrown at a rule's first fault, and caught where the rule's place in the file is known.
struct Mistake {
    std::string message;
};

// Letters, digits, "_" and ".", starting with a letter or "_".
bool is_word(std::string_view text);

// The text must outlive it. Copy it to look further ahead.
class Tokens {
public:
    explicit Tokens(std::string_view text) : rest_(text) {}

    // Both are empty at the end.
    [[nodiscard]] std::string_view peek() const;
    std::string_view next();

    [[nodiscard]] bool done() const { return peek().empty(); }
    [[nodiscard]] bool at_number() const;
    bool take(std::string_view token);

    // These throw unless it comes next. "what" names it in the message.
    void expect(std::string_view token);
    std::string word(std::string_view what);
    int64_t number(std::string_view what);
    [[noreturn]] void refuse(std::string_view what) const;

private:
    std::string_view rest_;
};

} // namespace keywall::policy::detailed
