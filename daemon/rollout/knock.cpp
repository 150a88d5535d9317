// SPDX-License-Identifier: Apache-2.0
#include "daemon/rollout/knock.h"

#include <netinet/in.h>
#include <sys/socket.h>

#include <filesystem>
#include <set>

#include "daemon/base/files.h"
#include "daemon/base/text.h"

namespace keywall::rollout {
namespace {

constexpr std::string_view listening = "0A";
constexpr size_t word_digits = 8;

std::set<std::string> descriptors_of(const std::vector<pid_t> &pids)
{
    std::set<std::string> targets;
    for (const pid_t pid : pids) {
        const std::string directory = fmt::format("/proc/{}/fd/", pid);
        std::error_code ignored;
        for (const std::string &name :
             list_directory(directory).value_or(std::vector<std::string>()))
            targets.insert(std::filesystem::read_symlink(directory + name, ignored));
    }
    return targets;
}

// "0100007F:0019": the address as the machine's own words, and the port. Linux takes a connection
// to the address of all zeros as one to this host.
Fd connect_to(std::string_view text)
{
    const uint16_t port = htons(number_in(text.substr(text.find(':') + 1), 16));
    sockaddr_in four{AF_INET, port, {number_in(text.substr(0, word_digits), 16)}, {}};
    sockaddr_in6 six{AF_INET6, port, 0, {}, 0};
    const bool is_six = text.find(':') > word_digits;
    for (size_t i = 0; is_six && i < std::size(six.sin6_addr.s6_addr32); i++)
        six.sin6_addr.s6_addr32[i] = number_in(text.substr(i * word_digits, word_digits), 16);
    Fd socket(::socket(is_six ? AF_INET6 : AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
    // If this fails, the wait for a key says so in the end.
    (void)::connect(socket.get(),
                    is_six ? reinterpret_cast<sockaddr *>(&six)
                           : reinterpret_cast<sockaddr *>(&four),
                    is_six ? sizeof six : sizeof four);
    return socket;
}

} // namespace

void Knocker::knock(const std::vector<pid_t> &pids)
{
    const std::set<std::string> descriptors = descriptors_of(pids);
    for (const char *table : {"/proc/self/net/tcp", "/proc/self/net/tcp6"}) {
        const std::string text = read_file(table, 256 << 20).value_or("");
        for (const std::string_view line : split(text, "\n")) {
            auto fields = split(line, " ");
            std::erase(fields, "");
            if (fields.size() > 9 && fields[3] == listening &&
                descriptors.contains(fmt::format("socket:[{}]", fields[9])) &&
                !connections_.contains(std::string(fields[1])))
                connections_.emplace(fields[1], connect_to(fields[1]));
        }
    }
}

} // namespace keywall::rollout
