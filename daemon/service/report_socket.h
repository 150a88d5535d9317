// SPDX-License-Identifier: Apache-2.0
// The source where no hooks run: monitors send datagrams, and pidfds say when a process dies.
//
// Any local user can send anything here. The kernel names the sender, so a process can speak only
// of itself, and only under a grant that this daemon knows.
//
// A report is dropped uncounted if the socket's queue (net.unix.max_dgram_qlen) is full.
#pragma once

#include <functional>
#include <map>
#include <mutex>

#include "daemon/base/fd.h"
#include "daemon/service/source.h"

namespace keywall::service {

class ReportSocket final : public Source {
public:
    using GrantFinder = std::function<GrantPointer(uint64_t id)>;
    // Hears every sound enrolment, even of a process that has died since.
    using Listener = std::function<void(const kw_enrolment &)>;

    static Result<std::unique_ptr<ReportSocket>> open(const std::string &path, GrantFinder find,
                                                      Listener listener = nullptr);

    [[nodiscard]] bool is_hooks() const override { return false; }
    [[nodiscard]] int fd() const override { return epoll_.get(); }
    std::vector<Event> collect() override;
    uint64_t take_lost() override { return 0; } // The sender drops them, and can't tell us.
    Result<std::vector<ProcessRecord>> processes() override;
    std::optional<ProcessRecord> find(pid_t pid) override;

private:
    struct Entry {
        Fd pidfd;
        ProcessRecord record;
    };

    void forget_the_dead();
    bool receive(std::vector<Event> &events);
    void enrol(pid_t pid, kw_enrolment enrolment, const policy::Grant &grant);

    Fd socket_;
    Fd epoll_; // Watches the socket, as pid 0, and each pidfd.
    GrantFinder find_;
    Listener listener_;
    std::mutex mutex_;
    std::map<pid_t, Entry> entries_;
    bool said_full_ = false;
};

} // namespace keywall::service
