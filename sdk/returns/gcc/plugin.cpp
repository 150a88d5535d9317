// SPDX-License-Identifier: Apache-2.0
// The plugin for x86-64: its place among GCC's passes, and the options that it can't work with.
#include "sdk/returns/gcc/frame_pointer.h"
#include "sdk/returns/gcc/instrument.h"
#include "sdk/returns/gcc/scope.h"
#include "sdk/returns/gcc/survey.h"

#include "sdk/returns/gcc/gcc.h"

namespace keywall::gcc {
namespace {

Options options;
Earlier current;

// Expansion to RTL forgets the variables, and the blocks' counts go with the control flow graph.
void before_pass(void *pass, void * /*unused*/)
{
    const std::string_view name = static_cast<const opt_pass *>(pass)->name;
    if (name == "expand")
        current.is_in_scope = is_in_scope(options.scope);
    else if (name == "ira" && !is_kernel_code())
        allocate_rbp_last();
    else if (name == "*free_cfg")
        current.expected_r11_losses = expected_r11_losses();
}

class Pass : public rtl_opt_pass {
public:
    Pass() : rtl_opt_pass({RTL_PASS, "keywall", OPTGROUP_NONE, TV_NONE, 0, 0, 0, 0, 0}, g) {}

    unsigned execute(function * /*unused*/) override
    {
        instrument_function(options, current);
        return 0;
    }
};

const char *obstacle()
{
    if (!TARGET_LP64 || !TARGET_64BIT)
        return "needs x86-64 code; remove -m32, -mx32 or -m16";
    if (flag_split_stack != 0)
        return "does not work with -fsplit-stack";
    if (is_kernel_code())
        return options.strict ? "has no strict mode for kernel code" : nullptr;
    for (const unsigned number : {R10_REG, R11_REG}) {
        if (fixed_regs[number] != 0 || !default_function_abi.clobbers_full_reg_p(number))
            return "needs r10 and r11; remove the option that reserves one";
    }
    return nullptr;
}

void start_unit(void * /*unused*/, void * /*unused*/)
{
    if (const char *problem = obstacle())
        error_at(UNKNOWN_LOCATION, "the Keywall shadow stack %s", problem);
}

void end_unit(void * /*unused*/, void * /*unused*/)
{
    finish_unit();
    // A return by a jump would leave a hardware shadow stack behind: the file must not ask for one.
    if (options.strict)
        flag_cf_protection = static_cast<cf_protection_level>(flag_cf_protection & ~CF_RETURN);
}

void add_attribute(void * /*unused*/, void * /*unused*/)
{
    static const attribute_spec spec{opt_out, 0, 0, true, false, false, false, nullptr, nullptr};
    register_attribute(&spec);
}

} // namespace
} // namespace keywall::gcc

int plugin_init(plugin_name_args *plugin_info, plugin_gcc_version *version)
{
    using namespace keywall::gcc;
    if (!read_options(*plugin_info, *version, options))
        return 1;

    // After the pass that adds ENDBR64, and before the one that writes the unwind data.
    register_pass_info place{new Pass, "shorten", 1, PASS_POS_INSERT_BEFORE};
    const char *name = plugin_info->base_name;
    register_callback(name, PLUGIN_PASS_MANAGER_SETUP, nullptr, &place);
    register_callback(name, PLUGIN_PASS_EXECUTION, before_pass, nullptr);
    register_callback(name, PLUGIN_ATTRIBUTES, add_attribute, nullptr);
    register_callback(name, PLUGIN_START_UNIT, start_unit, nullptr);
    register_callback(name, PLUGIN_FINISH_UNIT, end_unit, nullptr);
    return 0;
}
