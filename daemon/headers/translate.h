// SPDX-License-Identifier: Apache-2.0
// From libclang's syntax tree to Declarations.
#pragma once

#include <set>

#include "daemon/headers/clang.h"
#include "daemon/headers/declarations.h"

namespace keywall::headers {

// Adds the wanted functions that the unit declares without an error, and that aren't there yet.
void translate(const Clang &clang, CXTranslationUnit unit, const std::set<std::string> &wanted,
               Declarations &declarations);

} // namespace keywall::headers
