// SPDX-License-Identifier: Apache-2.0
// Attaches every hook that fits the running kernel, and finds out which guards they really close.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "daemon/base/result.h"
#include "daemon/kernel/hooks_pins.h"

struct kw_hooks;

namespace keywall {

struct LoadedHooks {
    std::shared_ptr<kw_hooks> skeleton;
    NamedLinks probes{};
    std::uint32_t open_guards = 0;       // KW_GUARD() bits.
    std::vector<std::string> failures{}; // Why: a sentence for each route that is open.
};

// Fails only if no policy could be enforced.
Result<LoadedHooks> load_hooks(const HookPins &pins);

} // namespace keywall
