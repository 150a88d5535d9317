// SPDX-License-Identifier: Apache-2.0
// The command line of runc and crun, as far as keywall-runc must understand it.
#pragma once

#include <map>
#include <string>
#include <vector>

namespace keywall::runc {

struct Arguments {
    std::vector<std::string> words; // All but the program's name.
    size_t verb_at = 0;             // As many words stand before the verb.
    std::string verb{};
    std::string id{};                            // The first operand.
    std::map<std::string, std::string> values{}; // By the option's long name, such as "bundle".

    [[nodiscard]] std::string value(const std::string &option, const char *otherwise = "") const;
};

Arguments parse_arguments(std::vector<std::string> words);

} // namespace keywall::runc
