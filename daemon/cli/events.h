// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "daemon/base/json.h"
#include "keywall/v1/keywall.pb.h"

namespace keywall::cli {

void write_event(Json &json, const v1::Event &event);

} // namespace keywall::cli
