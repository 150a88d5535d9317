// SPDX-License-Identifier: Apache-2.0
// Whether tls-keys can serve a program, going by the TLS library that it has.
#pragma once

#include <set>
#include <string>

#include "daemon/base/result.h"

namespace keywall::keys {

// The sonames of all that a program links, directly or not.
std::set<std::string> linked_libraries(const std::string &program);

// "libraries" are sonames or paths.
bool has_libssl(const std::set<std::string> &libraries);

// Passes a program with no TLS library at all, which may load one later.
Result<> check_tls_library(const std::string &program, const std::set<std::string> &libraries);

} // namespace keywall::keys
