// SPDX-License-Identifier: Apache-2.0
#include "daemon/service/off_switch.h"

#include "daemon/base/files.h"
#include "daemon/base/text.h"

namespace keywall::service {

bool is_switched_off()
{
    // As the kernel reads it: double quotes keep spaces in a word, and are no part of it.
    std::vector<std::string> words(1);
    bool is_quoted = false;
    for (const char letter : read_file("/proc/cmdline", 1 << 20).value_or("")) {
        if (letter == '"')
            is_quoted = !is_quoted;
        else if (!is_quoted && trim({&letter, 1}).empty())
            words.emplace_back();
        else
            words.back() += letter;
    }
    bool is_off = false;
    for (const std::string &word : words) {
        if (word.starts_with("keywall="))
            is_off = word == "keywall=off";
    }
    return is_off;
}

} // namespace keywall::service
