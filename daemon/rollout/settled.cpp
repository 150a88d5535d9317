// SPDX-License-Identifier: Apache-2.0
#include "daemon/rollout/settled.h"

#include <algorithm>
#include <climits>

#include "daemon/api/client.h"
#include "daemon/policy/policy_files.h"
#include "daemon/service/runtime_dir.h"
#include "daemon/service/snapshot.h"

namespace keywall::rollout {

bool is_settled(const Plan &plan, bool audit)
{
    const auto runtime = service::RuntimeDir::from_environment();
    const auto in_force = policy::read_trusted_file(runtime.snapshot_file(), INT_MAX)
                              .and_then(service::decode_snapshot);
    if (!in_force)
        return false;
    const service::InstalledPolicy *present =
        service::find_policy(in_force->policies, plan.loaded.policy.name);
    auto set = policy::load_again(plan.loaded, {runtime.report_socket(), policy::cpu_has_pku(), ""},
                                  service::reserved_pkeys(in_force->policies));
    service::InstalledPolicy wanted = service::to_installed(std::move(set.policies.front()));
    if (audit)
        service::switch_to_audit(wanted);
    if (present == nullptr ||
        service::encode_snapshot("", {*present}) != service::encode_snapshot("", {wanted}))
        return false;

    v1::StatusRequest request;
    request.set_name(plan.loaded.policy.name);
    const auto status = api::call(request);
    return status && status->unprotected().empty() &&
           std::ranges::none_of(status->processes(), &v1::Process::outdated);
}

} // namespace keywall::rollout
