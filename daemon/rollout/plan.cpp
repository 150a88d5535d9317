// SPDX-License-Identifier: Apache-2.0
#include "daemon/rollout/plan.h"

#include "daemon/base/files.h"
#include "daemon/base/system_calls.h"
#include "daemon/base/text.h"
#include "daemon/policy/field.h"
#include "daemon/policy/policy_files.h"
#include "daemon/rollout/switches.h"
#include "daemon/service/monitor_file.h"
#include "daemon/systemd/drop_in.h"

namespace keywall::rollout {
namespace {

Result<> load(const std::string &name, Plan &plan, std::vector<std::string> &errors)
{
    const auto files = policy_files();
    if (!files)
        return fail(files.error());
    const auto file = files->find(name);
    const std::string ready = fmt::format("{}/{}.yaml", policy::ready_directory(), name);
    plan.is_installed = file != files->end();
    if (!plan.is_installed && (!policy::is_name(name) || !real_path(ready)))
        return fail("there is no policy {} in {}, and no ready one in {}", quote(name),
                    policy::default_directory, policy::ready_directory());
    policy::LoadOptions options;
    options.has_pku = policy::cpu_has_pku();
    policy::PolicySet set = policy::load_files({plan.is_installed ? file->second : ready}, options);
    for (const policy::Diagnostic &error : set.errors)
        errors.push_back(error.text());
    if (!set.errors.empty())
        return fail("policy {} has errors", quote(name));
    plan.loaded = std::move(set.policies.front());
    return {};
}

// A program that matches in any unit concerns each service that starts it.
std::set<std::string> units_of(const std::vector<policy::Match> &matches,
                               const systemd::UnitFiles &files, Plan &plan)
{
    std::set<std::string> units;
    std::set<std::string> anywhere;
    for (const policy::Match &match : matches) {
        if (match.unit.empty())
            anywhere.insert(match.program);
        else if (match.unit.ends_with(".service"))
            units.insert(match.unit);
        else
            plan.notes.push_back(match.unit + " is a scope; start its program by keywall run");
    }
    if (anywhere.empty())
        return units;
    for (const std::string &unit : files.services()) {
        for (const std::string &path : files.programs(unit).value_or(std::vector<std::string>())) {
            if (anywhere.contains(real_path(path).value_or("")))
                units.insert(unit);
        }
    }
    const std::string programs = join({anywhere.begin(), anywhere.end()}, ", ");
    plan.notes.push_back(
        units.empty() ? fmt::format("no service runs {}; start it by keywall run", programs)
                      : fmt::format("outside these units, {} starts only by keywall run; narrow "
                                    "that with \"units\"",
                                    programs));
    return units;
}

} // namespace

Result<Plan> make_plan(const std::string &name, std::vector<std::string> &errors)
{
    Plan plan;
    if (const auto done = load(name, plan, errors); !done)
        return fail(done.error());
    const policy::LoadedPolicy *loaded = &plan.loaded;
    if (!loaded->policy.governs_processes)
        return plan;
    if (loaded->policy.containers) {
        plan.notes.push_back(fmt::format("it applies to each container that keywall-runc starts "
                                         "with the annotation keywall.policy={}",
                                         name));
        return plan;
    }
    if (loaded->matches.empty())
        return fail("policy {} has no \"match\", so it protects no program", quote(name));
    const auto monitor = service::find_monitor();
    if (!monitor)
        return fail(monitor.error());

    systemd::DropInRequest request{name, *monitor, false, can_name_mseal()};
    for (const policy::Domain &domain : loaded->policy.domains)
        request.has_sdk_domain |= domain.kind == KW_KIND_SDK;
    for (const policy::Match &match : loaded->matches)
        plan.programs.insert(match.program);

    const systemd::UnitFiles files;
    for (const std::string &unit : units_of(loaded->matches, files, plan)) {
        const auto drop_in = files.settings(unit).and_then(
            [&](const auto &settings) { return systemd::compute_drop_in(settings, request); });
        if (!drop_in)
            return fail(drop_in.error(), "can't protect {}", unit);
        plan.drop_ins[unit] = drop_in->text;
        for (const std::string &note : drop_in->notes)
            plan.notes.push_back(fmt::format("{}: {}", unit, note));
    }
    return plan;
}

} // namespace keywall::rollout
