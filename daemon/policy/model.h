// SPDX-License-Identifier: Apache-2.0
// A policy as its file states it: checked for form, but not yet against this host.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "daemon/policy/diagnostics.h"
#include "sdk/abi/grant.h"

namespace keywall::policy {

template <typename T> struct Located {
    T value{};
    Position position;
};

struct Domain {
    std::string name;
    Position position;
    kw_kind kind = KW_KIND_PROTECT;
    std::vector<Located<std::string>> libraries; // Sonames or absolute paths.
    // By a resolved path in "libraries", the policy's own if that differs. For protect and confine.
    std::map<std::string, std::string> spellings;
    kw_outside outside = KW_OUTSIDE_NO_ACCESS;
    std::optional<Located<unsigned>> pkey;
    uint64_t max_size = 0; // 0 for the default.
    std::optional<Located<std::string>> shared_file;
    std::optional<Located<unsigned>> max_processes;
    std::vector<Located<std::string>> private_files;
    std::optional<Located<unsigned>> allowed_syscalls; // enum kw_syscall_class
    std::vector<Located<std::string>> tls_keys;
    std::optional<Located<bool>> session_keys;
    std::optional<Located<std::string>> passphrase; // A path, or a credential's name.
    bool is_callable = true; // False: a confined library's profile is ignored.
    std::optional<Position> reads_lent,
        fails; // Where "reads: lent" and "on-violation: fail" stand.
    std::vector<Located<std::string>> without_profile; // Confined, and so never callable.
    std::string profile;       // Its libraries' profiles, compiled, once they are resolved.
    std::string audit_profile; // With "reads: lent": as they would be without.
};

struct KernelPolicy;

struct Policy {
    std::string name;
    std::string file;
    std::vector<Located<std::string>> units;
    std::vector<Located<std::string>> programs;
    std::optional<Position> containers; // Where "containers: true" stands.
    Located<kw_backend> backend;
    kw_level min_level = KW_LEVEL_BASIC;
    Located<kw_returns> returns;
    uint32_t flags = 0; // enum kw_grant_flag
    std::vector<Domain> domains;
    std::shared_ptr<const KernelPolicy> kernel; // Null if it has no such section.
    // False if the policy asks nothing of any process, and so needs no grant.
    bool governs_processes = false;
};

} // namespace keywall::policy
