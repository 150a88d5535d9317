// SPDX-License-Identifier: Apache-2.0
#include "daemon/discover/draft.h"

#include <algorithm>

#include "daemon/base/proc.h"
#include "daemon/base/text.h"
#include "daemon/keys/tls_library.h"
#include "daemon/policy/draft_text.h"
#include "daemon/policy/resolve.h"

namespace keywall::discover {
namespace {

using policy::comment;
using policy::list_text;

struct Findings {
    std::set<std::string> programs;
    std::set<std::string> items; // Keys, or else libraries.
    bool has_threads = false;

    void add(const Holder &holder)
    {
        programs.insert(holder.program);
        has_threads |= proc::threads_of(holder.pid) > 1;
    }
};

std::string head(const std::string &unit, const Findings &findings)
{
    std::string text =
        comment("", "Drafted by keywall discover from the processes of " + unit + ".");
    text += fmt::format("version: 1\nmatch:\n  units: {}\n  programs: {}\njit: inspect\n",
                        list_text({unit}), list_text(findings.programs));
    if (findings.has_threads && !policy::cpu_has_pku())
        text += "# This CPU has no protection keys, so a domain is open to every thread during a "
                "call.\nunsafe: [threads-share-view]\n";
    return text;
}

// A program that holds a key and has no TLS library only passes it on, and will do so as a helper.
Result<Findings> key_users(const Survey &survey)
{
    Findings findings;
    std::string bystander;
    for (const Holder &holder : survey.processes) {
        if (!holder.obstacle.empty())
            return fail("{}", holder.obstacle);
        for (const auto &[path, is_protected] : holder.keys)
            findings.items.insert(path);
        if (!holder.keys.empty() && keys::has_libssl(holder.files))
            findings.add(holder);
        else if (!holder.keys.empty())
            bystander = holder.program;
    }
    if (findings.programs.empty() && !bystander.empty())
        return fail("{} holds a key, but no process has loaded the system's libssl; connect to the "
                    "service and try again. If it has a TLS library built in, tls-keys doesn't "
                    "cover it",
                    bystander);
    return findings;
}

std::string for_libraries(const std::string &unit, const Findings &findings)
{
    std::string text = head(unit, findings) +
                       "# It holds no key that was found. See what crosses, with \"keywall "
                       "events\", before you enforce this.\nmode: audit\ndomains:\n";
    std::set<std::string> taken;
    for (const std::string &soname : findings.items)
        text += fmt::format("  {}:\n    protect: {}\n    outside: read-only\n",
                            policy::domain_name(soname, taken), list_text({soname}));
    return text;
}

} // namespace

Result<std::string> draft_policy(const std::string &unit, const Survey &survey)
{
    if (survey.unreadable != 0)
        return fail("can't look into the processes of {}; run this as root", unit);
    if (survey.processes.empty())
        return fail(
            "no process runs in {}; start it, or see \"keywall discover\" for the unit that "
            "its processes run in",
            unit);
    auto findings = key_users(survey);
    if (!findings)
        return fail(findings.error(), "can't protect {}", unit);
    if (!findings->items.empty())
        return head(unit, *findings) + "domains:\n" + policy::tls_domain_text(findings->items);

    for (const Holder &holder : survey.processes) {
        if (holder.libraries.empty() || !policy::inspect_program(holder.program))
            continue;
        findings->add(holder);
        findings->items.insert(holder.libraries.begin(), holder.libraries.end());
    }
    if (findings->items.empty())
        return fail("{} holds no key that was found, and loads no library with a profile; if its "
                    "keys lie elsewhere, pass --keys DIR",
                    unit);
    return for_libraries(unit, *findings);
}

} // namespace keywall::discover
