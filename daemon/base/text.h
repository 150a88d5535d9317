// SPDX-License-Identifier: Apache-2.0
// Text that comes from users and processes, made safe to show.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace keywall {

struct Character {
    char32_t code = 0;
    size_t length = 0; // In bytes; 0 if the text doesn't start with valid UTF-8.
};

Character first_character(std::string_view text);

// True for what a terminal would obey or hide: controls, odd spaces, marks of direction.
bool is_invisible(char32_t code);

// One line of valid UTF-8: invisible characters and stray bytes become \xNN or \uNNNN.
std::string printable(std::string_view text);

// In double quotes, printable, and cut short if it is very long.
std::string quote(std::string_view text);

// A fixed-size field that may lack its NUL.
std::string field_text(std::span<const char> field);

// "512 B", "1.5 MiB".
std::string format_size(uint64_t bytes);

std::string join(const std::vector<std::string> &parts, std::string_view separator);

// The parts between any of the separators, empty ones included.
std::vector<std::string_view> split(std::string_view text, std::string_view separators);

std::string_view trim(std::string_view text);

// Writes "PROGRAM: MESSAGE" to standard error as one printable line.
void log_line(std::string_view message);

// For text that the kernel wrote. 0 unless it starts with a number that fits.
uint32_t number_in(std::string_view text, int base);

} // namespace keywall
