// SPDX-License-Identifier: Apache-2.0
// Whether the running kernel has the functions that the hooks were written for.
#pragma once

#include <memory>
#include <string_view>

#include "daemon/base/result.h"

struct bpf_object;
struct bpf_program;
struct btf;

namespace keywall {

// For a trial's exec. The ABI fixes this path, and with no program to run, ld.so ends at once.
constexpr const char *trial_program = "/lib64/ld-linux-x86-64.so.2";

// The function or security hook that a program attaches to, as its section names it.
std::string_view target_of(const bpf_program &program);

class KernelTypes {
public:
    static Result<KernelTypes> load();

    [[nodiscard]] bool has_function(const char *name) const;
    [[nodiscard]] bool has_variable(const char *name) const;

    // Compares the parameters that the hook declares (bpf/hook.h) with its target's. The error's
    // code is ENOENT if the kernel has no such target.
    [[nodiscard]] Result<> check(const bpf_object &object, const bpf_program &program) const;

private:
    explicit KernelTypes(std::shared_ptr<btf> types) : types_(std::move(types)) {}

    std::shared_ptr<btf> types_;
};

} // namespace keywall
