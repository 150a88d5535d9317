// SPDX-License-Identifier: Apache-2.0
#include "daemon/keywalld/path_watcher.h"

#include <fnmatch.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>

#include <array>
#include <chrono>
#include <cstring>
#include <map>

#include "daemon/base/files.h"
#include "daemon/base/path_walk.h"
#include "daemon/base/text.h"
#include "daemon/systemd/journal.h"

namespace keywall::keywalld {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr auto longest_wait = 10s;
// A link that never stops changing must not keep the daemon busy.
constexpr auto rest = 20ms;

// A name that goes leads nowhere, so only those that come matter.
constexpr uint32_t changes = IN_CREATE | IN_MOVED_TO | IN_ONLYDIR;

} // namespace

PathWatcher::PathWatcher(std::function<Paths()> paths, std::function<void()> look)
    : stop_(::eventfd(0, EFD_CLOEXEC))
{
    if (!stop_)
        throw std::system_error(errno, std::generic_category(), "can't watch the policies' paths");
    inotify_.reset(::inotify_init1(IN_CLOEXEC | IN_NONBLOCK));
    if (!inotify_)
        complain("the policies' paths");
    thread_ = std::thread([this, paths = std::move(paths), look = std::move(look)] {
        do {
            watch(paths()); // First, so that no change falls between the look and the wait.
            look();
            std::this_thread::sleep_for(rest);
        } while (wait());
    });
}

PathWatcher::~PathWatcher()
{
    ::eventfd_write(stop_.get(), 1);
    thread_.join();
}

void PathWatcher::complain(const std::string &what)
{
    const Error error = fail_errno("inotify can't watch {}", what).value();
    if (!std::exchange(has_complained_, true))
        systemd::log({LOG_ERR, "error",
                      fmt::format("{}; a changed link may go unnoticed for {} seconds",
                                  error.message, longest_wait.count())});
}

void PathWatcher::watch(const Paths &paths)
{
    std::map<std::string, int> directories;
    names_.clear();
    patterns_.clear();
    const PathVisitor add = [&](const std::string &directory, const std::string &entry) {
        const auto [known, is_new] = directories.try_emplace(directory);
        if (is_new) {
            known->second = ::inotify_add_watch(inotify_.get(), directory.c_str(), changes);
            if (known->second < 0 && errno != ENOENT && errno != ENOTDIR)
                complain(directory);
        }
        const std::string name = base_name(entry);
        if (names_.emplace(known->second, name).second &&
            name.find_first_of("*?") != std::string::npos)
            patterns_.emplace(known->second, name);
        return Result<>();
    };
    for (const std::string &path : paths)
        (void)walk_path(path, add); // One that ends early is watched up to the missing name.

    std::set<int> stale = std::exchange(watches_, {});
    for (const auto &[directory, watch] : directories) {
        watches_.insert(watch);
        stale.erase(watch);
    }
    for (const int watch : stale)
        ::inotify_rm_watch(inotify_.get(), watch);
}

// Whether any in the next batch of events is about a name on the way.
bool PathWatcher::take_changes() const
{
    std::array<char, 1 << 16> buffer{};
    const ssize_t size = ::read(inotify_.get(), buffer.data(), buffer.size());
    std::string_view events(buffer.data(), std::max<ssize_t>(size, 0));
    for (inotify_event event{}; !events.empty(); events.remove_prefix(sizeof event + event.len)) {
        std::memcpy(&event, events.data(), sizeof event);
        const std::string name = field_text(events.substr(sizeof event, event.len));
        if ((event.mask & IN_Q_OVERFLOW) != 0 || names_.contains({event.wd, name}))
            return true;
        for (auto [pattern, end] = patterns_.equal_range(event.wd); pattern != end; ++pattern) {
            if (::fnmatch(pattern->second.c_str(), name.c_str(), FNM_PERIOD) == 0)
                return true;
        }
    }
    return false;
}

// False if it is time to stop.
bool PathWatcher::wait() const
{
    const auto deadline = Clock::now() + longest_wait;
    for (auto now = Clock::now(); now < deadline; now = Clock::now()) {
        std::array<pollfd, 2> fds{{{stop_.get(), POLLIN, 0}, {inotify_.get(), POLLIN, 0}}};
        ::poll(fds.data(), fds.size(), static_cast<int>((deadline - now) / 1ms) + 1);
        if (fds[0].revents != 0)
            return false;
        if (fds[1].revents != 0 && take_changes())
            break;
    }
    return true;
}

} // namespace keywall::keywalld
