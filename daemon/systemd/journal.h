// SPDX-License-Identifier: Apache-2.0
// A daemon's log: the journal, with fields, if standard error leads there; else standard error.
// Safe from any thread.
#pragma once

#include <syslog.h>

#include <string>
#include <utility>
#include <vector>

namespace keywall::systemd {

struct LogEntry {
    int priority = LOG_INFO;
    std::string type; // KEYWALL_TYPE, to search by.
    std::string message;
    std::vector<std::pair<std::string, std::string>> fields{};
};

// Makes the message and the values printable.
void log(LogEntry entry);
// For entries that other processes can cause at will. They never crowd out the rest.
void log_expendable(LogEntry entry);

// While one exists, a thread writes the log, so a slow reader holds up nobody: entries are dropped,
// and a later one says how many. Without one, each entry is a line on standard error, at once.
class LogWriter {
public:
    LogWriter(); // Its thread gets the caller's signal mask.
    LogWriter(const LogWriter &) = delete;
    LogWriter &operator=(const LogWriter &) = delete;
    ~LogWriter(); // Waits a few seconds at most for what is still unwritten.
};

} // namespace keywall::systemd
