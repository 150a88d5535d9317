// SPDX-License-Identifier: Apache-2.0
// The result type: a value, or one sentence that says what failed and why.
#pragma once

#include <cerrno>
#include <string>
#include <system_error>
#include <utility>

#include <fmt/core.h>
#include <tl/expected.hpp>

namespace keywall {

struct Error {
    std::string message;
    int code = 0; // The errno behind it, if any.
};

template <typename T = void> using Result = tl::expected<T, Error>;
using Failure = tl::unexpected<Error>;

template <typename... Args> Failure fail(fmt::format_string<Args...> format, Args &&...args)
{
    return Failure(Error{fmt::format(format, std::forward<Args>(args)...)});
}

// Appends what errno says. Call it straight after the call that failed.
template <typename... Args> Failure fail_errno(fmt::format_string<Args...> format, Args &&...args)
{
    const int code = errno;
    return Failure(Error{fmt::format(format, std::forward<Args>(args)...) + ": " +
                             std::generic_category().message(code),
                         code});
}

// Passes an error on, behind some context.
template <typename... Args>
Failure fail(const Error &cause, fmt::format_string<Args...> format, Args &&...args)
{
    return Failure(
        Error{fmt::format(format, std::forward<Args>(args)...) + ": " + cause.message, cause.code});
}

// Passes an error on unchanged.
inline Failure fail(const Error &cause)
{
    return Failure(cause);
}

} // namespace keywall
