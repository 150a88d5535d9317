// SPDX-License-Identifier: Apache-2.0
// An upgrade can point a symlink elsewhere, and the policies in force must follow it.
//
// Profiles and unit files are read again, but not the policy's text. A policy that can't follow is
// tried again every ten seconds; if the new program is unfit, it matches that too, so that the
// hooks stop it or it runs with the old grant. After a start with the last good policies, one
// follows only if its file still compiles to the same, and has no kernel section.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "daemon/service/policies.h"
#include "daemon/service/runtime_dir.h"

namespace keywall::service {

// The standing, with an error for each path that doesn't lead where its policy thinks, as of now.
Standing with_moved_paths(Standing standing, const Policies &policies);

// Compiles each policy with a moved path again, from the text that is in force: an edit of its file
// still waits for a reload. One that can't follow keeps its grant and gets a "follow_error". It
// then matches the new program too, so that this is stopped if the monitor can't protect it.
//
// "check" refuses a policy that can't be installed. Returns nothing if nothing would change.
std::optional<Policies>
follow_moved_paths(const Policies &policies, const RuntimeDir &runtime,
                   const std::function<Result<>(const InstalledPolicy &)> &check);

} // namespace keywall::service
