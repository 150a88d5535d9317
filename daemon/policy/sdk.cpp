// SPDX-License-Identifier: Apache-2.0
#include "daemon/policy/sdk.h"

#include <fmt/core.h>

#include "daemon/base/text.h"

namespace keywall::policy {

constexpr size_t max_libraries = 4;
constexpr size_t max_private_files = 256;
constexpr uint64_t most_processes = 100'000;

void read_sdk(const Field &field, Domain &domain)
{
    domain.kind = KW_KIND_SDK;
    const std::vector<Field> items = field.items();
    if (items.size() > max_libraries) {
        field.error("a domain takes one library, and at most three that it needs");
        return;
    }
    for (const Field &item : items) {
        const auto text = item.text();
        if (!text || (*text == "program" && items.size() == 1))
            continue;
        // What a library needs may go by its soname.
        const bool is_soname = &item != items.data() && text->find('/') == std::string::npos;
        if (text->starts_with('/') || is_soname)
            domain.libraries.push_back({*text, item.position()});
        else
            item.error(quote(*text) + " is neither \"program\" nor a library's absolute path");
    }
}

void read_shared_file(const Field &field, Domain &domain)
{
    const auto text = field.text();
    if (text && !text->starts_with('/'))
        field.error(quote(*text) + " is not an absolute path; start it with \"/\"");
    else if (text)
        domain.shared_file = {*text, field.key_position()};
}

void read_max_processes(const Field &field, Domain &domain)
{
    if (const auto count = field.number(1, most_processes))
        domain.max_processes = {static_cast<unsigned>(*count), field.key_position()};
}

void read_private_files(const Field &field, Domain &domain)
{
    if (field.node().items.size() > max_private_files) {
        field.error(fmt::format("more than the limit of {} entries", max_private_files));
        return;
    }
    for (const Field &item : field.items(true)) {
        const auto text = item.text();
        if (text && !text->starts_with('/'))
            item.error(quote(*text) + " is not an absolute path; start it with \"/\"");
        else if (text && text->find_first_not_of("/.") == std::string::npos)
            item.error("that would close every file to every other program");
        else if (text)
            domain.private_files.push_back({*text, item.position()});
    }
}

void read_allow_syscalls(const Field &field, Domain &domain)
{
    unsigned allowed = 0;
    for (const Field &item : field.items(true)) {
        allowed |= item.choice({{"files", KW_SYSCALLS_FILES},
                                {"network", KW_SYSCALLS_NETWORK},
                                {"process", KW_SYSCALLS_PROCESS}})
                       .value_or(0);
    }
    domain.allowed_syscalls = {allowed, field.key_position()};
}

void check_sdk_keys(const Domain &domain, Diagnostics &diagnostics)
{
    const bool is_sdk = domain.kind == KW_KIND_SDK;
    if (domain.max_processes && !is_sdk)
        diagnostics.error(domain.max_processes->position,
                          "max-processes: only an sdk domain is requested; remove this line");
    if (!domain.private_files.empty() && domain.allowed_syscalls &&
        (domain.allowed_syscalls->value & KW_SYSCALLS_FILES) == 0)
        diagnostics.error(domain.allowed_syscalls->position,
                          "allow-syscalls: the domain couldn't open its private files; add "
                          "\"files\"");
    // Each program would bring its own code to the shared memory.
    if (domain.shared_file && (!is_sdk || domain.libraries.empty()))
        diagnostics.error(domain.shared_file->position,
                          "shared-file: only a protected library can share memory; give its path "
                          "in \"sdk\"");
}

} // namespace keywall::policy
