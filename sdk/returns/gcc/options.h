// SPDX-License-Identifier: Apache-2.0
#pragma once

namespace keywall::gcc {

enum class Scope { characters, strong, all };

struct Options {
    Scope scope = Scope::strong;
    bool strict = false;
};

// Exempts a function.
constexpr const char *opt_out = "no_shadow_stack";

} // namespace keywall::gcc
