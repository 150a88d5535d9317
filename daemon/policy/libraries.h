// SPDX-License-Identifier: Apache-2.0
// Finds libraries where ld.so would, without running any of their code.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "daemon/base/elf_file.h"
#include "daemon/base/result.h"

namespace keywall::policy {

struct Library {
    std::string name;     // For the grant: the soname, or the path with symlinks resolved.
    std::string path;     // With symlinks resolved.
    std::string soname;   // Or the file's name, if it has none.
    std::string found_at; // The path before its symlinks were resolved.
    Root root{};
};

// Remembers what it has read, so make a new one for each load of the policies.
class LibraryFinder {
public:
    explicit LibraryFinder(Root root = {});

    // Looks for a soname in "directories", then ld.so's cache, then its default directories.
    // Refuses what can't be put in a domain.
    Result<Library> find(const std::string &name, const std::vector<std::string> &directories);

    // The sonames of all that a program links, found or not. Those that it needs directly come
    // first.
    std::vector<std::string> linked_by(const std::string &program,
                                       const std::vector<std::string> &directories);

private:
    const Result<ElfFile> &read(const std::string &path);
    Result<std::string> search(const std::string &soname, std::vector<std::string> directories);

    Root root_;
    std::multimap<std::string, std::string> cache_; // From sonames to paths.
    std::map<std::string, Result<ElfFile>> files_;
};

} // namespace keywall::policy
