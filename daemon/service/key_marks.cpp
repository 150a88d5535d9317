// SPDX-License-Identifier: Apache-2.0
#include "daemon/service/key_marks.h"

#include "daemon/base/proc.h"
#include "sdk/abi/tls.h"

namespace keywall::service {

std::set<std::string> loaded_keys(std::string_view maps)
{
    constexpr std::string_view mark = "/memfd:" KW_TLS_LOADED_MARK;
    std::set<std::string> keys;
    if (maps.find(mark) == std::string_view::npos)
        return keys;
    for (const std::string &file : proc::mapped_files(maps)) {
        if (file.starts_with(mark))
            keys.insert(file.substr(mark.size()));
    }
    return keys;
}

} // namespace keywall::service
