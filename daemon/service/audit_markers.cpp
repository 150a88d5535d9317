// SPDX-License-Identifier: Apache-2.0
#include "daemon/service/audit_markers.h"

#include "daemon/base/files.h"
#include "daemon/policy/policy_files.h"

namespace keywall::service {

std::string audit_directory(const std::string &policy_directory)
{
    const size_t end = policy_directory.find_last_not_of('/') + 1;
    return directory_name(policy_directory.substr(0, end)) + "/audit.d";
}

Result<std::set<std::string>> read_audit_markers(const std::string &directory)
{
    const auto names = list_directory(directory);
    if (!names)
        return names.error().code == ENOENT ? Result<std::set<std::string>>() : fail(names.error());
    if (const auto trusted = policy::list_policy_files(directory); !trusted)
        return fail(trusted.error());
    return std::set<std::string>(names->begin(), names->end());
}

} // namespace keywall::service
