// SPDX-License-Identifier: Apache-2.0
#include "daemon/service/container.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <charconv>
#include <climits>

#include "bpf/map_types.h"
#include "daemon/base/cgroups.h"
#include "daemon/base/files.h"
#include "daemon/base/proc.h"
#include "daemon/base/text.h"
#include "daemon/policy/policy_files.h"
#include "daemon/service/snapshot.h"

namespace keywall::service {
namespace {

constexpr std::string_view separator{"\0", 1};
constexpr int to_walk = O_PATH | O_DIRECTORY | O_CLOEXEC;

std::string directory_of(const std::string &folder)
{
    return fmt::format("{}/{}", containers_directory, folder);
}

Fd root_of(pid_t pid)
{
    return Fd(::open(fmt::format("/proc/{}/root", pid).c_str(), to_walk));
}

// Empty for a closed descriptor.
std::string id_of(const Fd &directory)
{
    struct statx status {};
    if (::statx(directory.get(), "", AT_EMPTY_PATH, STATX_INO | STATX_MNT_ID, &status) != 0)
        return "";
    return fmt::format("{}:{}", status.stx_mnt_id, status.stx_ino);
}

// From outside, ".." leads out of a chroot.
Fd root_above(pid_t thread, const std::string &wanted)
{
    Fd directory = root_of(thread);
    for (std::string last, id; !(id = id_of(directory)).empty() && id != last; last = id) {
        if (id == wanted)
            return directory;
        directory.reset(::openat(directory.get(), "..", to_walk));
    }
    return {};
}

uint64_t long_number(std::string_view text)
{
    uint64_t number = 0;
    std::from_chars(text.begin(), text.end(), number);
    return number;
}

} // namespace

std::string Container::directory() const
{
    return directory_of(folder);
}

std::string Container::hook_name() const
{
    return fmt::format("{}@{}", policy, cgroup_id);
}

bool Container::exists() const
{
    return cgroups::id_of(cgroup) == cgroup_id;
}

Result<Root> Container::root() const
{
    Fd directory = root_above(pid, root_id);
    const auto threads = directory ? std::vector<pid_t>() : cgroups::threads_in(cgroup);
    for (auto thread = threads.begin(); !directory && thread != threads.end(); ++thread)
        directory = root_above(*thread, root_id);
    if (directory)
        return Root(std::move(directory));
    return Failure(threads.empty() ? Error{"its processes have ended", ESRCH}
                                   : Error{"none of its processes has its first mounts any more"});
}

Result<Container> meet(const Newcomer &newcomer)
{
    Container container{newcomer, cgroups::id_of(newcomer.cgroup), id_of(root_of(newcomer.pid)),
                        proc::read(newcomer.pid, "mountinfo")};
    if (!newcomer.cgroup.starts_with('/') || container.cgroup_id == 0)
        return fail("it has no cgroup in a unified hierarchy at /sys/fs/cgroup; Keywall needs "
                    "cgroup v2");
    if (cgroups::processes_in(newcomer.cgroup) != std::vector{newcomer.pid})
        return fail("it shares the cgroup {} with other processes; let its engine make one for it",
                    newcomer.cgroup);
    if (std::ranges::count(newcomer.cgroup, '/') > KW_MAX_CGROUP_LEVEL)
        return fail("its cgroup lies deeper than the limit of {} levels", KW_MAX_CGROUP_LEVEL);
    if (container.root_id.empty() || container.mountinfo.empty())
        return fail("its first process has ended");
    return container;
}

// A snapshot of its one policy. In place of the directory stand four fields, five more for each
// key, and then the call that admitted it.
Result<> write_record(const Container &container)
{
    std::vector<std::string> fields{std::to_string(container.cgroup_id), container.root_id,
                                    container.mountinfo, std::to_string(container.keys.size())};
    for (const auto &[name, path, domain, inode, has_hard_links] : container.keys)
        fields.insert(fields.end(),
                      {name, path, domain, std::to_string(inode), has_hard_links ? "1" : "0"});
    fields.push_back(encode_runtime_call(container));
    return replace_file(container.directory() + record_ending,
                        encode_snapshot(join(fields, separator), {container.compiled}), 0600);
}

Result<Container> decode_record(std::string_view bytes)
{
    auto snapshot = decode_snapshot(bytes);
    if (!snapshot)
        return fail(snapshot.error());
    const auto views = split(snapshot->directory, separator);
    const std::vector<std::string> fields(views.begin(), views.end());
    const ptrdiff_t end = fields.size() > 3 ? 4 + 5 * ptrdiff_t{number_in(fields[3], 10)} : 4;
    const auto call = decode_runtime_call(
        join({fields.begin() + std::min(end, std::ssize(fields)), fields.end()}, separator));
    if (!call || !call->has_value() || snapshot->policies.size() != 1)
        return fail("it is damaged");

    Container container{call->value_or(Newcomer()), long_number(fields[0]), fields[1], fields[2],
                        std::move(snapshot->policies.front())};
    for (auto key = fields.begin() + 4; key != fields.begin() + end; key += 5)
        container.keys.push_back({key[0], key[1], key[2], long_number(key[3]), key[4] == "1"});
    return container;
}

Result<Container> read_record(const std::string &folder)
{
    auto container = policy::read_trusted_file(directory_of(folder) + record_ending, INT_MAX)
                         .and_then(decode_record);
    if (!container)
        return container;
    const std::string grants = container->directory() + "/grants/";
    for (const std::string &name : list_directory(grants).value_or(std::vector<std::string>())) {
        if (const auto grant =
                read_file(grants + name, KW_GRANT_MAX_SIZE).and_then(policy::decode_grant))
            container->grants[grant->id] = *grant;
    }
    return container;
}

std::vector<std::string> container_folders()
{
    auto names = list_directory(containers_directory).value_or(std::vector<std::string>());
    std::erase_if(names, [](const auto &name) { return name.find('.') != std::string::npos; });
    return names;
}

} // namespace keywall::service
