// SPDX-License-Identifier: Apache-2.0
#include "daemon/policy/domain_privileges.h"

#include <fmt/core.h>

#include "daemon/base/text.h"

namespace keywall::policy {

constexpr size_t max_private_files = 256;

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

void check_privileges(const Domain &domain, Diagnostics &diagnostics)
{
    if (!domain.private_files.empty() && domain.allowed_syscalls &&
        (domain.allowed_syscalls->value & KW_SYSCALLS_FILES) == 0)
        diagnostics.error(domain.allowed_syscalls->position,
                          "allow-syscalls: the domain couldn't open its private files; add "
                          "\"files\"");
}

} // namespace keywall::policy
