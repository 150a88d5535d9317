// SPDX-License-Identifier: Apache-2.0
// The plugin for arm64. GCC signs the return addresses; this narrows that to a scope.
//
// GCC saves a return address below its function's arrays, so an overflow would miss it and reach
// the caller's, which may be unsigned. A function in a narrow scope therefore keeps the signed
// address above all of its variables too. If the two differ at its return, the address
// becomes zero, which fails the check of its signature.
#include "sdk/returns/gcc/scope.h"

#include "sdk/returns/gcc/gcc.h"

namespace keywall::gcc {
namespace {

// GCC 13 renamed it.
#if defined(aarch_ra_sign_scope)
auto &gccs_scope = aarch_ra_sign_scope;
#else
auto &gccs_scope = aarch64_ra_sign_scope;
#endif
using GccScope = std::remove_reference_t<decltype(gccs_scope)>;
constexpr GccScope no_function{};

Options options;
// What the command line or the function's own attribute asks for, while this overrides it.
std::optional<GccScope> overridden;
rtx copy;

// A tail call would leave without the copy.
void drop_tail_calls()
{
    basic_block block = nullptr;
    FOR_EACH_BB_FN(block, cfun)
    {
        for (auto at = gsi_start_bb(block); !gsi_end_p(at); gsi_next(&at)) {
            if (auto *call = dyn_cast<gcall *>(gsi_stmt(at)))
                gimple_call_set_tail(call, false);
        }
    }
}

void choose()
{
    copy = NULL_RTX;
    if (gccs_scope == no_function || options.scope == Scope::all)
        return;
    if (is_in_scope(options.scope)) {
        // The frame grows downwards, and nothing else has a place in it yet.
        copy = assign_stack_local(Pmode, UNITS_PER_WORD, 0);
        MEM_VOLATILE_P(copy) = 1;
        drop_tail_calls();
    } else {
        overridden = gccs_scope;
        gccs_scope = no_function;
    }
}

void before_pass(void *pass, void * /*unused*/)
{
    const std::string_view name = static_cast<const opt_pass *>(pass)->name;
    if (name == "expand")
        choose();
    else if (name == "*clean_state" && overridden)
        gccs_scope = *std::exchange(overridden, std::nullopt);
}

void keep_copy(rtx saved)
{
    emit_move_insn(copy_rtx(copy), force_reg(Pmode, saved));
}

void compare_with_copy(rtx saved)
{
    rtx address = force_reg(Pmode, copy_rtx(saved));
    rtx all_if_same = emit_store_flag_force(gen_reg_rtx(Pmode), EQ, address,
                                            force_reg(Pmode, copy_rtx(copy)), Pmode, 1, -1);
    emit_move_insn(saved, expand_and(Pmode, address, all_if_same, NULL_RTX));
}

void emit_on(edge way, void (*emit_work)(rtx saved))
{
    rtx saved = gen_rtx_MEM(Pmode, plus_constant(Pmode, hard_frame_pointer_rtx, UNITS_PER_WORD));
    MEM_VOLATILE_P(saved) = 1;
    start_sequence();
    emit_work(saved);
    // GCC can't see that the epilogue reads the frame record, through another register.
    emit_insn(gen_blockage());
    rtx_insn *work = get_insns();
    end_sequence();
    insert_insn_on_edge(work, way);
}

class Pass : public rtl_opt_pass {
public:
    Pass() : rtl_opt_pass({RTL_PASS, "keywall", OPTGROUP_NONE, TV_NONE, 0, 0, 0, 0, 0}, g) {}

    bool gate(function * /*unused*/) override { return copy != NULL_RTX; }

    unsigned execute(function *compiled) override
    {
        // Even a leaf then has a frame record, whose second word is the signed address.
        crtl->accesses_prior_frames = true;
        emit_on(single_succ_edge(ENTRY_BLOCK_PTR_FOR_FN(compiled)), keep_copy);
        for (edge way : *EXIT_BLOCK_PTR_FOR_FN(compiled)->preds) {
            if ((way->flags & EDGE_FALLTHRU) != 0)
                emit_on(way, compare_with_copy);
        }
        commit_edge_insertions();
        return 0;
    }
};

void start_unit(void * /*unused*/, void * /*unused*/)
{
    if (options.strict)
        error_at(UNKNOWN_LOCATION, "the Keywall plugin has no strict mode for arm64");
    if (gccs_scope == no_function)
        error_at(UNKNOWN_LOCATION,
                 "the Keywall plugin needs %<pac-ret%> in the last %<-mbranch-protection%>");
}

} // namespace
} // namespace keywall::gcc

int plugin_init(plugin_name_args *plugin_info, plugin_gcc_version *version)
{
    using namespace keywall::gcc;
    if (!read_options(*plugin_info, *version, options))
        return 1;
    // GCC frees what it doesn't know to be in use between two passes.
    static const ggc_root_tab roots[] = {
        {&copy, 1, sizeof(rtx), &gt_ggc_mx_rtx_def, &gt_pch_nx_rtx_def}, LAST_GGC_ROOT_TAB};
    register_pass_info place{new Pass, "vregs", 1, PASS_POS_INSERT_BEFORE};
    const char *name = plugin_info->base_name;
    register_callback(name, PLUGIN_REGISTER_GGC_ROOTS, nullptr, const_cast<ggc_root_tab *>(roots));
    register_callback(name, PLUGIN_PASS_MANAGER_SETUP, nullptr, &place);
    register_callback(name, PLUGIN_PASS_EXECUTION, before_pass, nullptr);
    register_callback(name, PLUGIN_START_UNIT, start_unit, nullptr);
    return 0;
}
