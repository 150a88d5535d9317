// SPDX-License-Identifier: Apache-2.0
// The API's messages in words, for the command and the log alike.
#pragma once

#include <string>
#include <vector>

#include "keywall/v1/keywall.pb.h"

namespace keywall::api {

// The word of the policy language for an enum's name: "read-only" for "OUTSIDE_READ_ONLY".
std::string word_for(const std::string &enum_name);

// "enforce" or "audit".
const char *mode_of(const v1::Policy &policy);

// What an admin must know if the policies in force are not those of the files.
std::string describe(v1::Origin origin);
// As "namespace/pod/name", or by its name alone.
std::string describe(const v1::Container &container);

// Which part a process plays in its service, as "nginx as www-data". Nothing is escaped.
std::string role_of(const v1::Process &process);

// RFC 3339, in UTC.
std::string time_of(const v1::Event &event);
std::string time_text(int64_t unix_nanos);

// One printable line, without the time.
std::string describe(const v1::Event &event);

// A sentence for each read that exposes a key.
std::vector<std::string> exposures(const v1::StatusReply &reply);

} // namespace keywall::api
