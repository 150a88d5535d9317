// SPDX-License-Identifier: Apache-2.0
#include "daemon/learn/new_files.h"

#include <filesystem>

#include "daemon/base/files.h"

namespace keywall::learn {

std::string policy_file_in(const std::string &directory, const run::Command &command)
{
    return fmt::format("{}/{}.yaml", directory, base_name(command.file));
}

std::string profile_file_in(const std::string &directory, const std::string &soname)
{
    return fmt::format("{}/profiles.d/{}.yaml", directory, base_name(soname));
}

Result<> check_new(const std::string &path)
{
    std::error_code error;
    if (std::filesystem::exists(path, error))
        return fail("{} exists; remove it, or choose another --output", path);
    return {};
}

Result<> write_new(const std::string &path, const std::string &text)
{
    return check_new(path).and_then([&] {
        std::error_code error;
        if (std::filesystem::create_directories(directory_name(path), error))
            std::filesystem::permissions(directory_name(path), std::filesystem::perms(0755), error);
        return replace_file(path, text, 0644);
    });
}

} // namespace keywall::learn
