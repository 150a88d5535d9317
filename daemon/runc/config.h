// SPDX-License-Identifier: Apache-2.0
// A container's config.json. A field of the wrong type makes these throw nlohmann's exceptions.
#pragma once

#include <nlohmann/json.hpp>

#include "daemon/base/result.h"
#include "daemon/service/container_name.h"

namespace keywall::runc {

// Empty if it asks for none.
std::string policy_of(const nlohmann::json &config);
service::ContainerName name_of(const nlohmann::json &config, const std::string &id);

// On the host.
struct Sources {
    std::string folder;
    std::string libraries;
    std::string zydis;
};

Result<> add_mounts(nlohmann::json &config, const Sources &sources);

// "process" is that part of a config, or the file that "exec" is given.
void add_variables(nlohmann::json &process);

} // namespace keywall::runc
