// SPDX-License-Identifier: Apache-2.0
#include "daemon/discover/offers.h"

#include <algorithm>

#include "daemon/base/files.h"
#include "daemon/base/glob.h"
#include "daemon/policy/markers.h"
#include "daemon/policy/policy_files.h"

namespace keywall::discover {
namespace {

bool names_program(const policy::LoadedPolicy &loaded, const Holder &holder)
{
    return std::ranges::any_of(loaded.matches, [&](const policy::Match &match) {
        return match.program == holder.program && systemd::unit_matches(match.unit, holder.unit);
    });
}

// Any program in a policy's unit can be its helper.
bool names_service(const policy::LoadedPolicy &loaded, const Holder &holder)
{
    return names_program(loaded, holder) ||
           std::ranges::any_of(loaded.matches, [&](const policy::Match &match) {
               return !match.unit.empty() && systemd::unit_matches(match.unit, holder.unit);
           });
}

bool lists(const policy::GrantDomain &domain, const std::string &key)
{
    const auto real = real_path(key).value_or(key);
    return std::ranges::any_of(domain.tls_keys, [&](const std::string &pattern) {
        return std::ranges::any_of(
            matching_files(pattern).value_or(std::vector<std::string>()),
            [&](const std::string &path) { return real_path(path).value_or("") == real; });
    });
}

} // namespace

Offers::Offers()
{
    std::set<std::string> names;
    for (const std::string &directory :
         {std::string(policy::default_directory), policy::ready_directory()}) {
        for (const std::string &path :
             policy::list_policy_files(directory).value_or(policy::PolicyFiles()).paths) {
            if (!names.insert(policy::name_of_policy(path)).second)
                continue;
            policy::PolicySet set = policy::load_files({path}, {"", policy::cpu_has_pku(), ""});
            if (set.errors.empty())
                policies_.push_back(std::move(set.policies.front()));
        }
    }
}

std::string Offers::for_key(const Holder &holder, const std::string &key) const
{
    for (const policy::LoadedPolicy &loaded : policies_) {
        const policy::GrantDomain *domain = policy::tls_domain_of(loaded.grant);
        if (domain != nullptr && names_service(loaded, holder) &&
            (key.empty() || lists(*domain, key)))
            return loaded.policy.name;
    }
    return "";
}

std::string Offers::for_library(const Holder &holder, const std::string &soname) const
{
    for (const policy::LoadedPolicy &loaded : policies_) {
        for (const policy::GrantDomain &domain : loaded.grant.domains) {
            if (names_program(loaded, holder) && std::ranges::count(domain.libraries, soname) != 0)
                return loaded.policy.name;
        }
    }
    return "";
}

bool Offers::expects_keys(const Holder &holder) const
{
    return std::ranges::any_of(policies_, [&](const policy::LoadedPolicy &loaded) {
        return policy::tls_domain_of(loaded.grant) != nullptr && names_program(loaded, holder);
    });
}

} // namespace keywall::discover
