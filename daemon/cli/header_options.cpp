// SPDX-License-Identifier: Apache-2.0
#include "daemon/cli/header_options.h"

#include "daemon/base/files.h"
#include "daemon/headers/find.h"
#include "daemon/headers/infer.h"

namespace keywall::cli {

void HeaderOptions::declare(CommandLine &line)
{
    line.options("--header", files_, "Read this header, and not those that are installed");
    line.options("-I,--include", directories_, "Look for included headers in this directory");
    line.options("-D,--define", macros_, "Define this macro, as NAME or NAME=VALUE");
}

void HeaderOptions::add(const std::vector<std::string> &files)
{
    files_.insert(files_.end(), files.begin(), files.end());
}

bool HeaderOptions::are_given() const
{
    return !files_.empty() || !directories_.empty() || !macros_.empty();
}

Result<headers::Draft> HeaderOptions::draft(const policy::Library &library) const
{
    auto found = files_.empty() ? headers::find_headers(library) : headers::Headers{files_, {}};
    if (!found)
        return fail(found.error());
    for (const std::string &directory : directories_)
        found->flags.push_back("-I" + directory);
    for (const std::string &macro : macros_)
        found->flags.push_back("-D" + macro);
    return headers::draft_from_headers(library, *found);
}

Result<policy::Library> find_library(const std::string &name,
                                     const std::vector<std::string> &directories)
{
    const auto full = name.find('/') == std::string::npos ? name : real_path(name);
    return full ? policy::LibraryFinder().find(*full, directories) : fail(full.error());
}

} // namespace keywall::cli
