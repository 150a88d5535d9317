// SPDX-License-Identifier: Apache-2.0
#include "sdk/returns/gcc/options.h"

#include "sdk/returns/gcc/gcc.h"

#include <plugin-version.h>

int plugin_is_GPL_compatible;

namespace keywall::gcc {
namespace {

bool read_option(const std::string &key, const char *value, Options &options)
{
    const std::map<std::string, Scope> scopes{
        {"char", Scope::characters}, {"strong", Scope::strong}, {"all", Scope::all}};
    if (key == "scope" && value != nullptr && scopes.count(value) != 0)
        options.scope = scopes.at(value);
    else if (key == "strict" && value == nullptr)
        options.strict = true;
    else
        return false;
    return true;
}

} // namespace

bool read_options(const plugin_name_args &plugin, const plugin_gcc_version &version,
                  Options &options)
{
    // Debian's updates change the date and the configuration, and keep the interface.
    if (strcmp(version.basever, gcc_version.basever) != 0) {
        error("the Keywall plugin was built for GCC %s, and this is %s", gcc_version.basever,
              version.basever);
        return false;
    }
    for (int i = 0; i < plugin.argc; i++) {
        const auto &[key, value] = plugin.argv[i];
        if (!read_option(key, value, options)) {
            error("the Keywall plugin has no option %<%s%s%s%>; use %<scope=char%>, "
                  "%<scope=strong%>, %<scope=all%> or %<strict%>",
                  key, value != nullptr ? "=" : "", value != nullptr ? value : "");
            return false;
        }
    }
    return true;
}

} // namespace keywall::gcc
