// SPDX-License-Identifier: Apache-2.0
#include "daemon/cli/kernel.h"

#include <fmt/core.h>

#include "daemon/base/text.h"
#include "daemon/cli/processes.h"
#include "daemon/cli/table.h"

namespace keywall::cli {
namespace {

using Keys = google::protobuf::RepeatedField<uint32_t>;

// "1-7, 9".
std::string key_ranges(const Keys &keys)
{
    std::vector<std::string> ranges;
    for (int first = 0, last = 0; first < keys.size(); first = ++last) {
        while (last + 1 < keys.size() && keys[last + 1] == keys[last] + 1)
            last++;
        ranges.push_back(first == last ? std::to_string(keys[first])
                                       : fmt::format("{}-{}", keys[first], keys[last]));
    }
    return join(ranges, ", ");
}

Row row_for(const v1::Region &region)
{
    std::vector<std::string> contents = to_vector(region.holds());
    for (const std::string &name : region.waiting())
        contents.push_back(name + " (not loaded)");
    if (!region.module().empty())
        contents.push_back(fmt::format("heap of {} ({} of {})", region.module(),
                                       format_size(region.allocated()),
                                       format_size(region.max_size())));
    return {region.name(),
            std::to_string(region.pkey()),
            word_for(Outside_Name(region.outside())),
            std::to_string(region.pages()),
            std::to_string(region.violations()),
            std::to_string(region.neighbours()),
            join(contents, ", ")};
}

} // namespace

void print_kernel(const v1::Kernel &kernel)
{
    print_table({{"Kernel policy:", kernel.policy() + (kernel.audit() ? " (audit)" : "")},
                 {"Kernel back end:", word_for(KernelBackend_Name(kernel.backend()))},
                 {"Reserved keys:", key_ranges(kernel.reserved_pkeys())}});

    std::vector<Row> rows{
        {"REGION", "PKEY", "OUTSIDE", "PAGES", "VIOLATIONS", "NEIGHBOURS", "HOLDS"}};
    for (const v1::Region &region : kernel.regions())
        rows.push_back(row_for(region));
    if (kernel.has_execute_only())
        rows.push_back(row_for(kernel.execute_only()));
    if (rows.size() > 1) {
        fmt::print("\n");
        print_table(std::move(rows));
    }

    if (kernel.holder_count() == 0)
        return;
    fmt::print("\nProcesses that hold a reserved key until they restart: {}\n",
               kernel.holder_count());
    std::vector<Row> holders{{"PID", "PROGRAM", "PKEYS"}};
    for (const v1::KeyHolder &holder : kernel.holders())
        holders.push_back(
            {std::to_string(holder.pid()), holder.program(), key_ranges(holder.pkeys())});
    print_table(std::move(holders));
}

} // namespace keywall::cli
