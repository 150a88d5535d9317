// SPDX-License-Identifier: Apache-2.0
#include "daemon/policy/returns.h"

#include <set>

#include "daemon/base/elf_note.h"
#include "sdk/abi/shadow.h"

namespace keywall::policy {
namespace {

#if defined(__x86_64__)
constexpr kw_returns native = KW_RETURNS_SHADOW;
constexpr auto foreign = R"(sign needs arm64; on x86-64, use "shadow")";
#else
constexpr kw_returns native = KW_RETURNS_SIGN;
constexpr auto foreign = R"(shadow needs x86-64; on arm64, use "sign")";
#endif

const char *fault_of(const Policy &policy, bool has_pku)
{
    if (policy.returns.value == KW_RETURNS_UNCHANGED)
        return nullptr;
    if (policy.returns.value != native)
        return foreign;
    if (policy.min_level == KW_LEVEL_FULL && policy.domains.empty())
        return "this holds against memory bugs, which is level basic; remove \"min-level\"";
    if (policy.returns.value != KW_RETURNS_SHADOW)
        return nullptr;
    if (policy.backend.value == KW_BACKEND_MPROTECT)
        return "shadow needs protection keys, which the mprotect back end doesn't use";
    return has_pku ? nullptr : "shadow needs protection keys, which this CPU or kernel lacks";
}

} // namespace

void read_returns(const Field &field, Policy &policy)
{
    const auto value = field.choice({{"unchanged", KW_RETURNS_UNCHANGED},
                                     {"shadow", KW_RETURNS_SHADOW},
                                     {"sign", KW_RETURNS_SIGN}});
    policy.returns = {static_cast<kw_returns>(value.value_or(KW_RETURNS_UNCHANGED)),
                      field.position()};
    if (policy.returns.value == KW_RETURNS_SHADOW)
        policy.flags |= KW_GRANT_SHADOW_RETURNS;
    else if (policy.returns.value == KW_RETURNS_SIGN)
        policy.flags |= KW_GRANT_SIGN_RETURNS;
}

void check_returns(const Policy &policy, bool has_pku, Diagnostics &diagnostics)
{
    if (const char *fault = fault_of(policy, has_pku))
        diagnostics.error(policy.returns.position, std::string("return-addresses: ") + fault);
}

void check_built_for_returns(const Policy &policy, const std::vector<Match> &matches,
                             const Root &root, Diagnostics &diagnostics)
{
    if (policy.returns.value != KW_RETURNS_SHADOW)
        return;
    std::set<std::string> seen;
    for (const Match &match : matches) {
        if (seen.insert(match.program).second &&
            !has_elf_note(match.program, KW_SHADOW_NOTE_NAME, KW_SHADOW_NOTE_TYPE, root))
            diagnostics.error(policy.returns.position,
                              fmt::format("return-addresses: {} wasn't built for shadow; build it "
                                          "with CC=keywall-gcc",
                                          match.program));
    }
}

} // namespace keywall::policy
