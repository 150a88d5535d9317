// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <thread>
#include <utility>

#include "daemon/base/fd.h"

namespace keywall::keywalld {

// A thread that calls "look" whenever one of the paths may lead elsewhere: at once if a name on its
// way changes, and every few seconds for what inotify doesn't report, such as a mount.
class PathWatcher {
public:
    using Paths = std::set<std::string>;

    // It asks for the paths again before each look.
    PathWatcher(std::function<Paths()> paths, std::function<void()> look);
    PathWatcher(const PathWatcher &) = delete;
    PathWatcher &operator=(const PathWatcher &) = delete;
    ~PathWatcher();

private:
    void watch(const Paths &paths);
    void complain(const std::string &what);
    [[nodiscard]] bool take_changes() const;
    [[nodiscard]] bool wait() const;

    Fd stop_;
    Fd inotify_;
    std::set<int> watches_;
    std::set<std::pair<int, std::string>> names_; // Each with its directory's watch.
    std::multimap<int, std::string> patterns_;    // Those of them that have a wildcard.
    bool has_complained_ = false;
    std::thread thread_;
};

} // namespace keywall::keywalld
