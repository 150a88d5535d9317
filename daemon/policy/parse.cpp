// SPDX-License-Identifier: Apache-2.0
// The policy language. policies/policy.schema.json states it too, and a test compares the two.
#include "daemon/policy/parse.h"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "daemon/base/files.h"
#include "daemon/base/text.h"
#include "daemon/policy/architecture.h"
#include "daemon/policy/containers.h"
#include "daemon/policy/domain_privileges.h"
#include "daemon/policy/field.h"
#include "daemon/policy/kernel.h"
#include "daemon/policy/returns.h"
#include "daemon/policy/sdk.h"
#include "daemon/policy/tls.h"
#include "daemon/systemd/unit.h"

namespace keywall::policy {
namespace {

constexpr uint64_t smallest_heap = 64ULL << 10;
constexpr uint64_t largest_heap = 1ULL << 40;
constexpr size_t max_list_size = 256;

using Reader = std::function<void(const Field &)>;

template <typename Enum> Reader choice_into(Enum &target, std::vector<Choice> choices)
{
    return [&target, choices = std::move(choices)](const Field &field) {
        if (const auto value = field.choice(choices))
            target = static_cast<Enum>(*value);
    };
}

Reader flag_into(uint32_t &flags, std::vector<Choice> choices)
{
    return [&flags, choices = std::move(choices)](const Field &field) {
        flags |= field.choice(choices).value_or(0);
    };
}

// "fault" says what is wrong with an item, or returns nothing.
Reader list_into(std::vector<Located<std::string>> &list, std::string (*fault)(const std::string &))
{
    return [&list, fault](const Field &field) {
        if (field.node().items.size() > max_list_size) {
            field.error(fmt::format("more than the limit of {} entries", max_list_size));
            return;
        }
        for (const Field &item : field.items()) {
            const auto text = item.text();
            if (!text)
                continue;
            if (const std::string why = fault(*text); !why.empty())
                item.error(quote(*text) + " " + why);
            else
                list.push_back({*text, item.position()});
        }
    };
}

std::string program_fault(const std::string &text)
{
    return text.starts_with('/') ? "" : "is not an absolute path; start it with \"/\"";
}

std::string library_fault(const std::string &text)
{
    if (text.starts_with('/') || text.find('/') == std::string::npos)
        return "";
    return "is a relative path; give a soname, or an absolute path";
}

std::string unit_fault(const std::string &text)
{
    if (systemd::is_unit_name(text))
        return "";
    if (systemd::is_unit_name(text + ".service") && text.find('.') == std::string::npos)
        return "is not a unit's name; did you mean " + quote(text + ".service") + "?";
    return "is not the name of a service or a scope, such as nginx.service";
}

void read_max_size(const Field &field, Domain &domain)
{
    const auto size = field.size();
    if (size && (*size < smallest_heap || *size > largest_heap))
        field.error(fmt::format("{} is out of range; give from {} to {}", format_size(*size),
                                format_size(smallest_heap), format_size(largest_heap)));
    else if (size)
        domain.max_size = *size;
}

void read_pkey(const Field &field, Domain &domain)
{
    if (const auto key = field.number(1, 15))
        domain.pkey = {static_cast<unsigned>(*key), field.position()};
}

void check_confinement(const Field &field, Domain &domain)
{
    if (domain.kind != KW_KIND_CONFINE) {
        for (const char *key : {"callable", "reads", "on-violation"}) {
            if (field.has(key))
                field.key_error(quote(key) + " goes only with confine");
        }
        return;
    }
    if (field.has("outside"))
        field.key_error(
            "the program can always use a confined library's memory; remove \"outside\"");
    domain.outside = KW_OUTSIDE_READ_ONLY;
    if (domain.fails && !domain.reads_lent)
        field.diagnostics().error(
            *domain.fails, "on-violation: fail wipes the library's memory, which the program "
                           "may be using unless the domain has \"reads: lent\"; add that");
    if (domain.fails && domain.libraries.size() > 1)
        field.diagnostics().error(
            *domain.fails, "on-violation: fail needs a domain for each library; list only one");
}

Domain read_domain(const Field &field)
{
    Domain domain;
    domain.name = field.key();
    domain.position = field.key_position();
    const size_t errors_before = field.diagnostics().count();
    field.read_keys({
        {"protect", list_into(domain.libraries, library_fault)},
        {"confine",
         [&](const Field &value) {
             domain.kind = KW_KIND_CONFINE;
             list_into(domain.libraries, library_fault)(value);
         }},
        {"callable",
         [&](const Field &value) { domain.is_callable = value.boolean().value_or(true); }},
        {"reads",
         [&](const Field &value) {
             if (value.choice({{"program", false}, {"lent", true}}).value_or(false))
                 domain.reads_lent = value.position();
         }},
        {"on-violation",
         [&](const Field &value) {
             if (value.choice({{"kill", false}, {"fail", true}}).value_or(false))
                 domain.fails = value.position();
         }},
        {"tls-keys", [&](const Field &value) { read_tls_keys(value, domain); }},
        {"sdk", [&](const Field &value) { read_sdk(value, domain); }},
        {"outside", choice_into(domain.outside, {{"no-access", KW_OUTSIDE_NO_ACCESS},
                                                 {"read-only", KW_OUTSIDE_READ_ONLY}})},
        {"pkey", [&](const Field &value) { read_pkey(value, domain); }},
        {"max-size", [&](const Field &value) { read_max_size(value, domain); }},
        {"shared-file", [&](const Field &value) { read_shared_file(value, domain); }},
        {"max-processes", [&](const Field &value) { read_max_processes(value, domain); }},
        {"private-files", [&](const Field &value) { read_private_files(value, domain); }},
        {"allow-syscalls", [&](const Field &value) { read_allow_syscalls(value, domain); }},
        {"session-keys", [&](const Field &value) { read_session_keys(value, domain); }},
        {"passphrase-file", [&](const Field &value) { read_passphrase_file(value, domain); }},
    });

    check_confinement(field, domain);
    constexpr std::array kinds{"protect", "confine", "tls-keys", "sdk"};
    const auto count =
        std::count_if(kinds.begin(), kinds.end(), [&](auto kind) { return field.has(kind); });
    // A misspelt kind has had its error already.
    if (count > 1 || (count == 0 && field.diagnostics().count() == errors_before)) {
        field.key_error("a domain needs exactly one of protect, confine, tls-keys and sdk");
    } else if (field.diagnostics().count() == errors_before) {
        check_sdk_keys(domain, field.diagnostics());
        check_privileges(domain, field.diagnostics());
    }
    return domain;
}

void read_domains(const Field &field, Policy &policy)
{
    for (const Field &entry : field.entries()) {
        if (policy.domains.size() == KW_MAX_DOMAINS) {
            entry.key_error(fmt::format("more than the limit of {} domains, one for each free key",
                                        KW_MAX_DOMAINS));
            return;
        }
        if (entry.check_key_is_name())
            policy.domains.push_back(read_domain(entry));
    }
}

void read_match(const Field &field, Policy &policy)
{
    field.read_keys({
        {"units", list_into(policy.units, unit_fault)},
        {"programs", list_into(policy.programs, program_fault)},
        {"containers",
         [&](const Field &value) {
             if (value.boolean().value_or(false))
                 policy.containers = value.key_position();
         }},
    });
    for (const auto &[unit, position] : policy.units) {
        if (unit.ends_with("@.service") && !field.has("programs"))
            field.diagnostics().error(position, "units: " + quote(unit) +
                                                    " is a template; name each "
                                                    "instance, or add \"programs\"");
    }
}

void read_backend(const Field &field, Policy &policy)
{
    policy.backend.position = field.position();
    choice_into(policy.backend.value, {{"auto", KW_BACKEND_AUTO},
                                       {"pku", KW_BACKEND_PKU},
                                       {"mprotect", KW_BACKEND_MPROTECT}})(field);
}

void read_unsafe(const Field &field, Policy &policy)
{
    const Reader read_item =
        flag_into(policy.flags, {{"writable-code", KW_GRANT_WRITABLE_CODE},
                                 {"threads-share-view", KW_GRANT_THREADS_SHARE_VIEW},
                                 {"service-core", KW_GRANT_SERVICE_CORE}});
    for (const Field &item : field.items(true))
        read_item(item);
}

void read_version(const Field &field)
{
    if (const auto text = field.text(); text && *text != "1")
        field.error(quote(*text) +
                    " is not a version that this release reads; write \"version: 1\"");
}

void read_root(const Field &root, Policy &policy)
{
    root.read_keys({
        {"$schema", [](const Field &) {}}, // For editors.
        {"version", read_version},
        {"match", [&](const Field &field) { read_match(field, policy); }},
        {"mode", flag_into(policy.flags, {{"enforce", 0}, {"audit", KW_GRANT_AUDIT}})},
        {"backend", [&](const Field &field) { read_backend(field, policy); }},
        {"min-level",
         choice_into(policy.min_level, {{"basic", KW_LEVEL_BASIC}, {"full", KW_LEVEL_FULL}})},
        {"jit", flag_into(policy.flags, {{"deny", 0}, {"inspect", KW_GRANT_JIT_INSPECT}})},
        {"children", [&](const Field &field) { read_children(field, policy); }},
        {"return-addresses", [&](const Field &field) { read_returns(field, policy); }},
        {"unsafe", [&](const Field &field) { read_unsafe(field, policy); }},
        {"domains", [&](const Field &field) { read_domains(field, policy); }},
        {"kernel",
         [&](const Field &field) {
             policy.kernel = std::make_shared<KernelPolicy>(read_kernel(field));
         }},
    });
}

void check_fixed_keys(const Policy &policy, Diagnostics &diagnostics)
{
    std::array<const Domain *, 16> owners{};
    for (const Domain &domain : policy.domains) {
        if (!domain.pkey)
            continue;
        const Domain *&owner = owners.at(domain.pkey->value);
        if (policy.backend.value == KW_BACKEND_MPROTECT)
            diagnostics.error(domain.pkey->position,
                              "pkey: the mprotect back end uses no keys; remove this line");
        else if (owner != nullptr)
            diagnostics.error(domain.pkey->position,
                              fmt::format("pkey: domain {} has key {} already; choose another",
                                          quote(owner->name), domain.pkey->value));
        else
            owner = &domain;
    }
}

// The file's name without its ending, cut to fit a grant.
std::string name_for(const std::string &file)
{
    const std::string name = base_name(file);
    return name.substr(0, std::min<size_t>(name.rfind('.'), KW_NAME_SIZE - 1));
}

} // namespace

Policy parse_policy(std::string_view bytes, Diagnostics &diagnostics)
{
    Policy policy;
    policy.file = diagnostics.file();
    policy.name = name_for(policy.file);

    const NodePointer tree = parse_tree(bytes, diagnostics);
    if (!tree)
        return policy;
    const Field root(*tree, diagnostics);
    if (tree->type == Node::Type::empty) {
        root.error("the file is empty; a policy starts with \"version: 1\"");
        return policy;
    }
    read_root(root, policy);
    check_architecture(root, policy);
    check_fixed_keys(policy, diagnostics);
    check_tls_domains(policy, diagnostics);
    settle_helpers(policy, root.has("children"));
    check_for_containers(policy, diagnostics);

    if (tree->type == Node::Type::map && !root.has("version"))
        root.error("the version is missing; start the file with \"version: 1\"");
    policy.governs_processes =
        root.has("domains") || root.has("jit") || policy.returns.value != KW_RETURNS_UNCHANGED;
    if (diagnostics.empty() && !policy.governs_processes && !root.has("kernel"))
        root.error("this policy asks for nothing; add \"domains\"");
    return policy;
}

} // namespace keywall::policy
