// SPDX-License-Identifier: Apache-2.0
#include "daemon/service/report_socket.h"

#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstring>
#include <span>

#include "daemon/base/text.h"
#include "daemon/base/unix_socket.h"
#include "daemon/systemd/journal.h"

namespace keywall::service {
namespace {

constexpr size_t max_processes = 100'000;
constexpr int batch_size = 1024;

// Half of the descriptors stay free for clients.
size_t room_for_processes()
{
    rlimit limit{};
    ::getrlimit(RLIMIT_NOFILE, &limit);
    return std::min<size_t>(limit.rlim_cur / 2, max_processes);
}

bool watch(const Fd &epoll, const Fd &fd, pid_t pid)
{
    epoll_event event{};
    event.events = EPOLLIN;
    event.data.u64 = pid;
    return ::epoll_ctl(epoll.get(), EPOLL_CTL_ADD, fd.get(), &event) == 0;
}

bool follows_grant(const kw_enrolment &enrolment, const policy::Grant &grant)
{
    if (!is_well_formed(enrolment))
        return false;
    const std::span domains(enrolment.domains, enrolment.domain_count);
    const auto follows = [](const kw_enrolled_domain &domain, const policy::GrantDomain &granted) {
        return field_text(domain.name) == field_text(granted.record.name) &&
               domain.kind == granted.record.kind && domain.outside == granted.record.outside;
    };
    // A helper has only the tls-keys domain.
    const policy::GrantDomain *tls = policy::tls_domain_of(grant);
    return std::ranges::equal(domains, grant.domains, follows) ||
           (tls != nullptr && domains.size() == 1 && follows(domains.front(), *tls));
}

template <typename T> T copy_out(const void *bytes)
{
    T value;
    std::memcpy(&value, bytes, sizeof value);
    return value;
}

int64_t unix_nanos_now()
{
    return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
}

} // namespace

Result<std::unique_ptr<ReportSocket>> ReportSocket::open(const std::string &path, GrantFinder find,
                                                         Listener listener)
{
    auto socket = bind_socket(path, SOCK_DGRAM);
    if (!socket)
        return fail(socket.error());
    auto source = std::make_unique<ReportSocket>();
    source->socket_ = std::move(*socket);
    source->find_ = std::move(find);
    source->listener_ = std::move(listener);
    source->epoll_.reset(::epoll_create1(EPOLL_CLOEXEC));
    if (!source->epoll_ || !watch(source->epoll_, source->socket_, 0))
        return fail_errno("can't watch {}", path);
    return source;
}

void ReportSocket::forget_the_dead()
{
    std::array<epoll_event, 64> ready{};
    int count = 0;
    do {
        count = std::max(::epoll_wait(epoll_.get(), ready.data(), ready.size(), 0), 0);
        for (const epoll_event &event : std::span(ready).first(count))
            entries_.erase(static_cast<pid_t>(event.data.u64));
    } while (count == ready.size());
}

void ReportSocket::enrol(pid_t pid, kw_enrolment enrolment, const policy::Grant &grant)
{
    if (!follows_grant(enrolment, grant))
        return;
    for (kw_enrolled_domain &domain : enrolment.domains) // Whatever it claims: no hooks run.
        domain.level = std::min<__u8>(domain.level, KW_LEVEL_BASIC);
    if (listener_)
        listener_(enrolment);

    if (!entries_.contains(pid)) {
        Fd pidfd(static_cast<int>(::syscall(SYS_pidfd_open, pid, 0)));
        if (!pidfd && (errno == ESRCH || errno == EINVAL)) // It has died already.
            return;
        if (!pidfd || entries_.size() >= room_for_processes() || !watch(epoll_, pidfd, pid)) {
            if (!std::exchange(said_full_, true))
                systemd::log(
                    {LOG_ERR, "error",
                     "can't keep track of more processes: they stay protected, but unlisted"});
            return;
        }
        entries_[pid].pidfd = std::move(pidfd);
    }
    entries_[pid].record = {pid, grant.id, std::make_shared<kw_enrolment>(enrolment)};
}

// Returns false once the socket is empty.
bool ReportSocket::receive(std::vector<Event> &events)
{
    std::array<char, std::max(sizeof(kw_enrolment), sizeof(kw_event))> bytes{};
    // There is room only for the credentials, so the kernel closes any descriptor that is sent.
    alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(ucred))> control{};
    iovec part{bytes.data(), bytes.size()};
    msghdr message{nullptr, 0, &part, 1, control.data(), control.size(), 0};
    const ssize_t size = ::recvmsg(socket_.get(), &message, MSG_TRUNC | MSG_CMSG_CLOEXEC);
    if (size < 0)
        return false;

    const cmsghdr *credentials = CMSG_FIRSTHDR(&message);
    const auto header = copy_out<kw_report_header>(bytes.data());
    if (credentials == nullptr || credentials->cmsg_type != SCM_CREDENTIALS ||
        header.version != KW_REPORT_VERSION || header.size != size)
        return true;
    const auto sender = copy_out<ucred>(CMSG_DATA(credentials));
    const GrantPointer grant = find_(header.grant_id);
    if (!grant || sender.pid <= 0)
        return true;

    if (header.type == KW_REPORT_ENROLMENT && header.size == sizeof(kw_enrolment))
        enrol(sender.pid, copy_out<kw_enrolment>(bytes.data()), *grant);
    else if (header.type == KW_REPORT_EVENT && header.size == sizeof(kw_event))
        events.push_back(
            {unix_nanos_now(), sender.pid, sender.uid, "", copy_out<kw_event>(bytes.data())});
    return true;
}

std::vector<Event> ReportSocket::collect()
{
    const std::scoped_lock lock(mutex_);
    forget_the_dead();
    std::vector<Event> events;
    for (int count = 0; count < batch_size && receive(events);)
        count++;
    return events;
}

Result<std::vector<ProcessRecord>> ReportSocket::processes()
{
    const std::scoped_lock lock(mutex_);
    forget_the_dead();
    std::vector<ProcessRecord> records;
    records.reserve(entries_.size());
    for (const auto &[pid, entry] : entries_)
        records.push_back(entry.record);
    return records;
}

std::optional<ProcessRecord> ReportSocket::find(pid_t pid)
{
    const std::scoped_lock lock(mutex_);
    forget_the_dead();
    const auto found = entries_.find(pid);
    return found == entries_.end() ? std::nullopt : std::optional(found->second.record);
}

} // namespace keywall::service
