// SPDX-License-Identifier: Apache-2.0
// Whether ld.so will load the monitor into a program.
#pragma once

#include <string>
#include <vector>

#include "daemon/base/elf_file.h"
#include "daemon/base/result.h"

namespace keywall::policy {

struct Program {
    std::string path; // The ELF file that runs, symlinks resolved. For a script, its interpreter.
    bool is_script = false;
    std::vector<std::string> library_directories; // From its RUNPATH.
};

// Follows "#!" lines. Refuses a program that would run without the monitor.
Result<Program> inspect_program(const std::string &path, const Root &root = {});

// Refuses a program or a library whose language's runtime can't work under the monitor.
Result<> check_runtime(const std::string &path, const ElfFile &file);

} // namespace keywall::policy
