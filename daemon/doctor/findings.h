// SPDX-License-Identifier: Apache-2.0
// What holds on this host, and how to get the rest. Nothing here needs privilege or a daemon.
#pragma once

#include <string>
#include <vector>

namespace keywall::doctor {

enum class Verdict {
    ok,
    missing, // The host offers less than it could.
    problem, // Something that was asked for is not in force.
    unknown,
};

struct Finding {
    std::string name;
    Verdict verdict = Verdict::ok;
    std::string detail;
    std::string remedy{};
};

// The CPU and the kernel. It forks, so call it before any thread starts.
std::vector<Finding> examine_host();
// keywall.ko, DKMS and Secure Boot.
std::vector<Finding> examine_module();
// On arm64, in place of those two: whether the CPU or keywall.ko signs return addresses.
std::vector<Finding> examine_signing();
// The monitor, the daemon, its policies and their processes.
std::vector<Finding> examine_daemon();
// Whether each unit has the drop-in that "keywall enable" would write now. Only for root.
std::vector<Finding> examine_drop_ins();

} // namespace keywall::doctor
