// SPDX-License-Identifier: Apache-2.0
#include "daemon/policy/tls.h"

#include <algorithm>

#include "daemon/base/files.h"
#include "daemon/base/text.h"
#include "sdk/abi/tls.h"

namespace keywall::policy {
namespace {

constexpr size_t max_patterns = 256;
constexpr size_t max_passphrase_path = sizeof(kw_tls_link::passphrase) - 1;

// Paths are compared as text, so each must have one spelling.
const char *pattern_fault(const std::string &text)
{
    if (!text.starts_with('/'))
        return R"(is not an absolute path; start it with "/")";
    if (text.ends_with('/'))
        return R"(names a directory; add "*" for the files in it)";
    if (text.find_first_of("[{\\") != std::string::npos || text.find("**") != std::string::npos)
        return R"(has a wildcard other than "*" and "?", which match within one name)";
    for (const std::string_view name : split(std::string_view(text).substr(1), "/")) {
        if (name.empty() || name == "." || name == "..")
            return R"(has ".", ".." or "//" in it; write the path without them)";
    }
    return nullptr;
}

std::string domain_library()
{
    const std::string command = real_path("/proc/self/exe").value_or("/usr/bin/keywall");
    return directory_name(directory_name(command)) + "/lib/keywall/" KW_TLS_DOMAIN_FILE;
}

} // namespace

void read_tls_keys(const Field &field, Domain &domain)
{
    domain.kind = KW_KIND_TLS_KEYS;
    domain.libraries = {{domain_library(), field.key_position()},
                        {KW_TLS_LIBCRYPTO, field.key_position()}};
    if (field.node().items.size() > max_patterns) {
        field.error(fmt::format("more than the limit of {} entries; use \"*\"", max_patterns));
        return;
    }
    for (const Field &item : field.items()) {
        const auto text = item.text();
        if (const char *why = text ? pattern_fault(*text) : nullptr)
            item.error(quote(*text) + " " + why);
        else if (text)
            domain.tls_keys.push_back({*text, item.position()});
    }
}

void read_session_keys(const Field &field, Domain &domain)
{
    if (const auto value = field.boolean())
        domain.session_keys = {*value, field.key_position()};
}

void read_passphrase_file(const Field &field, Domain &domain)
{
    const auto text = field.text();
    if (!text)
        return;
    const bool is_path = text->starts_with('/');
    const char *why = is_path ? pattern_fault(*text) : nullptr;
    if (text->size() > max_passphrase_path)
        field.error(fmt::format("longer than the limit of {} bytes", max_passphrase_path));
    else if (is_path && (text->ends_with('/') || text->find_first_of("*?") != std::string::npos))
        field.error(quote(*text) + " must name one file");
    else if (why != nullptr)
        field.error(quote(*text) + " " + why);
    else if (!is_path && !is_name(*text))
        field.error(quote(*text) + " is neither an absolute path nor the name of one of the unit's "
                                   "credentials");
    else
        domain.passphrase = {*text, field.key_position()};
}

void read_children(const Field &field, Policy &policy)
{
    // A wrapper that starts the program in its unit is a helper, even if the children inherit.
    policy.flags |= field
                        .choice({{"release", 0},
                                 {"helpers", KW_GRANT_HELPERS},
                                 {"inherit", KW_GRANT_CHILDREN_INHERIT | KW_GRANT_HELPERS}})
                        .value_or(0);
}

void settle_helpers(Policy &policy, bool names_children)
{
    if (std::ranges::none_of(policy.domains,
                             [](const Domain &domain) { return domain.kind == KW_KIND_TLS_KEYS; }))
        policy.flags &= ~KW_GRANT_HELPERS;
    else if (!names_children)
        policy.flags |= KW_GRANT_HELPERS;
}

void check_tls_domains(const Policy &policy, Diagnostics &diagnostics)
{
    const Domain *first = nullptr;
    for (const Domain &domain : policy.domains) {
        if (domain.kind != KW_KIND_TLS_KEYS) {
            if (domain.session_keys)
                diagnostics.error(domain.session_keys->position,
                                  "session-keys: only a domain with tls-keys can hold them; "
                                  "remove this line");
            if (domain.passphrase)
                diagnostics.error(domain.passphrase->position,
                                  "passphrase-file: only a domain with tls-keys reads one; remove "
                                  "this line");
            continue;
        }
        if (domain.outside != KW_OUTSIDE_NO_ACCESS)
            diagnostics.error(domain.position,
                              domain.name + ": with \"outside: read-only\" the program could read "
                                            "the keys; remove that line");
        if (first != nullptr)
            diagnostics.error(
                domain.position,
                fmt::format("{}: domain {} has tls-keys already; list every key there", domain.name,
                            quote(first->name)));
        else
            first = &domain;
    }
}

} // namespace keywall::policy
