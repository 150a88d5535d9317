// SPDX-License-Identifier: Apache-2.0
#include "daemon/cli/processes.h"

#include <algorithm>

#include <fmt/core.h>

#include "daemon/base/files.h"
#include "daemon/base/text.h"
#include "daemon/cli/open_guards.h"
#include "daemon/cli/table.h"

namespace keywall::cli {
namespace {

std::string libraries_of(const v1::Domain &domain)
{
    std::string text = join(to_vector(domain.libraries()), ", ");
    if (domain.kind() == v1::KIND_SDK)
        return (text.empty() ? "the program" : text) +
               (domain.requested() ? "" : " (not requested)");
    if (domain.libraries_loaded() == 0)
        return text + " (not loaded)";
    if (domain.libraries_loaded() < static_cast<uint32_t>(domain.libraries_size()))
        return fmt::format("{} ({} loaded)", text, domain.libraries_loaded());
    return text;
}

void print_returns(const Processes &processes)
{
    std::vector<std::string> lines;
    for (const v1::Process &process : processes) {
        if (process.return_addresses() != v1::RETURNS_UNCHANGED)
            lines.push_back(
                fmt::format("  {}[{}]: {}, {} {} covered", printable(base_name(process.program())),
                            process.pid(), word_for(Returns_Name(process.return_addresses())),
                            process.covered_functions(),
                            process.covered_functions() == 1 ? "function" : "functions"));
    }
    if (!lines.empty())
        fmt::print("\nReturn addresses:\n{}\n", join(lines, "\n"));
}

} // namespace

std::vector<std::string> to_vector(const google::protobuf::RepeatedPtrField<std::string> &texts)
{
    return {texts.begin(), texts.end()};
}

void print_processes(const Processes &processes)
{
    if (processes.empty()) {
        fmt::print("No protected processes.\n");
        return;
    }
    std::vector<Row> rows{{"PID", "PROGRAM", "POLICY", "BACKEND", "DOMAIN", "LEVEL", "OUTSIDE",
                           "PKEY", "SIZE", "LIBRARIES"}};
    for (const v1::Process &process : processes) {
        const Row start{std::to_string(process.pid()),
                        base_name(process.program()) + place_of(process),
                        process.policy() + (process.outdated() ? " (older)" : ""),
                        process.enrolled() ? word_for(Backend_Name(process.backend())) : "pending"};
        if (process.domains().empty())
            rows.push_back(start);
        for (const v1::Domain &domain : process.domains()) {
            Row &row = rows.emplace_back(start);
            row.insert(row.end(),
                       {domain.name(), word_for(Level_Name(domain.level())),
                        word_for(Outside_Name(domain.outside())),
                        domain.pkey() != 0 ? std::to_string(domain.pkey()) : "",
                        domain.has_size() ? format_size(domain.size()) : "", libraries_of(domain)});
        }
    }
    print_table(std::move(rows));
    print_returns(processes);
    if (std::any_of(processes.begin(), processes.end(),
                    [](const auto &one) { return one.outdated(); }))
        fmt::print(
            "\n(older): the policy has changed or gone since the process began. Restart it.\n");
    print_open_guards(processes);
}

} // namespace keywall::cli
