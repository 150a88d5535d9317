// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>
#include <vector>

namespace keywall::cli {

using Row = std::vector<std::string>;

// Prints aligned columns, each cell made printable, and "-" for an empty one. A column that is
// headed LEVEL gets the levels' colours.
void print_table(std::vector<Row> rows);

} // namespace keywall::cli
