// SPDX-License-Identifier: Apache-2.0
// Reads unit files as systemd does, so that policies can be checked offline and early in boot.
#pragma once

#include <sys/types.h>

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "daemon/base/result.h"

namespace keywall::systemd {

// Whether the text names a service or a scope.
bool is_unit_name(std::string_view text);

// Keywall's own drop-ins start with this, so that they apply last.
constexpr std::string_view drop_in_prefix = "zz-keywall-";

// "a@b.service" gives "a@.service". Any other name stays as it is.
std::string template_of(const std::string &unit);

// Whether a policy's name for a unit covers this one. The empty name covers all.
bool unit_matches(const std::string &named, const std::string &unit);

// The first of its cgroups from the top that is not a slice, as in the hooks. Empty if it has none.
std::string unit_of(pid_t pid);
std::string unit_in_cgroups(std::string_view proc_cgroup_text);

// As the hooks judge it: then the host's policies don't match it. A service's chroot is none.
bool is_in_container(pid_t pid);

// The [Unit] and [Service] sections, whose keys differ.
class Settings {
public:
    void read(std::string_view text);
    // Every value of a key since the last empty one, which resets it.
    [[nodiscard]] std::vector<std::string> list(const std::string &key) const;
    // Empty if the key is not set.
    [[nodiscard]] std::string last(const std::string &key) const;

private:
    std::map<std::string, std::vector<std::string>> values_;
};

class UnitFiles {
public:
    // "root" is put before each of systemd's directories.
    explicit UnitFiles(const std::string &root = "");

    // The name that the unit's cgroup has: an alias gives the unit that it points to.
    [[nodiscard]] std::string real_name(const std::string &unit) const;

    // Every service and template that has a file, without aliases.
    [[nodiscard]] std::vector<std::string> services() const;

    // After every drop-in but Keywall's own.
    [[nodiscard]] Result<Settings> settings(const std::string &unit) const;

    // The absolute path in each ExecStart, after drop-ins. Never empty.
    [[nodiscard]] Result<std::vector<std::string>> programs(const std::string &unit) const;

private:
    [[nodiscard]] std::string main_file(const std::string &unit) const;
    [[nodiscard]] std::vector<std::string> drop_ins(const std::string &unit) const;

    std::vector<std::string> directories_; // Highest priority first.
};

} // namespace keywall::systemd
