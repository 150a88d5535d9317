// SPDX-License-Identifier: Apache-2.0
// What ld.so would want to know about a program or a library.
#pragma once

#include <string>
#include <vector>

#include "daemon/base/root.h"

namespace keywall {

struct ElfFile {
    bool is_native = false; // For this machine. If not, nothing else is filled in.
    bool is_library = false;
    bool has_go_runtime = false;
    std::string interpreter; // Empty in a static program.
    std::string soname;
    std::string run_path; // DT_RUNPATH, or else DT_RPATH.
    std::vector<std::string> needed;
};

// Fails with ENOEXEC if the file isn't a whole ELF file.
Result<ElfFile> read_elf_file(const std::string &path, const Root &root = {});

// The names of the functions that a library exports, sorted.
Result<std::vector<std::string>> read_exported_functions(const std::string &path,
                                                         const Root &root = {});
// Likewise of the functions and variables that it takes from others.
Result<std::vector<std::string>> read_imports(const std::string &path);

} // namespace keywall
