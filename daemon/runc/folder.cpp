// SPDX-License-Identifier: Apache-2.0
#include "daemon/runc/folder.h"

#include <sys/stat.h>

#include <cstdlib>
#include <filesystem>

#include "daemon/base/files.h"
#include "daemon/service/runtime_calls.h"
#include "sdk/abi/container.h"

namespace keywall::runc {
namespace {

// An id is unique only under one --root. A running container may be an earlier release's, so the
// function must not change.
std::string start_of_name(const Arguments &arguments)
{
    const std::string whole = arguments.value("root") + "/" + arguments.id;
    uint64_t hash = 0;
    for (const unsigned char byte : std::filesystem::path(whole).lexically_normal().string())
        hash = hash * 0x100000001b3 + byte;
    return fmt::format("{:016x}-", hash);
}

} // namespace

Result<std::string> make_folder(const Arguments &arguments)
{
    // Root in a user namespace must be able to reach it, to mount it.
    if (const auto made = make_own_directory(service::containers_directory, 0711); !made)
        return fail(made.error().code == ENOENT
                        ? Error{"keywalld is not running"}
                        : fail(made.error(), "Keywall needs an engine that runs as root").value());
    std::string folder =
        fmt::format("{}/{}XXXXXX", service::containers_directory, start_of_name(arguments));
    if (::mkdtemp(folder.data()) == nullptr)
        return fail_errno("can't make {}", folder);
    return make_own_directory(folder, 0755)
        .and_then([&] {
            return make_own_directory(folder + "/" + base_name(KW_CONTAINER_LIBRARIES), 0755);
        })
        .and_then(
            [&] { return replace_file(folder + "/" + base_name(KW_CONTAINER_ZYDIS), "", 0644); })
        .map([&] { return folder; });
}

std::vector<std::string> folders_of(const Arguments &arguments)
{
    const std::string start = start_of_name(arguments);
    std::vector<std::string> folders;
    for (const std::string &name :
         list_directory(service::containers_directory).value_or(std::vector<std::string>())) {
        if (name.starts_with(start) && !name.ends_with(service::record_ending))
            folders.push_back(fmt::format("{}/{}", service::containers_directory, name));
    }
    return folders;
}

} // namespace keywall::runc
