// SPDX-License-Identifier: Apache-2.0
// Libraries for sound measure buffers in frames. A frame has a sample for each channel, and often
// only the call that made the handle says how many there are.
#pragma once

#include "daemon/headers/draft.h"

namespace keywall::headers {

// Has those calls remember the number, and multiplies each such size by it.
void count_channels(Draft &draft);

} // namespace keywall::headers
