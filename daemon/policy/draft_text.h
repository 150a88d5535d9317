// SPDX-License-Identifier: Apache-2.0
// The pieces of a drafted policy. Whatever the text holds, it stays text in the YAML.
#pragma once

#include <set>
#include <string>

namespace keywall::policy {

std::string scalar(const std::string &text);
// "[a, b]".
std::string list_text(const std::set<std::string> &items);
// A whole line.
std::string comment(std::string_view indent, const std::string &text);

// "libsqlite3.so.0" gives "sqlite3", unless that is taken.
std::string domain_name(const std::string &soname, std::set<std::string> &taken);
// The domain "tls", for under "domains".
std::string tls_domain_text(const std::set<std::string> &keys);

} // namespace keywall::policy
