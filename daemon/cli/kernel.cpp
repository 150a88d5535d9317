// SPDX-License-Identifier: Apache-2.0
#include "daemon/cli/kernel.h"

#include <cstring>

#include <fmt/core.h>

#include "daemon/base/text.h"
#include "daemon/cli/processes.h"
#include "daemon/cli/table.h"

namespace keywall::cli {
namespace {

using Keys = google::protobuf::RepeatedField<uint32_t>;

std::string backend_of(const v1::Kernel &kernel)
{
    return word_for(KernelBackend_Name(kernel.backend()).substr(std::strlen("KERNEL_")));
}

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

void write_keys(Json &json, const Keys &keys)
{
    json.begin_array();
    for (const uint32_t key : keys)
        json.number(key);
    json.end_array();
}

void write_region(Json &json, const v1::Region &region)
{
    json.begin_object().key("name").string(region.name()).key("pkey").number(region.pkey());
    json.key("outside").string(word_for(Outside_Name(region.outside())));
    json.key("holds").strings(to_vector(region.holds()));
    json.key("waiting").strings(to_vector(region.waiting()));
    json.key("module").string(region.module()).key("max_size").number(region.max_size());
    json.key("allocated").number(region.allocated()).key("users").number(region.users());
    json.key("pages").number(region.pages()).key("violations").number(region.violations());
    json.key("neighbours").number(region.neighbours());
    json.key("permitted").number(region.permitted()).end_object();
}

} // namespace

void print_kernel(const v1::Kernel &kernel)
{
    print_table({{"Kernel policy:", kernel.policy() + (kernel.audit() ? " (audit)" : "")},
                 {"Kernel back end:", backend_of(kernel)},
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

void write_kernel(Json &json, const v1::Kernel &kernel)
{
    json.begin_object().key("policy").string(kernel.policy());
    json.key("backend").string(backend_of(kernel)).key("audit").boolean(kernel.audit());
    write_keys(json.key("reserved_pkeys"), kernel.reserved_pkeys());
    json.key("regions").begin_array();
    for (const v1::Region &region : kernel.regions())
        write_region(json, region);
    json.end_array().key("execute_only");
    if (kernel.has_execute_only())
        write_region(json, kernel.execute_only());
    else
        json.null();
    json.key("holder_count").number(kernel.holder_count()).key("holders").begin_array();
    for (const v1::KeyHolder &holder : kernel.holders()) {
        json.begin_object().key("pid").number(holder.pid()).key("program").string(holder.program());
        write_keys(json.key("pkeys"), holder.pkeys());
        json.end_object();
    }
    json.end_array().end_object();
}

void write_kernel_access(Json &json, const v1::KernelAccess &access)
{
    json.begin_object().key("region").string(access.region()).key("object").string(access.object());
    json.key("function").string(access.function()).key("caller").string(access.caller());
    json.key("alias").boolean(access.alias()).end_object();
}

} // namespace keywall::cli
