// SPDX-License-Identifier: Apache-2.0
#include "daemon/cli/keys.h"

#include <fmt/core.h>

#include "daemon/api/words.h"
#include "daemon/base/text.h"
#include "daemon/cli/processes.h"
#include "daemon/cli/table.h"
#include "daemon/cli/terminal.h"

namespace keywall::cli {

void print_keys(const v1::StatusReply &reply)
{
    if (reply.keys().empty())
        return;
    std::vector<Row> rows{{"KEY", "POLICY", "IN THE DOMAIN OF", "REAL FILE READ BY"}};
    for (const v1::Key &key : reply.keys()) {
        std::vector<std::string> pids;
        std::vector<std::string> readers;
        for (const int pid : key.loaded_by())
            pids.push_back(std::to_string(pid));
        for (const v1::KeyReader &reader : key.read_by())
            readers.push_back(fmt::format("{}[{}]", reader.program(), reader.pid()));
        rows.push_back({key.path() + place_of(key), key.policy(),
                        pids.empty() ? "no process" : join(pids, ", "),
                        reply.hooks() ? join(readers, ", ") : "unknown, with no hooks"});
    }
    fmt::print("\n");
    print_table(std::move(rows));
    for (const std::string &exposure : api::exposures(reply))
        fmt::print("{} {}\n", paint(Tone::bad, "EXPOSED:"), printable(exposure));
}

} // namespace keywall::cli
