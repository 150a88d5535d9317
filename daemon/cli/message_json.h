// SPDX-License-Identifier: Apache-2.0
// The API's messages as the JSON that docs/api.md describes. A new field needs no code here.
#pragma once

#include <google/protobuf/message.h>

#include "daemon/base/json.h"

namespace keywall::cli {

// Into an object that the caller has begun.
Json &write_fields(Json &json, const google::protobuf::Message &message);

// One object, on one line of standard output.
void print_json(const google::protobuf::Message &message);

} // namespace keywall::cli
