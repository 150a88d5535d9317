// SPDX-License-Identifier: Apache-2.0
#include "daemon/service/runtime_calls.h"

#include "daemon/base/files.h"
#include "daemon/base/text.h"

namespace keywall::service {
namespace {

// A call is this word, and then a NUL before each field.
constexpr std::string_view format = "keywall-runc-1";
constexpr std::string_view separator{"\0", 1};

} // namespace

void remove_container_files(const std::string &folder)
{
    const std::string path = fmt::format("{}/{}", containers_directory, folder);
    (void)remove_tree(path + record_ending);
    (void)remove_tree(path);
}

std::string encode_runtime_call(const std::optional<Newcomer> &newcomer)
{
    if (!newcomer)
        return std::string(format);
    const auto &[id, name, pod, name_space] = newcomer->name;
    return join({std::string(format), newcomer->folder, newcomer->policy,
                 std::to_string(newcomer->pid), newcomer->cgroup, id, name, pod, name_space},
                separator);
}

Result<std::optional<Newcomer>> decode_runtime_call(std::string_view bytes)
{
    const auto views = split(bytes, separator);
    const std::vector<std::string> fields(views.begin(), views.end());
    if (fields[0] != format)
        return fail("keywall-runc is of a later release than keywalld");
    if (fields.size() == 1)
        return std::nullopt;
    if (fields.size() != 9 || fields[1].empty() ||
        fields[1].find_first_of("./") != std::string::npos)
        return fail("the container's names are damaged, or hold a NUL");
    return Newcomer{fields[1],
                    fields[2],
                    static_cast<pid_t>(number_in(fields[3], 10)),
                    fields[4],
                    {fields[5], fields[6], fields[7], fields[8]}};
}

} // namespace keywall::service
