// SPDX-License-Identifier: Apache-2.0
#include "sdk/returns/gcc/scope.h"

#include "sdk/returns/gcc/gcc.h"

namespace keywall::gcc {
namespace {

// As -fstack-protector's.
constexpr unsigned smallest_buffer = 8;

bool is_buffer(tree array)
{
    tree element = TYPE_MAIN_VARIANT(strip_array_types(array));
    tree size = TYPE_SIZE_UNIT(array);
    return INTEGRAL_TYPE_P(element) && int_size_in_bytes(element) == 1 &&
           (size == NULL_TREE || !tree_fits_uhwi_p(size) || tree_to_uhwi(size) >= smallest_buffer);
}

bool holds_array(tree type, Scope scope)
{
    if (TREE_CODE(type) == ARRAY_TYPE)
        return scope == Scope::strong || is_buffer(type) || holds_array(TREE_TYPE(type), scope);
    if (!RECORD_OR_UNION_TYPE_P(type))
        return false;
    for (tree field = TYPE_FIELDS(type); field != NULL_TREE; field = DECL_CHAIN(field)) {
        if (TREE_CODE(field) == FIELD_DECL && holds_array(TREE_TYPE(field), scope))
            return true;
    }
    return false;
}

bool is_exposed(tree variable, Scope scope)
{
    return holds_array(TREE_TYPE(variable), scope) ||
           (scope == Scope::strong && TREE_ADDRESSABLE(variable));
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

} // namespace

bool is_in_scope(Scope scope)
{
    if (scope == Scope::all || cfun->calls_alloca)
        return true;
    unsigned index = 0;
    tree variable = NULL_TREE;
    FOR_EACH_LOCAL_DECL(cfun, index, variable)
    {
        if (VAR_P(variable) && !is_global_var(variable) && is_exposed(variable, scope))
            return true;
    }
    for (variable = DECL_ARGUMENTS(current_function_decl); variable != NULL_TREE;
         variable = DECL_CHAIN(variable)) {
        if (is_exposed(variable, scope))
            return true;
    }
    return scope == Scope::strong && lends_return_slot();
}

} // namespace keywall::gcc
