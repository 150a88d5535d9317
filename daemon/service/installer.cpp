// SPDX-License-Identifier: Apache-2.0
#include "daemon/service/installer.h"

#include <algorithm>
#include <climits>
#include <utility>

#include "daemon/base/files.h"
#include "daemon/base/text.h"
#include "daemon/policy/markers.h"
#include "daemon/policy/policy_files.h"
#include "daemon/service/moved_paths.h"
#include "daemon/service/snapshot.h"
#include "daemon/service/staged_file.h"
#include "daemon/systemd/journal.h"

namespace keywall::service {
namespace {

using Origin = Standing::Origin;

constexpr const char *snapshot_name = "/last-good";

std::vector<std::string> log_diagnostics(int priority,
                                         const std::vector<policy::Diagnostic> &diagnostics)
{
    std::vector<std::string> lines;
    lines.reserve(diagnostics.size());
    for (const policy::Diagnostic &diagnostic : diagnostics)
        systemd::log({priority,
                      "policy",
                      lines.emplace_back(diagnostic.text()),
                      {{"KEYWALL_FILE", diagnostic.file},
                       {"KEYWALL_LINE", std::to_string(diagnostic.position.line)}}});
    return lines;
}

// Returns the line.
std::string log_error(const std::string &message)
{
    systemd::log({LOG_ERR, "error", message});
    return printable(message);
}

void log_following(const InstalledPolicy &old, const InstalledPolicy &one)
{
    const std::string name = quote(one.policy.name);
    if (!one.follow_error.empty() && one.follow_error != old.follow_error)
        log_error(fmt::format("a path of policy {} has moved, and the policy can't follow: {}",
                              name, one.follow_error));
    for (const policy::ResolvedPath &path : one.paths) {
        if (std::ranges::count(old.paths, path) == 0)
            systemd::log({LOG_NOTICE,
                          "moved",
                          fmt::format("policy {} follows {} to {}", name, path.name, path.target),
                          {{"KEYWALL_POLICY", one.policy.name}}});
    }
}

} // namespace

Installer::Installer(State &state, std::string policy_directory, std::string state_directory,
                     Serves serves)
    : state_(state), policy_directory_(std::move(policy_directory)),
      state_directory_(std::move(state_directory)), serves_(serves)
{
}

Result<> Installer::apply_kernel_section(const Policies &policies)
{
    if (!state_.directory().is_default())
        return {};
    for (const InstalledPolicy &one : policies) {
        if (one.policy.kernel)
            return state_.module().apply(&one.policy);
    }
    return state_.module().apply(nullptr);
}

Result<> Installer::save(const std::string &snapshot) const
{
    if (state_directory_.empty())
        return {};
    StagedFile file(state_directory_ + snapshot_name);
    return make_own_directory(state_directory_, 0755)
        .and_then([&] { return file.stage(snapshot, 0600); })
        .and_then([&] { return file.publish(); });
}

// A grant does nothing until a match names it, so the hooks' switch is the one step that counts.
// The module goes before it, because it is the likelier to refuse, and the easier to put back.
Result<> Installer::install(Policies &policies, Standing standing, Kernel kernel)
{
    const RuntimeDir &directory = state_.directory();
    const std::string snapshot = encode_snapshot(policy_directory_, policies);
    StagedFile matches(directory.matches_file());
    StagedFile in_force(directory.snapshot_file());
    auto done = encode_matches(directory, policies)
                    .and_then([&](const std::string &bytes) { return matches.stage(bytes, 0644); })
                    .and_then([&] { return in_force.stage(snapshot, 0600); });
    for (const InstalledPolicy &one : policies) {
        if (done && one.grant.id != 0)
            done = directory.publish_grant(one.grant);
    }
    if (!done)
        return done;

    const bool applies_kernel = kernel != Kernel::unchanged;
    if (auto applied = applies_kernel ? apply_kernel_section(policies) : Result<>(); !applied) {
        if (kernel == Kernel::required)
            return applied;
        standing.errors.push_back(log_error(applied.error().message));
        if (standing.origin == Origin::files)
            standing.origin = Origin::partial;
    }
    done = hooks_ != nullptr ? hooks_->apply(policies) : matches.publish();
    if (!done) {
        // A daemon that is starting doesn't know what was there before, and lifts nothing.
        if (const auto restored = has_started_ && applies_kernel
                                      ? apply_kernel_section(*state_.policies())
                                      : Result<>();
            !restored)
            log_error("the new kernel policy stays in force: " + restored.error().message);
        return done;
    }

    for (StagedFile *file : {&matches, &in_force}) {
        if (const auto published = file->publish(); !published)
            log_error(published.error().message);
    }
    if (const auto listed = directory.list_in_force(policies); !listed)
        log_error(listed.error().message);
    state_.set_policies(std::move(policies));
    if (const auto saved = save(snapshot); !saved)
        standing.store_error = log_error(
            "the policies in force are not saved as the last good ones: " + saved.error().message);
    state_.set_standing(std::move(standing));
    has_started_ = true;
    return {};
}

// The copy in the runtime directory is what an earlier daemon left in force, so it goes first.
std::optional<Policies> Installer::read_last_good(std::vector<std::string> &errors) const
{
    const RuntimeDir &runtime = state_.directory();
    for (const std::string &directory : {runtime.path(), state_directory_}) {
        if (directory.empty())
            continue;
        const std::string file = directory + snapshot_name;
        auto snapshot = policy::check_trusted_directory(directory)
                            .and_then([&] { return policy::read_trusted_file(file, INT_MAX); })
                            .and_then(decode_snapshot);
        if (!snapshot && snapshot.error().code != ENOENT)
            errors.push_back(
                log_error(fmt::format("can't use {}: {}", file, snapshot.error().message)));
        if (!snapshot || snapshot->directory != policy_directory_)
            continue;
        for (InstalledPolicy &one : snapshot->policies) {
            if (one.grant.id != 0)
                policy::set_report_socket(one.grant, runtime.report_socket());
        }
        return std::move(snapshot->policies);
    }
    return std::nullopt;
}

void Installer::set_aside_unmatchable(Policies &policies, std::vector<std::string> &errors) const
{
    std::erase_if(policies, [&](const InstalledPolicy &one) {
        const auto checked = hooks_ != nullptr ? hooks_->check(one) : Result<>();
        if (!checked)
            errors.push_back(log_error(checked.error().message + "; it is not in force"));
        return !checked;
    });
}

Result<> Installer::recover(Policies sound, std::vector<std::string> errors)
{
    auto last_good = read_last_good(errors);
    const Origin origin = last_good ? Origin::last_good : Origin::partial;
    if (const auto live = state_.directory().read_matches(); !last_good && live && !live->empty())
        return fail("not starting, because of the errors above; the policies of an earlier daemon "
                    "stay in force");

    const auto disabled = policy::marked_policies(policy_directory_, policy::Marker::disabled);
    Policies policies = fall_back(std::move(last_good).value_or(Policies()), std::move(sound),
                                  disabled.value_or(std::set<std::string>()));
    set_aside_unmatchable(policies, errors);
    if (origin == Origin::partial && policies.empty())
        return fail("not starting, because of the errors above");
    return install(policies, {origin, std::move(errors)}, Kernel::optional);
}

Result<> Installer::start(HookSource *hooks)
{
    hooks_ = hooks;
    Reading reading = read_policies(policy_directory_, state_.directory(), serves_);
    log_diagnostics(LOG_NOTICE, reading.notes);
    std::vector<std::string> errors = log_diagnostics(LOG_ERR, reading.errors);
    if (errors.empty()) {
        // Without the module, the files are not at fault, and an older set would do no better.
        const bool has_module = ::access(KW_KERNEL_DEVICE, F_OK) == 0;
        auto installed =
            install(reading.sound, {}, has_module ? Kernel::required : Kernel::optional);
        if (installed)
            return installed;
        errors.push_back(log_error(installed.error().message));
    }
    return recover(std::move(reading.sound), std::move(errors));
}

void Installer::sweep_grants()
{
    const auto processes = state_.source().processes();
    if (!processes)
        return;
    std::set<uint64_t> needed;
    for (const ProcessRecord &process : *processes)
        needed.insert(process.grant_id);
    const auto policies = state_.policies();
    for (const InstalledPolicy &one : *policies)
        needed.insert(one.grant.id);
    state_.directory().sweep_grants(needed);
}

void Installer::follow_paths()
{
    const auto before = state_.policies();
    const auto keys = hooks_ != nullptr ? hooks_->follow_keys(*before) : Result<>();
    const std::string problem = keys ? "" : keys.error().message;
    if (std::exchange(keys_error_, problem) != problem && !keys)
        log_error("a new key stays open to other programs: " + problem);
    auto followed =
        follow_moved_paths(*before, state_.directory(), [&](const InstalledPolicy &one) {
            return hooks_ != nullptr ? hooks_->check(one) : Result<>();
        });
    if (!followed)
        return;
    Standing standing = state_.standing();
    standing.store_error.clear();
    sweep_grants();
    if (const auto done = install(*followed, std::move(standing), Kernel::unchanged); !done) {
        if (std::exchange(follow_error_, done.error().message) != follow_error_)
            log_error("a path of a policy has moved, and the policy can't follow: " +
                      follow_error_);
        return;
    }
    follow_error_.clear();
    const auto after = state_.policies();
    for (size_t i = 0; i < after->size(); i++)
        log_following(before->at(i), after->at(i));
}

ReloadOutcome Installer::reload()
{
    Reading reading = read_policies(policy_directory_, state_.directory(), serves_);
    ReloadOutcome outcome;
    outcome.notes = log_diagnostics(LOG_NOTICE, reading.notes);
    outcome.errors = log_diagnostics(LOG_ERR, reading.errors);
    if (outcome.errors.empty()) {
        sweep_grants(); // First, so that the grants about to retire count as needed until now.
        if (const auto installed = install(reading.sound, {}, Kernel::required); !installed)
            outcome.errors.push_back(log_error(installed.error().message));
    }

    Standing standing = state_.standing();
    if (outcome.errors.empty()) {
        outcome.policies = state_.policies()->size();
        if (!standing.store_error.empty())
            outcome.notes.push_back("warning: " + standing.store_error);
        return outcome;
    }
    standing.errors = outcome.errors;
    if (standing.origin == Origin::files)
        standing.origin = Origin::last_good;
    state_.set_standing(std::move(standing));
    return outcome;
}

} // namespace keywall::service
