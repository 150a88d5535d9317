// SPDX-License-Identifier: Apache-2.0
#include "daemon/policy/sdk.h"

#include "daemon/base/text.h"

namespace keywall::policy {

constexpr size_t max_libraries = 4;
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

void check_sdk_keys(const Domain &domain, Diagnostics &diagnostics)
{
    const bool is_sdk = domain.kind == KW_KIND_SDK;
    if (domain.max_processes && !is_sdk)
        diagnostics.error(domain.max_processes->position,
                          "max-processes: only an sdk domain is requested; remove this line");
    // Each program would bring its own code to the shared memory.
    if (domain.shared_file && (!is_sdk || domain.libraries.empty()))
        diagnostics.error(domain.shared_file->position,
                          "shared-file: only a protected library can share memory; give its path "
                          "in \"sdk\"");
}

} // namespace keywall::policy
