// SPDX-License-Identifier: Apache-2.0
// A version 2 profile while it is being drafted.
#pragma once

#include <set>

#include "daemon/headers/slots.h"

namespace keywall::headers {

struct Struct {
    const Record *record = nullptr;
    Slots fields{};
    std::string state{};
};

struct Function {
    Slots arguments;
    const Type *type = nullptr; // Null if no header declares it.
    std::string returns{};      // The rule for its result.
};

struct Draft {
    Declarations declarations; // What the slots' types point into.
    std::string soname;
    std::string fits;
    std::map<std::string, Function> functions;
    std::map<std::string, Slots> callbacks;
    std::map<std::string, Struct> structs;
    std::set<std::string> lends;
    std::set<std::string> reads_files;
    std::set<std::string> writes_files;
    std::set<std::string> path_suffixes;
};

// "origin" completes the first line: "Drafted by ...".
std::string profile_text(const Draft &draft, const std::string &origin);

// What the text marks for a person to check, each as "FUNCTION: PARAMETER: DOUBT".
std::vector<std::string> doubts(const Draft &draft);

} // namespace keywall::headers
