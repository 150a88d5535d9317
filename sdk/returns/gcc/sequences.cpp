// SPDX-License-Identifier: Apache-2.0
// Labels are numbers that a function's own inline assembly is unlikely to use.
#include "sdk/returns/gcc/sequences.h"

#include <cstddef>
#include <initializer_list>

#include "sdk/abi/shadow.h"

namespace keywall::gcc {
namespace {

std::string lines(std::initializer_list<std::string> parts)
{
    std::string text;
    for (const std::string &part : parts)
        text += part.empty() ? "" : (text.empty() ? "" : "\n\t") + part;
    return text;
}

std::string when(bool condition, const std::string &text)
{
    return condition ? text : "";
}

std::string link_field(size_t offset)
{
    return "__keywall_link+" + std::to_string(offset) + "(%rip)";
}

std::string shadow_address(const std::string &target)
{
    return lines({"mov %rsp, " + target,
                  "xor " + link_field(offsetof(kw_shadow_link, mask)) + ", " + target});
}

// The shadow-write optimisation: only a shadow that differs costs a key switch.
std::string write_shadow(bool with_rbp)
{
    return lines({
        shadow_address("%r10"),
        when(with_rbp, "cmp -8(%r10), %rbp\n\tjne 7701f"),
        "cmp (%r10), %r11",
        "je 7702f",
        "7701: lea 7702f(%rip), %r10",
        "jmp __keywall_write",
        "7702:",
    });
}

// The linker drops the byte with the function.
std::string mark()
{
    static unsigned count;
    const std::string label = ".Lkeywall_covered" + std::to_string(count++);
    return lines({label + ":", R"(.pushsection keywall_marks, "ao?", @progbits, )" + label,
                  ".byte 0", ".popsection"});
}

// The kernel has no red zone. See kmod/shadow_calls.S.
std::string kernel_call(const std::string &function)
{
    return lines({"pushq $kw_shadow_stack", "call " + function, "add $8, %rsp"});
}

std::string shared_symbol(const std::string &name, const std::string &type)
{
    return lines({".weak " + name, ".hidden " + name, ".type " + name + ", " + type, name + ":"});
}

std::string function(const std::string &name, const std::string &body)
{
    return lines({shared_symbol(name, "@function"), ".cfi_startproc", body, ".cfi_endproc",
                  ".size " + name + ", . - " + name});
}

std::string stub(const std::string &name, size_t field, const std::string &without_monitor)
{
    return function(name, lines({"cmpq $0, " + link_field(field), "je 1f",
                                 "notrack jmp *" + link_field(field), "1:", without_monitor}));
}

} // namespace

std::string load_return_address(Keep keep)
{
    return when(keep != Keep::in_kernel_region, "mov (%rsp), %r11");
}

std::string save_return_address(Keep keep, bool has_static_chain)
{
    if (keep == Keep::in_kernel_region)
        return kernel_call("kw_shadow_enter");
    if (keep == Keep::in_register)
        return mark();
    return lines({
        mark(),
        when(has_static_chain, "mov %r10, -40(%rsp)"),
        write_shadow(keep == Keep::in_shadow_with_rbp),
        when(has_static_chain, "mov -40(%rsp), %r10"),
    });
}

std::string set_r11_aside()
{
    return write_shadow(false);
}

std::string take_r11_back()
{
    return lines({shadow_address("%r11"), "mov (%r11), %r11"});
}

std::string check_return_address(Keep keep, bool preserve_r11)
{
    if (keep == Keep::in_kernel_region)
        return kernel_call("kw_shadow_leave");
    return lines({
        when(preserve_r11, "mov %r11, -40(%rsp)"),
        when(keep != Keep::in_register, shadow_address("%r11")),
        when(keep == Keep::in_shadow_with_rbp, "cmp -8(%r11), %rbp\n\tjne 7703f"),
        when(keep != Keep::in_register, "mov (%r11), %r11"),
        "cmp (%rsp), %r11",
        "je 7704f",
        "7703: call __keywall_mismatch",
        "7704:",
        when(preserve_r11, "mov -40(%rsp), %r11"),
    });
}

std::string return_by_register(bool with_cfi)
{
    return lines({"add $8, %rsp", when(with_cfi, ".cfi_adjust_cfa_offset -8"), "notrack jmp *%r11",
                  when(with_cfi, ".cfi_adjust_cfa_offset 8")});
}

std::string direct_name(const std::string &function)
{
    return function + ".direct";
}

std::string direct_entry(const std::string &function, bool is_public)
{
    const std::string name = direct_name(function);
    return lines({when(is_public, ".globl " + name + "\n\t.hidden " + name), name + ":"});
}

std::string before_direct_call()
{
    return "lea 7705f(%rip), %r11";
}

std::string after_direct_call()
{
    return "7705:";
}

std::string direct_fallback(const std::string &callee, bool is_public)
{
    const std::string name = direct_name(callee);
    if (!is_public)
        return ".set " + name + ", " + callee;
    return lines({".pushsection .text." + name + R"(, "axG", @progbits, )" + name + ", comdat",
                  function(name, "jmp " + callee + "@PLT"), ".popsection"});
}

std::string unit_support()
{
    const std::string group = ", __keywall_link, comdat";
    return lines({
        R"(.pushsection .text.keywall, "axG", @progbits)" + group,
        stub("__keywall_write", offsetof(kw_shadow_link, write), "notrack jmp *%r10"),
        stub("__keywall_mismatch", offsetof(kw_shadow_link, mismatch), "mov 8(%rsp), %r11\n\tret"),

        R"(.section .data.rel.ro.keywall, "awG", @progbits)" + group,
        ".balign 8",
        shared_symbol("__keywall_link", "@object"),
        ".zero " + std::to_string(sizeof(kw_shadow_link)),
        ".size __keywall_link, . - __keywall_link",

        R"(.section keywall_marks, "aoG", @progbits, __keywall_write)" + group,
        ".byte 0",

        R"(.section .note.keywall, "aGR", @note)" + group,
        ".balign 4",
        ".long " + std::to_string(sizeof KW_SHADOW_NOTE_NAME),
        ".long " + std::to_string(sizeof(kw_shadow_note)),
        ".long " + std::to_string(KW_SHADOW_NOTE_TYPE),
        ".asciz \"" + std::string(KW_SHADOW_NOTE_NAME) + '"',
        ".long " + std::to_string(KW_SHADOW_VERSION),
        ".hidden __start_keywall_marks, __stop_keywall_marks",
        ".long __keywall_link - ., __start_keywall_marks - ., __stop_keywall_marks - .",
        ".popsection",
    });
}

std::string kernel_unit_support()
{
    return lines({".pushsection .rodata", ".weak kw_shadow_built", "kw_shadow_built: .byte 1",
                  ".popsection"});
}

} // namespace keywall::gcc
