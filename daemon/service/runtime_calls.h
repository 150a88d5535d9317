// SPDX-License-Identifier: Apache-2.0
// What keywall-runc asks of the daemon. It sends one request, closes its half of the stream, and
// reads "ok" or the reason for a refusal.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <string_view>

#include "daemon/base/result.h"
#include "daemon/service/container_name.h"

namespace keywall::service {

constexpr const char *runtime_socket = "/run/keywall/runtime.sock";
// keywall-runc makes a folder here for each container. Beside it, the daemon keeps its record.
constexpr const char *containers_directory = "/run/keywall/containers";
constexpr const char *record_ending = ".record";
constexpr std::string_view runtime_ok = "ok";
constexpr size_t max_runtime_call = 1 << 20;

// A container that has been created, and has not run yet.
struct Newcomer {
    std::string folder; // Its name in containers_directory.
    std::string policy;
    pid_t pid = 0;
    std::string cgroup;
    ContainerName name;
};

// The folder, by its name, and its record.
void remove_container_files(const std::string &folder);

// Without a newcomer, it says that a container has gone.
std::string encode_runtime_call(const std::optional<Newcomer> &newcomer);
Result<std::optional<Newcomer>> decode_runtime_call(std::string_view bytes);

} // namespace keywall::service
