// SPDX-License-Identifier: Apache-2.0
// Any bytes, read as a policy and as a profile, give printable errors, or else something that the
// monitor and the module can take on trust.
#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "daemon/policy/grant.h"
#include "daemon/policy/kernel.h"
#include "daemon/policy/parse.h"
#include "daemon/policy/profile.h"
#include "tests/fuzz/policy/monitor_check.h"

namespace keywall::policy {
namespace {

void require(bool holds)
{
    if (!holds)
        std::abort();
}

bool is_sound(const Diagnostics &diagnostics)
{
    for (const Diagnostic &error : diagnostics.sorted()) {
        require(error.position.line >= 1 && error.position.column >= 1);
        require(std::ranges::none_of(error.text(), [](unsigned char c) { return c < ' '; }));
    }
    return diagnostics.empty();
}

void check_kernel(const KernelPolicy &policy)
{
    const kw_kernel_policy &rules = policy.rules;
    require((rules.reserved_pkeys & 1) == 0);
    require(rules.region_count == policy.region_positions.size());
    require(rules.rule_count == policy.rule_positions.size());
    for (size_t i = 0; i < rules.region_count; i++) {
        const kw_kernel_region &region = rules.regions[i];
        require(region.name[0] != '\0' && region.pkey < KW_KERNEL_PKEYS);
        require(region.heap_size <= KW_KERNEL_MAX_HEAP);
        require((region.heap_size == 0) == (region.module[0] == '\0'));
    }
    for (size_t i = 0; i < rules.rule_count; i++) {
        const kw_kernel_rule &rule = rules.rules[i];
        require(rule.kind == KW_KERNEL_RULE_EXECUTE_ONLY || rule.region < rules.region_count);
    }
}

void check_grant(const Grant &grant)
{
    unsigned taken = 1; // Key 0 is everyone's.
    for (const GrantDomain &domain : grant.domains) {
        if (grant.backend == KW_BACKEND_MPROTECT || (domain.record.flags & KW_DOMAIN_KEYLESS) != 0)
            continue;
        require(domain.record.pkey <= 15 && (taken >> domain.record.pkey & 1) == 0);
        taken |= 1U << domain.record.pkey;
    }
    const std::string bytes = encode_grant(grant);
    const auto decoded = decode_grant(bytes);
    require(decoded && encode_grant(*decoded) == bytes);
}

void try_policy(std::string_view bytes)
{
    Diagnostics diagnostics("fuzz.yaml");
    const Policy policy = parse_policy(bytes, diagnostics);
    if (!is_sound(diagnostics))
        return;
    GrantTarget target;
    if (policy.kernel) {
        check_kernel(*policy.kernel);
        target.reserved_pkeys = policy.kernel->rules.reserved_pkeys;
    }
    const Grant grant = compile_grant(policy, target, diagnostics);
    if (is_sound(diagnostics))
        check_grant(grant);
}

template <typename Record> Record take(std::string_view &bytes)
{
    Record record{};
    require(bytes.size() >= sizeof record);
    std::memcpy(&record, bytes.data(), sizeof record);
    bytes.remove_prefix(sizeof record);
    return record;
}

void check_compiled(std::string_view bytes)
{
    const size_t size = bytes.size();
    const auto header = take<kw_profile>(bytes);
    require(header.size == size && bytes.ends_with('\0'));
    for (size_t i = 0; i < header.function_count; i++) {
        const auto function = take<kw_function>(bytes);
        require(function.name < size);
        require(function.rules.first + function.rules.count <= header.rule_count);
    }
    for (size_t i = 0; i < header.rule_count; i++) {
        const auto rule = take<kw_rule>(bytes);
        // A rule leads only to earlier ones, so every walk ends.
        require(rule.nested.first + rule.nested.count <= i);
        if (rule.measure == KW_MEASURE_DETAIL)
            continue;
        require(rule.place == KW_PLACE_RESULT || rule.place < KW_MAX_STRUCT_SIZE);
        if (rule.measure != KW_MEASURE_PREFIX)
            require(rule.operand < (rule.measure == KW_MEASURE_CALL ? size : KW_MAX_STRUCT_SIZE));
    }
}

void try_profile(std::string_view bytes)
{
    Diagnostics diagnostics("fuzz.yaml");
    Profile profile = parse_profile(bytes, diagnostics);
    if (profile.detailed)
        fit_profile(profile, {"/lib/libf.so.1.2", {"f", "fg", "g", "h"}}, KW_KIND_CONFINE,
                    diagnostics);
    if (!is_sound(diagnostics))
        return;
    Domain domain;
    for (const auto &[kind, outside] : {std::pair{KW_KIND_PROTECT, KW_OUTSIDE_NO_ACCESS},
                                        {KW_KIND_PROTECT, KW_OUTSIDE_READ_ONLY},
                                        {KW_KIND_CONFINE, KW_OUTSIDE_READ_ONLY}}) {
        domain.kind = kind;
        domain.outside = outside;
        const std::string compiled = compile_profiles({&profile}, domain);
        if (compiled.empty())
            continue;
        check_compiled(compiled);
        require(monitor_accepts(compiled.data(), compiled.size(), kind, 0));
    }
    if (!profile.detailed) {
        Diagnostics missing("");
        fit_profile(profile, {"/lib/libf.so.1.2", {"f", "fg", "g", "h"}}, KW_KIND_CONFINE, missing);
    }
    if (!profile.blind)
        return;
    domain.reads_lent = Position{};
    const std::string compiled = compile_profiles({&profile}, domain);
    require(compiled.empty() ||
            monitor_accepts(compiled.data(), compiled.size(), domain.kind, KW_DOMAIN_BLIND));
}

} // namespace
} // namespace keywall::policy

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const std::string_view bytes(reinterpret_cast<const char *>(data), size);
    keywall::policy::try_policy(bytes);
    keywall::policy::try_profile(bytes);
    return 0;
}
