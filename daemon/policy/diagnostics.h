// SPDX-License-Identifier: Apache-2.0
// Errors in policy files, each with its place.
#pragma once

#include <string>
#include <vector>

namespace keywall::policy {

// Both count from 1, columns in characters. The default stands for the whole file.
struct Position {
    unsigned line = 1;
    unsigned column = 1;

    auto operator<=>(const Position &) const = default;
};

struct Diagnostic {
    std::string file;
    Position position;
    std::string message;

    // "file:line:column: message", printable.
    [[nodiscard]] std::string text() const;
};

// Collects the errors of one file.
class Diagnostics {
public:
    // Past this many, a file is not a policy with mistakes, and one last error says so.
    static constexpr size_t limit = 1000;

    explicit Diagnostics(std::string file) : file_(std::move(file)) {}

    void error(Position position, std::string message);
    // An error in another file, which this one depends on.
    void adopt(const Diagnostic &error);

    [[nodiscard]] const std::string &file() const { return file_; }
    [[nodiscard]] size_t count() const { return errors_.size(); }
    [[nodiscard]] bool empty() const { return errors_.empty(); }
    [[nodiscard]] bool full() const { return errors_.size() > limit; }
    // In the file's order, and without the repeats that aliases cause.
    [[nodiscard]] std::vector<Diagnostic> sorted() const;

private:
    std::string file_;
    std::vector<Diagnostic> errors_;
};

} // namespace keywall::policy
