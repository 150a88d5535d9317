// SPDX-License-Identifier: Apache-2.0
#include "daemon/api/metrics.h"

#include <algorithm>
#include <map>
#include <set>

#include "daemon/api/replies.h"
#include "daemon/api/words.h"
#include "daemon/base/text.h"

namespace keywall::api {
namespace {

using Labels = std::vector<std::pair<const char *, std::string>>;

// One metric. Values with the same labels add up.
class Family {
public:
    Family(std::string name, const char *help) : name_("keywall_" + std::move(name)), help_(help) {}

    Family &add(const Labels &labels, uint64_t value = 1)
    {
        std::vector<std::string> pairs;
        for (const auto &[label, text] : labels) {
            std::string &pair = pairs.emplace_back(fmt::format("{}=\"", label));
            for (const char letter : printable(text))
                pair.append(letter == '"' || letter == '\\' ? 1 : 0, '\\').push_back(letter);
            pair += '"';
        }
        values_[pairs.empty() ? "" : "{" + join(pairs, ",") + "}"] += value;
        return *this;
    }

    [[nodiscard]] std::string text() const
    {
        std::string lines = fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name_, help_,
                                        name_.ends_with("_total") ? "counter" : "gauge");
        for (const auto &[labels, value] : values_)
            lines += fmt::format("{}{} {}\n", name_, labels, value);
        return lines;
    }

private:
    std::string name_;
    const char *help_;
    std::map<std::string, uint64_t> values_;
};

// Of a process, a key or an event. Those of the host have no labels for a container.
template <typename Message> Labels labels_of(const Message &message, Labels more = {})
{
    more.emplace(more.begin(), "policy", message.policy());
    if (const v1::Container &container = message.container(); message.has_container())
        more.insert(more.end(), {{"container", container.name()},
                                 {"pod", container.pod()},
                                 {"namespace", container.namespace_()}});
    return more;
}

std::string single(const char *name, const char *help, uint64_t value)
{
    return Family(name, help).add({}, value).text();
}

std::string of_daemon(const v1::StatusReply &status, service::ReloadCounts reloads)
{
    Family origin("policies_origin", "1 for where the policies in force come from.");
    for (int value = 0; value < v1::Origin_ARRAYSIZE; value++)
        origin.add({{"origin", word_for(v1::Origin_Name(value))}}, value == status.origin());
    Family policies("policies", "Policies in force.");
    policies.add({{"mode", "enforce"}}, 0).add({{"mode", "audit"}}, 0);
    for (const v1::Policy &policy : status.policies())
        policies.add({{"mode", mode_of(policy)}});
    return Family("info", "The daemon's version.").add({{"version", status.version()}}).text() +
           single("hooks", "Whether the BPF hooks run.", status.hooks()) +
           single("protection_keys", "Whether the CPU has protection keys.", status.pku()) +
           policies.text() + origin.text() +
           single("policy_errors", "Errors that keep the files out of force.",
                  status.error_count()) +
           single("store_failed", "Whether the policies in force could not be saved.",
                  !status.store_error().empty()) +
           Family("reloads_total", "Reloads since the daemon started.")
               .add({{"result", "done"}}, reloads.done)
               .add({{"result", "refused"}}, reloads.refused)
               .text();
}

std::string of_processes(const v1::StatusReply &status)
{
    Family processes("processes", "Processes under a policy, by their lowest level.");
    Family outdated("outdated_processes", "Those that run under an older form of their policy.");
    Family unprotected("unprotected_processes", "Processes that match, but have no monitor.");
    Family sizes("domain_bytes", "Resident size of a domain, summed over its processes.");
    for (const v1::Process &process : status.processes()) {
        const std::string level =
            process.enrolled() ? word_for(Level_Name(process.level())) : "pending";
        processes.add(labels_of(process, {{"level", level}}));
        outdated.add(labels_of(process), process.outdated());
        for (const v1::Domain &domain : process.domains())
            sizes.add(labels_of(process, {{"domain", domain.name()}}), domain.size());
    }
    for (const v1::Policy &policy : status.policies())
        unprotected.add({{"policy", policy.name()}}, 0);
    for (const v1::UnprotectedProcess &process : status.unprotected())
        unprotected.add({{"policy", process.policy()}}, !process.has_monitor());
    Family containers("container_errors", "What keeps a container from its present policy.");
    for (const v1::ProtectedContainer &container : status.containers())
        containers.add(labels_of(container), container.errors_size());
    return processes.text() + outdated.text() + unprotected.text() + sizes.text() +
           containers.text();
}

std::string of_keys(const v1::StatusReply &status)
{
    Family loaded("keys_loaded",
                  "Listed TLS keys that a living process has loaded into its domain.");
    Family exposed("keys_exposed", "Listed TLS keys that the service has read outside its domain.");
    for (const v1::Key &key : status.keys()) {
        loaded.add(labels_of(key), !key.loaded_by().empty());
        exposed.add(labels_of(key), key.exposed());
    }
    // A service may load its keys only for a connection, so a key counts once its file is there.
    std::set<std::string> busy;
    for (const v1::Process &process : status.processes()) {
        const auto protects = [&](const v1::Domain &domain) {
            if (domain.kind() == v1::KIND_TLS_KEYS)
                return std::ranges::any_of(status.keys(), [&](const v1::Key &key) {
                    return key.policy() == process.policy();
                });
            return domain.libraries_loaded() != 0 || domain.requested();
        };
        if (process.enrolled() && !busy.contains(process.policy()) &&
            (process.domains().empty() || std::ranges::any_of(process.domains(), protects)))
            busy.insert(process.policy());
    }
    Family idle("policy_protects_nothing",
                "1 if the policy only audits, or no process has anything in its domains.");
    for (const v1::Policy &policy : status.policies()) {
        // A node may run none of a policy's containers.
        const auto is_its = [&](const auto &one) { return one.policy() == policy.name(); };
        if (!policy.grant().empty() &&
            (!policy.containers() || std::ranges::any_of(status.containers(), is_its)))
            idle.add({{"policy", policy.name()}}, policy.audit() || !busy.contains(policy.name()));
    }
    return loaded.text() + exposed.text() + idle.text();
}

std::string of_events(const service::EventTotals &totals)
{
    Family events("events_total", "Events since the daemon started. An audited site counts once.");
    for (const auto &[latest, count] : totals.kinds) {
        const v1::Event event = event_message(*latest);
        events.add(labels_of(event, {{"outcome", word_for(Outcome_Name(event.outcome()))},
                                     {"cause", word_for(Cause_Name(event.cause()))}}),
                   count);
    }
    return events.text() + single("events_dropped_total", "Events that the kernel had no room for.",
                                  totals.dropped);
}

} // namespace

Result<> answer(service::State &state, service::Viewer viewer,
                const v1::MetricsRequest & /*request*/, v1::MetricsReply &reply)
{
    if (!viewer.is_admin)
        return Failure(Error{"permission denied: only root may read the metrics", EPERM});
    v1::StatusReply status;
    return answer(state, viewer, v1::StatusRequest(), status).map([&] {
        reply.set_text(of_daemon(status, state.reload_counts()) + of_processes(status) +
                       of_keys(status) + of_events(state.events().totals()));
    });
}

} // namespace keywall::api
