// SPDX-License-Identifier: Apache-2.0
// One verb's arguments. CLI11 stays behind this class, because its header is slow to compile.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace keywall::cli {

constexpr int exit_failure = 1;
constexpr int exit_usage = 2;

enum class Need { optional, required };

// Declare each argument with the variable that receives it, then call parse().
class CommandLine {
public:
    CommandLine(const std::string &name, const std::string &summary,
                std::vector<std::string> arguments);
    CommandLine(const CommandLine &) = delete;
    CommandLine &operator=(const CommandLine &) = delete;
    ~CommandLine();

    // "names" is like "--json" or "-o,--output".
    void flag(const std::string &names, bool &value, const std::string &help);
    void option(const std::string &names, std::string &value, const std::string &help,
                Need need = Need::optional);
    // One that may be repeated, with one value each time.
    void options(const std::string &names, std::vector<std::string> &values,
                 const std::string &help);
    void operand(const std::string &name, std::string &value, const std::string &help,
                 Need need = Need::optional);
    void operands(const std::string &name, std::vector<std::string> &values,
                  const std::string &help, Need need = Need::optional);
    // Takes everything from the first operand on, or after "--", untouched. Declare it last.
    void command(std::vector<std::string> &words);

    // Returns a status to exit with after --help or a mistake, which it has reported.
    [[nodiscard]] std::optional<int> parse();

private:
    struct State;
    std::unique_ptr<State> state_;
};

} // namespace keywall::cli
