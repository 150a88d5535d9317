// SPDX-License-Identifier: Apache-2.0
#pragma once

struct plugin_gcc_version;
struct plugin_name_args;

namespace keywall::gcc {

enum class Scope { characters, strong, all };

struct Options {
    Scope scope = Scope::strong;
    bool strict = false;
};

// False, after an error, if one is wrong or the plugin doesn't fit this GCC.
bool read_options(const plugin_name_args &plugin, const plugin_gcc_version &version,
                  Options &options);

// Exempts a function.
constexpr const char *opt_out = "no_shadow_stack";

} // namespace keywall::gcc
