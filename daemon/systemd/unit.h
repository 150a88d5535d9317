// SPDX-License-Identifier: Apache-2.0
// Reads unit files as systemd does, so that policies can be checked offline and early in boot.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "daemon/base/result.h"

namespace keywall::systemd {

// Whether the text names a service or a scope.
bool is_unit_name(std::string_view text);

class UnitFiles {
public:
    // "root" is put before each of systemd's directories.
    explicit UnitFiles(const std::string &root = "");

    // The name that the unit's cgroup has: an alias gives the unit that it points to.
    [[nodiscard]] std::string real_name(const std::string &unit) const;

    // The absolute path in each ExecStart, after drop-ins. Never empty.
    [[nodiscard]] Result<std::vector<std::string>> programs(const std::string &unit) const;

private:
    [[nodiscard]] std::string main_file(const std::string &unit) const;
    [[nodiscard]] std::vector<std::string> drop_ins(const std::string &unit) const;

    std::vector<std::string> directories_; // Highest priority first.
};

} // namespace keywall::systemd
