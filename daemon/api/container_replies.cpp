// SPDX-License-Identifier: Apache-2.0
#include "daemon/api/container_replies.h"

#include "daemon/base/text.h"

namespace keywall::api {

void fill_container(v1::Container &message, const service::ContainerName &name)
{
    message.set_id(name.id);
    message.set_name(name.name);
    message.set_pod(name.pod);
    message.set_namespace_(name.name_space);
}

void add_containers(v1::StatusReply &reply, const service::Containers &containers,
                    const std::string &name)
{
    for (const service::ContainerPointer &container : containers) {
        if (!name.empty() && name != container->policy)
            continue;
        v1::ProtectedContainer &message = *reply.add_containers();
        fill_container(*message.mutable_container(), container->name);
        message.set_policy(printable(container->policy));
        message.set_grant(policy::grant_id_text(container->compiled.grant.id));
        message.set_pid(container->pid);
        if (!container->policy_error.empty())
            message.add_errors(printable("it keeps its old policy: " + container->policy_error));
        if (!container->keys_error.empty())
            message.add_errors(printable("a key may stay open: " + container->keys_error));
    }
}

} // namespace keywall::api
