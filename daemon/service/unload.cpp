// SPDX-License-Identifier: Apache-2.0
#include "daemon/service/unload.h"

#include "daemon/kernel/hooks.h"
#include "daemon/kernel/hooks_pins.h"
#include "daemon/kernel/module.h"
#include "daemon/service/runtime_dir.h"

namespace keywall::service {

Result<> unload()
{
    if (::geteuid() != 0)
        return fail("only root may unload Keywall");
    const RuntimeDir directory(default_runtime_dir);
    const auto lock = directory.claim();
    if (!lock)
        return fail(lock.error(), "can't unload");
    // The hooks go first: while they name a grant that is gone, its program can't start.
    if (auto removed = HookPins::remove_all(Hooks::default_pin_root); !removed)
        return removed;
    const auto lifted = Module().apply(nullptr);
    return directory.remove().and_then([&] { return lifted; });
}

} // namespace keywall::service
