// SPDX-License-Identifier: Apache-2.0
#include "daemon/systemd/journal.h"

#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include <cerrno>
#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <thread>

#include <fmt/core.h>
#define SD_JOURNAL_SUPPRESS_LOCATION
#include <systemd/sd-journal.h>

#include "daemon/base/files.h"
#include "daemon/base/text.h"

namespace keywall::systemd {
namespace {

constexpr size_t room_for_expendable = 4096;
constexpr size_t room_for_all = 8 * room_for_expendable;
constexpr std::chrono::seconds patience_at_exit(3);

bool standard_error_is_journal()
{
    struct stat status {};
    return ::fstat(STDERR_FILENO, &status) == 0 &&
           environment_value("JOURNAL_STREAM") ==
               fmt::format("{}:{}", status.st_dev, status.st_ino);
}

bool send_to_journal(const LogEntry &entry)
{
    std::vector<std::string> fields{
        "MESSAGE=" + printable(entry.message), fmt::format("PRIORITY={}", entry.priority),
        fmt::format("SYSLOG_FACILITY={}", LOG_FAC(LOG_DAEMON)), "KEYWALL_TYPE=" + entry.type};
    for (const auto &[name, value] : entry.fields) {
        if (!value.empty())
            fields.push_back(name + "=" + printable(value));
    }
    std::vector<iovec> parts;
    parts.reserve(fields.size());
    for (std::string &field : fields)
        parts.push_back({field.data(), field.size()});
    return sd_journal_sendv(parts.data(), static_cast<int>(parts.size())) >= 0;
}

// Not through stdio: exit() would wait for the lock of a thread that is stuck in here.
void write_line(const LogEntry &entry)
{
    const std::string line =
        fmt::format("{}: {}\n", program_invocation_short_name, printable(entry.message));
    for (std::string_view rest = line; !rest.empty();) {
        const ssize_t count = ::write(STDERR_FILENO, rest.data(), rest.size());
        if (count < 0)
            return;
        rest.remove_prefix(count);
    }
}

class Queue {
public:
    void push(LogEntry entry, size_t room)
    {
        const std::scoped_lock lock(mutex_);
        if (entries_.size() >= room) {
            dropped_++;
            return;
        }
        entries_.push_back(std::move(entry));
        changed_.notify_all();
    }

    [[noreturn]] void write_for_ever(bool to_journal)
    {
        std::unique_lock lock(mutex_);
        for (;;) {
            changed_.wait(lock, [&] { return !entries_.empty(); });
            // It stays queued until it is written, and pushes don't move it.
            const LogEntry &entry = entries_.front();
            lock.unlock();
            if (!to_journal || !send_to_journal(entry))
                write_line(entry);
            lock.lock();
            entries_.pop_front();
            if (dropped_ != 0 && entries_.size() < room_for_expendable / 2)
                entries_.push_back(loss(std::exchange(dropped_, 0)));
            changed_.notify_all();
        }
    }

    void wait_until_empty()
    {
        std::unique_lock lock(mutex_);
        changed_.wait_for(lock, patience_at_exit, [&] { return entries_.empty(); });
    }

private:
    static LogEntry loss(size_t count)
    {
        return {LOG_WARNING,
                "lost",
                fmt::format("the log's reader was too slow, and lost {} entries", count),
                {{"KEYWALL_COUNT", std::to_string(count)}}};
    }

    std::mutex mutex_;
    std::condition_variable changed_;
    std::deque<LogEntry> entries_;
    size_t dropped_ = 0;
};

// Set before there are other threads. The writer's own copy keeps the queue to the very end.
std::shared_ptr<Queue> queue;

void submit(LogEntry entry, size_t room)
{
    if (queue)
        queue->push(std::move(entry), room);
    else
        write_line(entry);
}

} // namespace

void log(LogEntry entry)
{
    submit(std::move(entry), room_for_all);
}

void log_expendable(LogEntry entry)
{
    submit(std::move(entry), room_for_expendable);
}

LogWriter::LogWriter()
{
    queue = std::make_shared<Queue>();
    std::thread([own = queue, to_journal = standard_error_is_journal()] {
        own->write_for_ever(to_journal);
    }).detach();
}

LogWriter::~LogWriter()
{
    std::exchange(queue, nullptr)->wait_until_empty();
}

} // namespace keywall::systemd
