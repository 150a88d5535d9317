// SPDX-License-Identifier: Apache-2.0
// Where drafts go. One never replaces a file, which someone may have edited.
#pragma once

#include "daemon/run/command.h"

namespace keywall::learn {

std::string policy_file_in(const std::string &directory, const run::Command &command);
std::string profile_file_in(const std::string &directory, const std::string &soname);

Result<> check_new(const std::string &path);
Result<> write_new(const std::string &path, const std::string &text);

} // namespace keywall::learn
