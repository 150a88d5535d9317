// SPDX-License-Identifier: Apache-2.0
#include "daemon/kernel/hooks_check.h"

#include "daemon/kernel/hooks_rules.h"
#include "daemon/kernel/private_paths.h"

namespace keywall {

Result<> check_hook_policies(const std::vector<HookPolicy> &policies, const std::string &monitor)
{
    if (const auto rules = compile_hook_rules(policies, monitor, 0); !rules)
        return fail(rules.error());
    if (const auto marks = mark_private_paths(policies, ""); !marks)
        return fail(marks.error());
    return {};
}

} // namespace keywall
