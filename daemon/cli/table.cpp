// SPDX-License-Identifier: Apache-2.0
#include "daemon/cli/table.h"

#include <algorithm>

#include <fmt/core.h>

#include "daemon/base/text.h"
#include "daemon/cli/terminal.h"

namespace keywall::cli {

void print_table(std::vector<Row> rows)
{
    std::vector<size_t> widths;
    for (Row &row : rows) {
        widths.resize(std::max(widths.size(), row.size()));
        for (size_t i = 0; i < row.size(); i++) {
            row[i] = row[i].empty() ? "-" : printable(row[i]);
            widths[i] = std::max(widths[i], row[i].size());
        }
    }
    for (const Row &row : rows) {
        std::string line;
        for (size_t i = 0; i < row.size(); i++) {
            const bool is_level = i < rows.front().size() && rows.front()[i] == "LEVEL";
            line += is_level ? paint(tone_of_level(row[i]), row[i]) : row[i];
            line.append(widths[i] - row[i].size() + 2, ' ');
        }
        fmt::print("{}\n", trim(line));
    }
}

} // namespace keywall::cli
