// SPDX-License-Identifier: Apache-2.0
#include "daemon/kernel/hooks_targets.h"

#include <algorithm>
#include <span>
#include <vector>

#include <bpf/btf.h>
#include <bpf/libbpf.h>

#include "daemon/base/text.h"

namespace keywall {
namespace {

using Parameters = std::vector<std::string>;

constexpr std::string_view any_pointer = "void *";

const btf_type *without_qualifiers(const btf *types, std::uint32_t id)
{
    const btf_type *type = btf__type_by_id(types, id);
    while (btf_is_mod(type) || btf_is_typedef(type))
        type = btf__type_by_id(types, type->type);
    return type;
}

// Only what decides how a hook reads it: a number's width, or what a pointer leads to.
std::string describe(const btf *types, std::uint32_t id)
{
    const btf_type *type = without_qualifiers(types, id);
    if (btf_is_ptr(type))
        return describe(types, type->type) + " *";
    if (btf_is_int(type) || btf_is_any_enum(type))
        return fmt::format("int{}", 8 * type->size);
    return btf_is_void(type) ? "void" : btf__name_by_offset(types, type->name_off);
}

// Of the function that "id" is, or points to.
const btf_type *prototype_of(const btf *types, std::uint32_t id)
{
    const btf_type *type = btf__type_by_id(types, id);
    while (!btf_is_func_proto(type))
        type = btf__type_by_id(types, type->type);
    return type;
}

Parameters parameters_of(const btf *types, const btf_type *prototype)
{
    Parameters parameters;
    for (const btf_param &parameter : std::span(btf_params(prototype), btf_vlen(prototype))) {
        if (parameter.type != 0)
            parameters.push_back(describe(types, parameter.type));
    }
    return parameters;
}

bool fits(const std::string &declared, const std::string &actual)
{
    return declared == actual || (declared == any_pointer && actual.ends_with('*'));
}

} // namespace

std::string_view target_of(const bpf_program &program)
{
    const std::string_view section = bpf_program__section_name(&program);
    return section.substr(section.find('/') + 1);
}

Result<KernelTypes> KernelTypes::load()
{
    btf *types = btf__load_vmlinux_btf();
    if (!types)
        return fail_errno("can't read the kernel's types, which takes CONFIG_DEBUG_INFO_BTF");
    return KernelTypes({types, btf__free});
}

bool KernelTypes::has_function(const char *name) const
{
    return btf__find_by_name_kind(types_.get(), name, BTF_KIND_FUNC) > 0;
}

bool KernelTypes::has_variable(const char *name) const
{
    return btf__find_by_name_kind(types_.get(), name, BTF_KIND_VAR) > 0;
}

Result<> KernelTypes::check(const bpf_object &object, const bpf_program &program) const
{
    const bpf_attach_type how = bpf_program__expected_attach_type(&program);
    const bool is_tracepoint = how == BPF_TRACE_RAW_TP;
    if (how != BPF_LSM_MAC && how != BPF_TRACE_FENTRY && how != BPF_TRACE_FEXIT && !is_tracepoint)
        return {};

    const btf *own = bpf_object__btf(&object);
    const std::string variable = fmt::format("takes_{}", bpf_program__name(&program));
    const int declaration = btf__find_by_name_kind(own, variable.c_str(), BTF_KIND_VAR);
    if (declaration < 0)
        return fail("{} was not declared with HOOK()", bpf_program__name(&program));
    const Parameters declared = parameters_of(own, prototype_of(own, declaration));

    const std::string_view target = target_of(program);
    const char *prefix = is_tracepoint ? "btf_trace_" : how == BPF_LSM_MAC ? "bpf_lsm_" : "";
    const int id = btf__find_by_name_kind(types_.get(), fmt::format("{}{}", prefix, target).c_str(),
                                          is_tracepoint ? BTF_KIND_TYPEDEF : BTF_KIND_FUNC);
    if (id < 0)
        return fail(Error{fmt::format("this kernel has no {}", target), ENOENT});
    const btf_type *prototype = prototype_of(types_.get(), id);
    Parameters actual = parameters_of(types_.get(), prototype);
    if (is_tracepoint)
        actual.erase(actual.begin()); // The tracer's own data.
    // A hook at the exit finds the result after the last parameter.
    if (how == BPF_TRACE_FEXIT)
        actual.push_back(describe(types_.get(), prototype->type));

    const bool enough = how == BPF_TRACE_FEXIT ? actual.size() == declared.size()
                                               : actual.size() >= declared.size();
    if (enough && std::equal(declared.begin(), declared.end(), actual.begin(), fits))
        return {};
    return fail("this kernel's {} takes ({}), and the hook expects ({})", target,
                join(actual, ", "), join(declared, ", "));
}

} // namespace keywall
