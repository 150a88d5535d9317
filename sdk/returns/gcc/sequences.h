// SPDX-License-Identifier: Apache-2.0
// The assembly that the plugin adds. None of it switches keys: only the monitor's gate does.
#pragma once

#include <string>

namespace keywall::gcc {

// Where a covered function keeps the good copy of its return address.
enum class Keep {
    in_register, // In r11, and in the shadow only during a call that may change r11.
    in_shadow,
    in_shadow_with_rbp,
    in_kernel_region,
};

// These are for the start of a function, in this order. A direct entry lies after the first.
std::string load_return_address(Keep keep);
std::string save_return_address(Keep keep, bool has_static_chain);

// Around such a call. They use the shadow of the word at rsp, which no callee's slot can be.
std::string set_r11_aside();
std::string take_r11_back();

// Goes before a return or a tail call, and leaves the checked address in r11 unless told not to.
std::string check_return_address(Keep keep, bool preserve_r11);
std::string return_by_register(bool with_cfi);

// In strict mode a direct call goes to the callee's second entry, with its return address in r11.
std::string direct_name(const std::string &function);
std::string direct_entry(const std::string &function, bool is_public);
std::string before_direct_call();
std::string after_direct_call();
// For a callee whose direct entry isn't in this unit. The linker prefers a real one.
std::string direct_fallback(const std::string &function, bool is_public);

// The note, the link and its two stubs. The linker keeps one copy for each file.
std::string unit_support();
// Tells kw_shadow_start() that its module was built with the plugin.
std::string kernel_unit_support();

} // namespace keywall::gcc
