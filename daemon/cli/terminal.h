// SPDX-License-Identifier: Apache-2.0
// What only a person at a terminal gets: colour, and progress. The command writes no other escape.
#pragma once

#include <string>
#include <string_view>

namespace keywall::cli {

enum class Tone { plain, good, warning, bad };

// The text made printable, for standard output. It has the tone's colour if that is a terminal
// which isn't "dumb", and NO_COLOR is unset or empty.
std::string paint(Tone tone, std::string_view text);

Tone tone_of_level(std::string_view level);

// Says in one printable line what a slow verb is about to do, if standard error is a terminal.
void show_progress(std::string_view step);

} // namespace keywall::cli
