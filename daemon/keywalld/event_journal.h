// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "daemon/service/event_log.h"

namespace keywall::keywalld {

// Logs each event, with its fields, for as long as it exists.
class EventJournal {
public:
    explicit EventJournal(service::EventLog &events);

private:
    void write();

    service::EventLog::Reader reader_;
};

} // namespace keywall::keywalld
