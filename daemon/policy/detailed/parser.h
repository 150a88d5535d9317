// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "daemon/policy/detailed/model.h"
#include "daemon/policy/field.h"

namespace keywall::policy::detailed {

// Reads a version 2 file. "keys" has the readers of "version" and "protect".
Profile parse(const Field &root, std::vector<Key> keys);

// Reads its "lent" section, which shares the rest's "optional".
Profile parse_lent(const Field &section, const Profile &rest);

} // namespace keywall::policy::detailed
