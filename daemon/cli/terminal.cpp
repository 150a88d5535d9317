// SPDX-License-Identifier: Apache-2.0
#include "daemon/cli/terminal.h"

#include <unistd.h>

#include <cstdlib>

#include <fmt/core.h>

#include "daemon/base/text.h"

namespace keywall::cli {
namespace {

std::string_view variable(const char *name)
{
    const char *value = ::secure_getenv(name);
    return value == nullptr ? "" : value;
}

} // namespace

std::string paint(Tone tone, std::string_view text)
{
    static const bool wants_colour =
        ::isatty(STDOUT_FILENO) == 1 && variable("NO_COLOR").empty() && variable("TERM") != "dumb";
    if (!wants_colour || tone == Tone::plain)
        return printable(text);
    constexpr int red = 31;
    constexpr int green = 32;
    constexpr int yellow = 33;
    const int alarm = tone == Tone::bad ? red : yellow;
    return fmt::format("\x1b[{}m{}\x1b[0m", tone == Tone::good ? green : alarm, printable(text));
}

Tone tone_of_level(std::string_view level)
{
    if (level == "full")
        return Tone::good;
    if (level == "basic")
        return Tone::warning;
    return level == "none" ? Tone::bad : Tone::plain;
}

void show_progress(std::string_view step)
{
    if (::isatty(STDERR_FILENO) == 1)
        log_line(fmt::format("{}...", step));
}

} // namespace keywall::cli
