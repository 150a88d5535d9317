// SPDX-License-Identifier: Apache-2.0
#include "daemon/policy/architecture.h"

#include "daemon/base/architecture.h"

namespace keywall::policy {

void check_architecture(const Field &root, Policy &policy)
{
    if (policy.returns.value != KW_RETURNS_SIGN)
        policy.flags &= ~KW_GRANT_SERVICE_CORE;
    if (is_x86 || root.node().entries.empty())
        return;

    for (const Field &field : root.entries()) {
        const std::string &key = field.key();
        if (key == "domains" || key == "jit" || key == "kernel" ||
            (key == "backend" && policy.backend.value != KW_BACKEND_AUTO))
            field.key_error("this needs x86-64; on arm64, a policy can only ask for "
                            "\"return-addresses: sign\"");
    }
    policy.flags &= ~(KW_GRANT_WRITABLE_CODE | KW_GRANT_THREADS_SHARE_VIEW);
    // Nothing more need be said of them.
    policy.backend.value = KW_BACKEND_AUTO;
    policy.domains.clear();
    policy.kernel.reset();
}

} // namespace keywall::policy
