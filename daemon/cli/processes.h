// SPDX-License-Identifier: Apache-2.0
// How the verbs show the API's messages.
#pragma once

#include <string>
#include <vector>

#include "daemon/api/words.h"
#include "keywall/v1/keywall.pb.h"

namespace keywall::cli {

using api::word_for;
using Processes = google::protobuf::RepeatedPtrField<v1::Process>;

std::vector<std::string> to_vector(const google::protobuf::RepeatedPtrField<std::string> &texts);

// One row for each domain of each process.
void print_processes(const Processes &processes);

// To put after the name of a process or a key.
template <typename Message> std::string place_of(const Message &message)
{
    return message.has_container() ? " in " + api::describe(message.container()) : "";
}

} // namespace keywall::cli
