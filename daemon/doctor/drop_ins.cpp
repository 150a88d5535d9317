// SPDX-License-Identifier: Apache-2.0
#include <unistd.h>

#include "daemon/base/text.h"
#include "daemon/doctor/findings.h"
#include "daemon/rollout/plan.h"
#include "daemon/rollout/switches.h"
#include "daemon/systemd/manager.h"

namespace keywall::doctor {

std::vector<Finding> examine_drop_ins()
{
    const auto names = rollout::known_policies();
    const auto files = rollout::policy_files();
    // An ordinary user may be unable to read a unit or a policy. Bad files have their own finding.
    if (!systemd::is_running() || ::geteuid() != 0 || !names || !files)
        return {};
    std::vector<Finding> findings;
    for (const std::string &name : *names) {
        const auto switches = rollout::read_switches(name);
        if (!switches || switches->is_disabled)
            continue;
        std::vector<std::string> errors;
        if (!files->contains(name))
            findings.push_back(
                {"drop-ins", Verdict::problem,
                 fmt::format("policy {} is gone, so its units can't start", quote(name)),
                 "put its file back, or: keywall disable " + name});
        else if (const auto plan = rollout::make_plan(name, errors);
                 plan && plan->drop_ins != switches->drop_ins)
            findings.push_back(
                {"drop-ins", Verdict::problem,
                 fmt::format(
                     "those of policy {} are missing or out of date, so its units may not start",
                     quote(name)),
                 "keywall enable " + name});
    }
    if (findings.empty())
        findings.push_back({"drop-ins", Verdict::ok, "they fit the policies and the units"});
    return findings;
}

} // namespace keywall::doctor
