// SPDX-License-Identifier: Apache-2.0
// The plugin's options, which functions each scope covers, and its place among GCC's passes.
#include "sdk/returns/gcc/frame_pointer.h"
#include "sdk/returns/gcc/instrument.h"
#include "sdk/returns/gcc/survey.h"

#include "sdk/returns/gcc/gcc.h"

#include <plugin-version.h>

int plugin_is_GPL_compatible;

namespace keywall::gcc {
namespace {

// As -fstack-protector's.
constexpr unsigned smallest_buffer = 8;

Options options;
Earlier current;

bool is_buffer(tree array)
{
    tree element = TYPE_MAIN_VARIANT(strip_array_types(array));
    tree size = TYPE_SIZE_UNIT(array);
    return INTEGRAL_TYPE_P(element) && int_size_in_bytes(element) == 1 &&
           (size == NULL_TREE || !tree_fits_uhwi_p(size) || tree_to_uhwi(size) >= smallest_buffer);
}

bool holds_array(tree type)
{
    if (TREE_CODE(type) == ARRAY_TYPE)
        return options.scope == Scope::strong || is_buffer(type) || holds_array(TREE_TYPE(type));
    if (!RECORD_OR_UNION_TYPE_P(type))
        return false;
    for (tree field = TYPE_FIELDS(type); field != NULL_TREE; field = DECL_CHAIN(field)) {
        if (TREE_CODE(field) == FIELD_DECL && holds_array(TREE_TYPE(field)))
            return true;
    }
    return false;
}

bool is_exposed(tree variable)
{
    return holds_array(TREE_TYPE(variable)) ||
           (options.scope == Scope::strong && TREE_ADDRESSABLE(variable));
}

// A callee that returns a large value writes it through a pointer into this frame.
bool lends_return_slot()
{
    basic_block block = nullptr;
    FOR_EACH_BB_FN(block, cfun)
    {
        for (auto at = gsi_start_bb(block); !gsi_end_p(at); gsi_next(&at)) {
            const gimple *statement = gsi_stmt(at);
            tree type = is_gimple_call(statement) ? gimple_call_fntype(statement) : NULL_TREE;
            if (type != NULL_TREE && aggregate_value_p(TREE_TYPE(type), type) != 0)
                return true;
        }
    }
    return false;
}

bool is_in_scope()
{
    if (options.scope == Scope::all || cfun->calls_alloca)
        return true;
    unsigned index = 0;
    tree variable = NULL_TREE;
    FOR_EACH_LOCAL_DECL(cfun, index, variable)
    {
        if (VAR_P(variable) && !is_global_var(variable) && is_exposed(variable))
            return true;
    }
    for (variable = DECL_ARGUMENTS(current_function_decl); variable != NULL_TREE;
         variable = DECL_CHAIN(variable)) {
        if (is_exposed(variable))
            return true;
    }
    return options.scope == Scope::strong && lends_return_slot();
}

// Expansion to RTL forgets the variables, and the blocks' counts go with the control flow graph.
void before_pass(void *pass, void * /*unused*/)
{
    const std::string_view name = static_cast<const opt_pass *>(pass)->name;
    if (name == "expand")
        current.is_in_scope = is_in_scope();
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

bool read_option(const std::string &key, const char *value)
{
    const std::map<std::string, Scope> scopes{
        {"char", Scope::characters}, {"strong", Scope::strong}, {"all", Scope::all}};
    if (key == "scope" && value != nullptr && scopes.count(value) != 0)
        options.scope = scopes.at(value);
    else if (key == "strict" && value == nullptr)
        options.strict = true;
    else
        return false;
    return true;
}

} // namespace
} // namespace keywall::gcc

int plugin_init(plugin_name_args *plugin_info, plugin_gcc_version *version)
{
    using namespace keywall::gcc;
    // Debian's updates change the date and the configuration, and keep the interface.
    if (strcmp(version->basever, gcc_version.basever) != 0) {
        error("the Keywall plugin was built for GCC %s, and this is %s", gcc_version.basever,
              version->basever);
        return 1;
    }
    for (int i = 0; i < plugin_info->argc; i++) {
        const auto &[key, value] = plugin_info->argv[i];
        if (!read_option(key, value)) {
            error("the Keywall plugin has no option %<%s%s%s%>; use %<scope=char%>, "
                  "%<scope=strong%>, %<scope=all%> or %<strict%>",
                  key, value != nullptr ? "=" : "", value != nullptr ? value : "");
            return 1;
        }
    }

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
