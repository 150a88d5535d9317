// SPDX-License-Identifier: Apache-2.0
#include "daemon/policy/markers.h"

#include "daemon/base/files.h"
#include "daemon/policy/policy_files.h"

namespace keywall::policy {

std::string marker_directory(const std::string &policy_directory, Marker marker)
{
    const size_t end = policy_directory.find_last_not_of('/') + 1;
    return directory_name(policy_directory.substr(0, end)) +
           (marker == Marker::audit ? "/audit.d" : "/disabled.d");
}

Result<std::set<std::string>> marked_policies(const std::string &policy_directory, Marker marker)
{
    const std::string directory = marker_directory(policy_directory, marker);
    const auto names = list_directory(directory);
    if (!names)
        return names.error().code == ENOENT ? Result<std::set<std::string>>() : fail(names.error());
    if (const auto trusted = list_policy_files(directory); !trusted)
        return fail(trusted.error());
    return std::set<std::string>(names->begin(), names->end());
}

std::string name_of_policy(const std::string &path)
{
    const std::string file = base_name(path);
    return file.substr(0, file.rfind('.'));
}

} // namespace keywall::policy
