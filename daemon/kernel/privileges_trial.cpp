// SPDX-License-Identifier: Apache-2.0
// What the calls return doesn't matter: the kernel's count of each hook's runs is the result.
#include "daemon/kernel/privileges_trial.h"

#include <fcntl.h>
#include <linux/posix_acl_xattr.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include <array>
#include <csignal>
#include <cstring>
#include <tuple>

#include <bpf/bpf.h>
#include <bpf/libbpf.h>

#include "daemon/base/fd.h"
#include "daemon/base/files.h"
#include "daemon/base/subprocess.h"
#include "daemon/kernel/hooks_targets.h"

namespace keywall {
namespace {

void use_file(int file)
{
    constexpr const char *acl = "system.posix_acl_access";
    const posix_acl_xattr_header no_entries = {POSIX_ACL_XATTR_VERSION};
    int size = 0;
    std::ignore = ::read(file, &size, sizeof(size));
    ::ioctl(file, FIONREAD, &size);
    ::flock(file, LOCK_SH);
    ::fchmod(file, 0600);
    ::fsetxattr(file, "user.keywall", "", 0, 0);
    ::fremovexattr(file, "user.keywall");
    ::fsetxattr(file, acl, &no_entries, sizeof(no_entries), 0);
    ::fremovexattr(file, acl);
    if (void *page = ::mmap(nullptr, 1, PROT_READ, MAP_PRIVATE, file, 0); page != MAP_FAILED)
        ::munmap(page, 1);
}

void pass_descriptor()
{
    std::array<int, 2> ends{-1, -1};
    ::socketpair(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, ends.data());
    const Fd sender(ends[0]);
    const Fd receiver(ends[1]);
    alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
    msghdr message = {};
    message.msg_control = control.data();
    message.msg_controllen = control.size();
    cmsghdr *header = CMSG_FIRSTHDR(&message);
    *header = {CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS};
    std::memcpy(CMSG_DATA(header), ends.data(), sizeof(int));
    ::sendmsg(sender.get(), &message, 0);
    if (::recvmsg(receiver.get(), &message, MSG_CMSG_CLOEXEC) == 0 && message.msg_controllen != 0) {
        std::memcpy(ends.data(), CMSG_DATA(header), sizeof(int));
        ::close(ends[0]);
    }
}

void use_directory(int directory)
{
    use_file(Fd(::openat(directory, "file", O_RDWR | O_CREAT | O_CLOEXEC, 0600)).get());
    std::ignore = ::linkat(directory, "file", directory, "link", 0);
    std::ignore = ::symlinkat("file", directory, "symlink");
    ::mknodat(directory, "pipe", S_IFIFO | 0600, 0);
    ::renameat(directory, "link", directory, "renamed");
    ::unlinkat(directory, "renamed", 0);
    ::mkdirat(directory, "directory", 0700);
    ::unlinkat(directory, "directory", AT_REMOVEDIR);
}

// It has no name and no peer, so each call fails after its hook.
void use_socket()
{
    const Fd socket(::socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
    const sockaddr nowhere = {};
    char byte = 0;
    std::ignore = ::bind(socket.get(), &nowhere, sizeof(nowhere));
    std::ignore = ::connect(socket.get(), &nowhere, sizeof(nowhere));
    ::listen(socket.get(), 0);
    const Fd peer(::accept4(socket.get(), nullptr, nullptr, SOCK_CLOEXEC));
    ::send(socket.get(), &byte, 1, MSG_NOSIGNAL);
    ::recv(socket.get(), &byte, 1, 0);
}

} // namespace

Result<> see_each_hook_fire(const bpf_object &object)
{
    const Fd counting(bpf_enable_stats(BPF_STATS_RUN_TIME));
    if (!counting)
        return fail_errno("can't count the hooks' runs");
    // Where no user can fill the file system.
    ::mkdir("/run/keywall", 0755);
    std::string directory = "/run/keywall/trial-XXXXXX";
    if (!::mkdtemp(directory.data()))
        return fail_errno("can't make a folder in /run/keywall to try the hooks");
    use_directory(Fd(::open(directory.c_str(), O_PATH | O_CLOEXEC)).get());
    std::ignore = remove_tree(directory);
    use_socket();
    pass_descriptor();
    ::kill(::getpid(), 0);
    std::ignore = output_of({trial_program});

    bpf_program *hook = nullptr;
    bpf_object__for_each_program (hook, &object) {
        bpf_prog_info info = {};
        std::uint32_t size = sizeof(info);
        // The daemon has given up 32-bit calls by now.
        if (bpf_program__autoload(hook) && target_of(*hook) != "file_ioctl_compat" &&
            (bpf_obj_get_info_by_fd(bpf_program__fd(hook), &info, &size) != 0 || info.run_cnt == 0))
            return fail("this kernel never calls the hook on {}", target_of(*hook));
    }
    return {};
}

} // namespace keywall
