// SPDX-License-Identifier: Apache-2.0
#include "sdk/returns/gcc/instrument.h"

#include "sdk/returns/gcc/sequences.h"
#include "sdk/returns/gcc/survey.h"

#include "sdk/returns/gcc/gcc.h"

namespace keywall::gcc {
namespace {

// Functions of this unit that have a direct entry; and those called by one, with whether public.
std::set<std::string> direct_entries;
std::map<std::string, bool> direct_callees;

std::string in_att_syntax(const std::string &text)
{
    if (ix86_asm_dialect == ASM_ATT)
        return text;
    return ".att_syntax\n\t" + text + "\n\t.intel_syntax noprefix";
}

rtx assembly(const std::string &text)
{
    return gen_rtx_ASM_INPUT_loc(VOIDmode, ggc_strdup(in_att_syntax(text).c_str()),
                                 BUILTINS_LOCATION);
}

void add_before(rtx_insn *insn, const std::string &text)
{
    if (!text.empty())
        emit_insn_before(assembly(text), insn);
}

// Callers in this unit would otherwise keep values in a register that the function seems to spare.
void declare_clobber(rtx_insn *insn, unsigned number, machine_mode mode = DImode)
{
    emit_insn_before(gen_rtx_CLOBBER(VOIDmode, gen_rtx_REG(mode, number)), insn);
}

bool is_marker(const rtx_insn *insn)
{
    const_rtx pattern = PATTERN(insn);
    return GET_CODE(pattern) == UNSPEC_VOLATILE &&
           (XINT(pattern, 1) == UNSPECV_NOP_ENDBR || XINT(pattern, 1) == UNSPECV_PATCHABLE_AREA);
}

// ENDBR64 and a patchable area must stay first. A loop's label must not.
rtx_insn *start_of_body()
{
    rtx_insn *insn = get_insns();
    while (NEXT_INSN(insn) != nullptr && !LABEL_P(insn) &&
           (!NONDEBUG_INSN_P(insn) || is_marker(insn)))
        insn = NEXT_INSN(insn);
    return insn;
}

bool has_attribute(const char *name)
{
    return lookup_attribute(name, DECL_ATTRIBUTES(current_function_decl)) != NULL_TREE ||
           lookup_attribute(name, TYPE_ATTRIBUTES(TREE_TYPE(current_function_decl))) != NULL_TREE;
}

// A module starts its shadow stack in its init function, and ends it in its exit function.
bool starts_or_ends_module()
{
    const char *section = DECL_SECTION_NAME(current_function_decl);
    return section != nullptr && (startswith(section, ".init") || startswith(section, ".exit"));
}

// The others return in a way of their own, or may change no register.
bool returns_normally()
{
    return !has_attribute("naked") && !has_attribute("interrupt") &&
           !has_attribute("no_caller_saved_registers") && !crtl->calls_eh_return &&
           !cfun->machine->call_ms2sysv;
}

// Going through the shadow around one call costs as many instructions as at the entry and the exit.
bool seldom_loses_r11(const Survey &found, const Earlier &earlier)
{
    constexpr size_t most_places = 4; // Each adds about 50 bytes.
    constexpr double once = 1.01;     // The estimate is rounded.
    return found.r11_losses.size() <= most_places && earlier.expected_r11_losses < once &&
           !found.uses_r10 && optimize_function_for_speed_p(cfun);
}

Keep keep_for(const Survey &found, const Earlier &earlier)
{
    if (is_kernel_code())
        return Keep::in_kernel_region;
    if (found.uses_rbp)
        return Keep::in_shadow_with_rbp;
    if (found.uses_r11 || found.is_reentered)
        return Keep::in_shadow;
    return found.r11_losses.empty() || seldom_loses_r11(found, earlier) ? Keep::in_register
                                                                        : Keep::in_shadow;
}

void keep_across_calls(const Survey &found)
{
    for (rtx_insn *call : found.r11_losses) {
        add_before(call, set_r11_aside());
        // A callee that returns by a jump lands on ENDBR64.
        rtx_insn *next = next_nonnote_nondebug_insn(call);
        const bool lands = next != nullptr && INSN_P(next) && is_marker(next);
        emit_insn_after(assembly(take_r11_back()), lands ? next : call);
    }
}

std::string name_of(tree function)
{
    return targetm.strip_name_encoding(IDENTIFIER_POINTER(DECL_ASSEMBLER_NAME(function)));
}

// Not if the linker may choose another body, or the name stands for something else.
bool can_be_direct(tree function)
{
    const cgraph_node *node = cgraph_node::get(function);
    return !DECL_WEAK(function) && !DECL_COMDAT(function) && !DECL_ONE_ONLY(function) &&
           name_of(function).find('@') == std::string::npos &&
           (node == nullptr || (!node->alias && !node->ifunc_resolver));
}

// Sends a direct call to the callee's direct entry. False for any other call.
bool redirect(rtx_insn *insn)
{
    rtx call = get_call_rtx_from(insn);
    rtx target = call != NULL_RTX ? XEXP(XEXP(call, 0), 0) : NULL_RTX;
    tree callee = target != NULL_RTX && SYMBOL_REF_P(target) ? SYMBOL_REF_DECL(target) : NULL_TREE;
    if (callee == NULL_TREE || TREE_CODE(callee) != FUNCTION_DECL || !can_be_direct(callee) ||
        name_of(callee) != targetm.strip_name_encoding(XSTR(target, 0)) || mentions(insn, R11_REG))
        return false;
    direct_callees.emplace(name_of(callee), TREE_PUBLIC(callee) != 0);
    assemble_external(callee);
    rtx entry = gen_rtx_SYMBOL_REF(Pmode, ggc_strdup(direct_name(name_of(callee)).c_str()));
    SYMBOL_REF_FLAGS(entry) = SYMBOL_FLAG_FUNCTION | SYMBOL_FLAG_LOCAL;
    XEXP(call, 0) = gen_rtx_MEM(QImode, entry);
    return true;
}

void add_direct_entry(rtx_insn *start)
{
    tree function = current_function_decl;
    // A direct entry would skip the profiler's call and the patchable area.
    if (!can_be_direct(function) || !decl_binds_to_current_def_p(function) || crtl->profile ||
        crtl->patch_area_size != 0)
        return;
    direct_entries.insert(name_of(function));
    add_before(start, direct_entry(name_of(function), TREE_PUBLIC(function)));
}

void pass_return_addresses(const Survey &found)
{
    for (rtx_insn *call : found.calls) {
        if (redirect(call)) {
            add_before(call, before_direct_call());
            emit_insn_after(assembly(after_direct_call()), call);
        }
    }
}

void check_exits(const Survey &found, Keep keep, const Options &options)
{
    for (rtx_insn *exit : found.exits) {
        add_before(exit, check_return_address(keep, mentions(exit, R11_REG)));
        if (options.strict && CALL_P(exit))
            redirect(exit);
        else if (options.strict)
            add_before(exit, return_by_register(dwarf2out_do_cfi_asm()));
    }
}

} // namespace

bool is_kernel_code()
{
    return ix86_cmodel == CM_KERNEL;
}

void instrument_function(const Options &options, const Earlier &earlier)
{
    const Survey found = survey_function();
    const Keep keep = keep_for(found, earlier);
    const bool covered = earlier.is_in_scope && !found.exits.empty() && returns_normally() &&
                         !has_attribute(opt_out) && !(is_kernel_code() && starts_or_ends_module());
    const bool direct = options.strict && returns_normally();

    // All of the entry comes first, as the body's first instruction may be a call or an exit.
    rtx_insn *start = start_of_body();
    // Inline assembly often forgets to say that "syscall" changes r11.
    if (covered || options.strict || found.uses_r11) {
        declare_clobber(start, R10_REG);
        declare_clobber(start, R11_REG);
        declare_clobber(start, FLAGS_REG, CCmode);
    }
    if (covered)
        add_before(start, load_return_address(keep));
    if (direct)
        add_direct_entry(start);
    if (covered)
        add_before(start, save_return_address(keep, DECL_STATIC_CHAIN(current_function_decl) != 0));

    if (covered && keep == Keep::in_register)
        keep_across_calls(found);
    if (direct)
        pass_return_addresses(found);
    if (covered)
        check_exits(found, keep, options);
}

void finish_unit()
{
    if (asm_out_file == nullptr || seen_error())
        return;
    std::string text = is_kernel_code() ? kernel_unit_support() : unit_support();
    for (const auto &[callee, is_public] : direct_callees) {
        if (direct_entries.count(callee) == 0)
            text += "\n\t" + direct_fallback(callee, is_public);
    }
    (void)fprintf(asm_out_file, "\t%s\n", in_att_syntax(text).c_str());
}

} // namespace keywall::gcc
