// SPDX-License-Identifier: Apache-2.0
#include "daemon/policy/grant.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "daemon/base/text.h"
#include "daemon/policy/blind/unchecked.h"
#include "sdk/abi/profile.h"

namespace keywall::policy {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr KeySet all_keys = 0xfffe; // Key 0 is everyone's.
constexpr size_t monitor_keys = 2;

// FNV-1a. Only the owner of the policies chooses the input, and the loader refuses a collision.
uint64_t hash(std::string_view bytes)
{
    uint64_t value = 0xcbf29ce484222325;
    for (const char byte : bytes)
        value = (value ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
    return value == 0 ? 1 : value;
}

void assign_keys(const Policy &policy, KeySet reserved, Grant &grant, Diagnostics &diagnostics)
{
    unsigned free = all_keys & ~reserved;
    const auto usable = static_cast<size_t>(std::popcount(free));
    // Where a library is confined, the monitor needs a third key, which is open to all.
    const bool confines =
        std::any_of(policy.domains.begin(), policy.domains.end(),
                    [](const Domain &one) { return one.kind == KW_KIND_CONFINE; });
    const bool shadows = policy.returns.value == KW_RETURNS_SHADOW;
    const size_t room =
        usable - std::min(usable, monitor_keys + (confines ? 1 : 0) + (shadows ? 1 : 0));
    const char *taker = confines ? "confine" : "return-addresses";
    const auto can_go_without = [](const Domain &domain) {
        return domain.kind == KW_KIND_SDK && !domain.pkey;
    };
    size_t taken = 0;
    for (const Domain &domain : policy.domains) {
        if (!can_go_without(domain) && ++taken > room) {
            diagnostics.error(domain.position,
                              fmt::format("{}: no key is left; {} leaves room for {} domains",
                                          domain.name, reserved != 0 ? "reserved-pkeys" : taker,
                                          room));
            return;
        }
    }
    for (size_t i = 0; i < policy.domains.size(); i++) {
        if (can_go_without(policy.domains[i]) && ++taken > room)
            grant.domains[i].record.flags |= KW_DOMAIN_KEYLESS;
    }
    for (const Domain &domain : policy.domains) {
        if (!domain.pkey)
            continue;
        if ((reserved >> domain.pkey->value & 1) != 0)
            diagnostics.error(domain.pkey->position,
                              fmt::format("pkey: reserved-pkeys keeps key {} for the kernel; "
                                          "choose another",
                                          domain.pkey->value));
        free &= ~(1U << domain.pkey->value);
    }
    for (GrantDomain &domain : grant.domains) {
        if ((domain.record.flags & (KW_DOMAIN_PKEY_FIXED | KW_DOMAIN_KEYLESS)) != 0)
            continue;
        const unsigned highest = std::bit_floor(free);
        domain.record.pkey = std::countr_zero(highest);
        free &= ~highest;
    }
}

GrantDomain compile_domain(const Domain &domain)
{
    GrantDomain compiled;
    kw_grant_domain &record = compiled.record;
    domain.name.copy(record.name, sizeof record.name - 1);
    record.kind = domain.kind;
    record.outside = domain.outside;
    record.line = domain.position.line;
    record.max_size = domain.max_size;
    if (domain.pkey) {
        record.pkey = domain.pkey->value;
        record.flags = KW_DOMAIN_PKEY_FIXED;
    }
    for (const auto &library : domain.libraries)
        compiled.libraries.push_back(library.value);
    compiled.spellings = domain.spellings;
    if (domain.shared_file)
        compiled.shared_file.push_back(domain.shared_file->value);
    for (const auto &file : domain.private_files)
        compiled.private_files.push_back(file.value);
    record.max_processes = domain.max_processes ? domain.max_processes->value : 0;
    if (domain.allowed_syscalls && domain.kind == KW_KIND_CONFINE)
        record.confined_syscalls = domain.allowed_syscalls->value;
    else if (domain.allowed_syscalls)
        record.denied_syscalls = KW_SYSCALLS_ALL & ~domain.allowed_syscalls->value;
    for (const auto &pattern : domain.tls_keys)
        compiled.tls_keys.push_back(pattern.value);
    if (domain.session_keys && domain.session_keys->value)
        record.flags |= KW_DOMAIN_SESSION_KEYS;
    if (domain.passphrase) {
        compiled.passphrase = domain.passphrase->value;
        record.flags |= KW_DOMAIN_PASSPHRASE;
    }
    record.flags |=
        (domain.reads_lent ? KW_DOMAIN_BLIND : 0) | (domain.fails ? KW_DOMAIN_FAILS : 0);
    if (domain.reads_lent && record.confined_syscalls == 0 &&
        blind::first_unchecked(domain.profile).empty())
        record.flags |= KW_DOMAIN_CHECKED;
    compiled.profile = domain.profile;
    compiled.audit_profile = domain.audit_profile;
    return compiled;
}

kw_strings append_strings(std::string &bytes, const std::vector<std::string> &strings)
{
    const kw_strings place{static_cast<__u32>(bytes.size()), static_cast<__u32>(strings.size())};
    for (const std::string &text : strings)
        bytes.append(text).push_back('\0');
    return place;
}

// Returns the offset, or 0 if there is nothing to append.
uint32_t append_aligned(std::string &bytes, const std::string &part)
{
    if (part.empty())
        return 0;
    bytes.append(-bytes.size() % sizeof(uint64_t), '\0').append(part);
    return bytes.size() - part.size();
}

bool read_profile(std::string_view bytes, uint64_t offset, std::string &profile)
{
    kw_profile header{};
    if (offset == 0 || offset > bytes.size() - sizeof header)
        return offset == 0;
    std::memcpy(&header, &bytes[offset], sizeof header);
    profile = bytes.substr(offset, header.size);
    return profile.size() == header.size;
}

bool read_strings(std::string_view bytes, kw_strings place, std::vector<std::string> &strings)
{
    size_t offset = place.offset;
    for (__u32 i = 0; i < place.count; i++) {
        const size_t end = bytes.find('\0', offset);
        if (end == std::string_view::npos)
            return false;
        strings.emplace_back(bytes.substr(offset, end - offset));
        offset = end + 1;
    }
    return true;
}

// One more slash in front sets a spelling apart, and leaves it a path to the same file.
std::vector<std::string> library_strings(const GrantDomain &domain)
{
    std::vector<std::string> strings;
    for (const std::string &library : domain.libraries) {
        strings.push_back(library);
        if (const auto found = domain.spellings.find(library); found != domain.spellings.end())
            strings.push_back('/' + found->second);
    }
    return strings;
}

bool read_libraries(std::string_view bytes, GrantDomain &domain)
{
    std::vector<std::string> strings;
    if (!read_strings(bytes, domain.record.libraries, strings))
        return false;
    for (const std::string &text : strings) {
        if (text.starts_with("//") && !domain.libraries.empty())
            domain.spellings[domain.libraries.back()] = text.substr(1);
        else
            domain.libraries.push_back(text);
    }
    return true;
}

std::vector<std::string> key_strings(const GrantDomain &domain)
{
    std::vector<std::string> strings = domain.tls_keys;
    if ((domain.record.flags & KW_DOMAIN_PASSPHRASE) != 0)
        strings.push_back(domain.passphrase);
    return strings;
}

bool read_keys(std::string_view bytes, GrantDomain &domain)
{
    const bool has_passphrase = (domain.record.flags & KW_DOMAIN_PASSPHRASE) != 0;
    if (!read_strings(bytes, domain.record.tls_keys, domain.tls_keys) ||
        (has_passphrase && domain.tls_keys.empty()))
        return false;
    if (has_passphrase) {
        domain.passphrase = domain.tls_keys.back();
        domain.tls_keys.pop_back();
    }
    return true;
}

size_t domain_offset(size_t index)
{
    return sizeof(kw_grant) + index * sizeof(kw_grant_domain);
}

} // namespace

Grant compile_grant(const Policy &policy, const GrantTarget &target, Diagnostics &diagnostics)
{
    Grant grant;
    grant.policy = policy.name;
    grant.flags = policy.flags;
    grant.backend = policy.backend.value;
    grant.min_level = policy.min_level;
    grant.programs = target.programs;
    grant.report_socket = target.report_socket;
    for (const Domain &domain : policy.domains)
        grant.domains.push_back(compile_domain(domain));
    if ((grant.flags & KW_GRANT_AUDIT) != 0)
        set_audit_mode(grant);
    if (grant.backend != KW_BACKEND_MPROTECT)
        assign_keys(policy, target.reserved_pkeys, grant, diagnostics);

    const std::string bytes = encode_grant(grant);
    if (bytes.size() > KW_GRANT_MAX_SIZE)
        diagnostics.error({}, "the policy compiles to more than the limit of " +
                                  format_size(KW_GRANT_MAX_SIZE));
    grant.id = hash(bytes);
    return grant;
}

const GrantDomain *tls_domain_of(const Grant &grant)
{
    const auto found = std::ranges::find_if(grant.domains, [](const GrantDomain &domain) {
        return domain.record.kind == KW_KIND_TLS_KEYS;
    });
    return found == grant.domains.end() ? nullptr : &*found;
}

void set_audit_mode(Grant &grant)
{
    grant.flags |= KW_GRANT_AUDIT;
    for (GrantDomain &domain : grant.domains) {
        if ((domain.record.flags & KW_DOMAIN_BLIND) != 0)
            domain.profile = domain.audit_profile;
        domain.record.flags &= ~(KW_DOMAIN_BLIND | KW_DOMAIN_FAILS | KW_DOMAIN_CHECKED);
    }
}

void set_report_socket(Grant &grant, const std::string &path)
{
    grant.report_socket = path;
    grant.id = 0;
    grant.id = hash(encode_grant(grant));
}

void bind_to(Grant &grant, const std::string &owner)
{
    grant.id = hash(encode_grant(grant) + owner);
}

std::string encode_grant(const Grant &grant)
{
    std::string bytes(domain_offset(grant.domains.size()), '\0');
    for (size_t i = 0; i < grant.domains.size(); i++) {
        kw_grant_domain record = grant.domains[i].record;
        record.libraries = append_strings(bytes, library_strings(grant.domains[i]));
        record.shared_file = append_strings(bytes, grant.domains[i].shared_file);
        record.private_files = append_strings(bytes, grant.domains[i].private_files);
        record.tls_keys = append_strings(bytes, key_strings(grant.domains[i]));
        record.profile = append_aligned(bytes, grant.domains[i].profile);
        std::memcpy(&bytes[domain_offset(i)], &record, sizeof record);
    }

    kw_grant header{};
    header.magic = KW_GRANT_MAGIC;
    header.version = KW_GRANT_VERSION;
    header.id = grant.id;
    grant.policy.copy(header.policy, sizeof header.policy - 1);
    header.flags = grant.flags;
    header.backend = grant.backend;
    header.min_level = grant.min_level;
    header.domain_count = grant.domains.size();
    header.programs = append_strings(bytes, grant.programs);
    header.report_socket = append_strings(bytes, {grant.report_socket});
    header.tally_file = append_strings(bytes, grant.tally_file);
    header.size = bytes.size();
    std::memcpy(bytes.data(), &header, sizeof header);
    return bytes;
}

Result<Grant> decode_grant(std::string_view bytes)
{
    kw_grant header{};
    if (bytes.size() >= sizeof header)
        std::memcpy(&header, bytes.data(), sizeof header);
    if (header.magic != KW_GRANT_MAGIC || header.version != KW_GRANT_VERSION)
        return fail("not a grant of this release");
    if (header.size != bytes.size() || header.domain_count > KW_MAX_DOMAINS ||
        domain_offset(header.domain_count) > bytes.size() || header.backend > KW_BACKEND_MPROTECT ||
        header.min_level > KW_LEVEL_FULL)
        return fail("the grant is damaged");

    Grant grant;
    grant.id = header.id;
    grant.policy = field_text(header.policy);
    grant.flags = header.flags;
    grant.backend = static_cast<kw_backend>(header.backend);
    grant.min_level = static_cast<kw_level>(header.min_level);
    std::vector<std::string> sockets;
    bool is_whole = read_strings(bytes, header.programs, grant.programs) &&
                    read_strings(bytes, header.report_socket, sockets) && sockets.size() == 1;
    for (size_t i = 0; i < header.domain_count; i++) {
        GrantDomain &domain = grant.domains.emplace_back();
        std::memcpy(&domain.record, &bytes[domain_offset(i)], sizeof domain.record);
        is_whole = is_whole && read_libraries(bytes, domain) &&
                   read_strings(bytes, domain.record.shared_file, domain.shared_file) &&
                   read_strings(bytes, domain.record.private_files, domain.private_files) &&
                   read_keys(bytes, domain) &&
                   read_profile(bytes, domain.record.profile, domain.profile);
    }
    if (!is_whole)
        return fail("the grant is damaged");
    grant.report_socket = sockets.front();
    return grant;
}

std::string grant_id_text(uint64_t id)
{
    return fmt::format("{:016x}", id);
}

std::string grant_file_name(uint64_t id)
{
    return grant_id_text(id) + KW_GRANT_SUFFIX;
}

} // namespace keywall::policy
