// SPDX-License-Identifier: Apache-2.0
#include "daemon/cli/command_line.h"

#include <algorithm>
#include <cstdio>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "daemon/base/text.h"

namespace keywall::cli {
namespace {

// CLI11 would split "[a,b]" into a list. A NUL, which no argument can hold, hides the bracket.
std::string hide_bracket(const std::string &argument)
{
    return argument.starts_with('[') ? '\0' + argument : argument;
}

std::string show_bracket(std::string argument)
{
    std::erase(argument, '\0');
    return argument;
}

CLI::callback_t append_to(std::vector<std::string> &values)
{
    return [&values](const CLI::results_t &results) {
        std::transform(results.begin(), results.end(), std::back_inserter(values), show_bracket);
        return true;
    };
}

} // namespace

struct CommandLine::State {
    CLI::App app;
    std::vector<std::string> arguments;
};

CommandLine::CommandLine(const std::string &name, const std::string &summary,
                         std::vector<std::string> arguments)
    : state_(std::make_unique<State>())
{
    state_->app.name(name)->description(summary);
    state_->arguments = std::move(arguments);
}

CommandLine::~CommandLine() = default;

void CommandLine::flag(const std::string &names, bool &value, const std::string &help)
{
    state_->app.add_flag(names, value, help);
}

void CommandLine::option(const std::string &names, std::string &value, const std::string &help,
                         Need need)
{
    state_->app.add_option(names, value, help)
        ->required(need == Need::required)
        ->transform(show_bracket)
        ->check([](const std::string &text) { return text.empty() ? "the value is empty" : ""; });
}

void CommandLine::options(const std::string &names, std::vector<std::string> &values,
                          const std::string &help)
{
    state_->app.add_option(names, append_to(values), help)
        ->expected(1)
        ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
}

void CommandLine::operand(const std::string &name, std::string &value, const std::string &help,
                          Need need)
{
    option(name, value, help, need);
}

void CommandLine::operands(const std::string &name, std::vector<std::string> &values,
                           const std::string &help, Need need)
{
    state_->app.add_option(name, append_to(values), help)
        ->expected(1, -1)
        ->allow_extra_args()
        ->required(need == Need::required);
}

void CommandLine::command(std::vector<std::string> &words)
{
    auto &arguments = state_->arguments;
    auto first = arguments.begin();
    while (first != arguments.end() && first->starts_with('-') && *first != "--") {
        const CLI::Option *known = state_->app.get_option_no_throw(*first++);
        if (known != nullptr && known->get_items_expected_min() > 0 && first != arguments.end())
            ++first;
    }
    words.assign(first != arguments.end() && *first == "--" ? first + 1 : first, arguments.end());
    arguments.erase(first, arguments.end());
    state_->app.footer("The command and its arguments follow the options: -- CMD [ARG...]");
}

std::optional<int> CommandLine::parse()
{
    std::vector<std::string> reversed;
    std::transform(state_->arguments.rbegin(), state_->arguments.rend(),
                   std::back_inserter(reversed), hide_bracket);
    try {
        state_->app.parse(reversed);
    } catch (const CLI::CallForHelp &) {
        (void)std::fputs(state_->app.help().c_str(), stdout);
        return 0;
    } catch (const CLI::ParseError &error) {
        log_line(std::string(error.what()) + "; see: " + state_->app.get_name() + " --help");
        return exit_usage;
    }
    return std::nullopt;
}

} // namespace keywall::cli
