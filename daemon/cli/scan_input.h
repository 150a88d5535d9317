// SPDX-License-Identifier: Apache-2.0
// What scan and rewrite share: an ELF file in memory, and what the planner needs for it.
#pragma once

#include <sys/types.h>

#include <memory>
#include <string>

#include "daemon/base/json.h"
#include "daemon/base/result.h"
#include "sdk/inspect/plan.h"

namespace keywall::cli {

class Inspector {
public:
    Inspector();

    // Replaces the file, and ends the life of its plans. Errors name the file.
    Result<> open(const std::string &path);

    [[nodiscard]] const kw_elf &elf() const { return elf_; }
    [[nodiscard]] mode_t mode() const { return mode_; }

    Result<kw_plan> survey();
    // A finished plan for use without a monitor.
    Result<kw_plan> plan();

private:
    struct Unmap {
        size_t size;
        void operator()(void *start) const;
    };

    std::string path_;
    std::unique_ptr<void, Unmap> image_{nullptr, Unmap{0}};
    std::unique_ptr<char[]> scratch_;
    kw_plan_options options_{};
    kw_elf elf_{};
    mode_t mode_ = 0;
};

// "FILE: offset 0x1de66d: wrpkru (inside)".
std::string describe(const std::string &path, const kw_site &site);

// The same, as the members of an open object.
Json &write_site(Json &json, const std::string &path, const kw_site &site);

} // namespace keywall::cli
