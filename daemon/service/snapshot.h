// SPDX-License-Identifier: Apache-2.0
// A set of policies as one file, which needs neither their files nor their programs to be used.
//
// It is the line "keywall-policies-2", then netstrings ("3:abc,"), then the CRC-32 of all that, as
// eight hex digits and a newline. Numbers are decimal, and a list starts with its length. It is
// written aside, synced and renamed. One of another format, or that others could write, is reported
// and not used.
//
// The set: the policies' directory, and a list of policies.
//
// A policy: name; file; flags; 1 if it has an audit marker; its grant, or nothing; a list of
// program and unit; a list of key and line; the module's interface version, or 0 if no kernel
// section follows; its text if it is for containers, or nothing. Version 1 lacks the last.
//
// A kernel section: struct kw_kernel_policy; its line and column; a list of those for the regions,
// and one for the rules.
#pragma once

#include <string>
#include <string_view>

#include "daemon/base/result.h"
#include "daemon/service/policies.h"

namespace keywall::service {

struct Snapshot {
    std::string directory; // That the policies were read from.
    Policies policies;
};

// The same policies always give the same bytes.
std::string encode_snapshot(const std::string &directory, const Policies &policies);
Result<Snapshot> decode_snapshot(std::string_view bytes);

} // namespace keywall::service
