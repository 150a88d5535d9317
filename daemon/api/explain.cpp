// SPDX-License-Identifier: Apache-2.0
#include "daemon/api/explain.h"

#include "daemon/api/advice.h"
#include "daemon/api/replies.h"
#include "daemon/base/text.h"
#include "daemon/policy/kernel.h"

namespace keywall::api {
namespace {

void place_in_kernel_section(v1::Rule &rule, const policy::KernelPolicy &kernel,
                             const std::string &region)
{
    const auto place = [&](const std::string &key, policy::Position position) {
        rule.set_key(key);
        rule.set_line(position.line);
    };
    place("kernel", kernel.position);
    for (size_t i = 0; i < kernel.region_positions.size(); i++) {
        if (field_text(kernel.rules.regions[i].name) == region)
            place("kernel.regions." + region, kernel.region_positions[i]);
    }
    for (size_t i = kernel.rule_positions.size(); i-- > 0;) {
        if (region == KW_KERNEL_TEXT_REGION &&
            kernel.rules.rules[i].kind == KW_KERNEL_RULE_EXECUTE_ONLY)
            place("kernel.execute-only", kernel.rule_positions[i]);
    }
}

void place(v1::Rule &rule, const service::InstalledPolicy &installed, const v1::Event &event,
           const Advice &advice)
{
    rule.set_file(installed.policy.file);
    rule.set_line(1);
    if (event.has_kernel() && installed.policy.kernel) {
        place_in_kernel_section(rule, *installed.policy.kernel, event.kernel().region());
        return;
    }
    for (const std::string &key : advice.keys) {
        if (const auto line = installed.lines.find(key); line != installed.lines.end()) {
            rule.set_key(key);
            rule.set_line(line->second);
            return;
        }
    }
}

} // namespace

Result<> answer(service::State &state, service::Viewer viewer, const v1::WhyRequest &request,
                v1::WhyReply &reply)
{
    state.catch_up();
    const auto policies = state.policies();
    const service::EventPointer latest = state.events().latest_violation(viewer, request.name());
    if (!latest) {
        if (request.name().empty() || service::find_policy(*policies, request.name()) != nullptr)
            return {};
        return Failure(
            Error{"no policy is named " + quote(request.name()) + ", or it is disabled", ENOENT});
    }

    const v1::Event &event = *reply.mutable_event() = event_message(*latest);
    const service::GrantPointer grant = state.find_grant(latest->report.header.grant_id);
    const Advice advice = advise(event, grant.get());
    reply.set_explanation(printable(advice.explanation));
    for (const std::string &remedy : advice.remedies)
        reply.add_remedies(printable(remedy));

    const service::InstalledPolicy *installed = service::find_policy(*policies, latest->policy);
    if (installed != nullptr)
        place(*reply.mutable_rule(), *installed, event, advice);
    if (latest->container) { // Its policy is compiled for it alone, and goes with it.
        const auto container = state.find_container(latest->report.header.grant_id);
        reply.set_outdated(container && grant &&
                           (!container->policy_error.empty() ||
                            !service::mean_the_same(*grant, container->compiled.grant)));
        return {};
    }
    reply.set_outdated(
        installed == nullptr ||
        (!event.has_kernel() && !(grant && service::mean_the_same(*grant, installed->grant))));
    return {};
}

} // namespace keywall::api
