// SPDX-License-Identifier: Apache-2.0
#include "daemon/base/loader_variables.h"

#include "daemon/base/files.h"
#include "daemon/base/text.h"
#include "sdk/abi/grant.h"

namespace keywall {

std::string auditors_with(const std::string &monitor, std::string_view before)
{
    std::string list = monitor;
    for (const std::string_view entry : split(before, ":")) {
        if (!entry.empty() && base_name(entry) != base_name(monitor))
            list.append(":").append(entry);
    }
    return list;
}

std::string tunables_with_room(std::string_view before)
{
    return fmt::format("{}{}{}", KW_STATIC_TLS_TUNABLE, before.empty() ? "" : ":", before);
}

} // namespace keywall
