// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>

namespace keywall::service {

// As its engine calls it. The last two are empty outside Kubernetes.
struct ContainerName {
    std::string id;
    std::string name;
    std::string pod;
    std::string name_space;

    [[nodiscard]] std::string text() const
    {
        return pod.empty() ? name : name_space + "/" + pod + "/" + name;
    }
};

} // namespace keywall::service
