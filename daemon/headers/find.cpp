// SPDX-License-Identifier: Apache-2.0
#include "daemon/headers/find.h"

#include <algorithm>

#include "daemon/base/files.h"
#include "daemon/base/glob.h"
#include "daemon/base/subprocess.h"
#include "daemon/base/text.h"

namespace keywall::headers {
namespace {

using Words = std::vector<std::string>;

// None if the command fails, or isn't installed.
Words ask(const Words &command, std::string_view separators = "\n")
{
    const std::string output = output_of(command).value_or("");
    Words parts;
    for (const std::string_view part : split(output, separators)) {
        if (!trim(part).empty())
            parts.emplace_back(trim(part));
    }
    return parts;
}

Words files_like(const std::string &pattern)
{
    return matching_files(pattern).value_or(Words());
}

// "libz.so.1" gives "z".
std::string stem_of(const policy::Library &library)
{
    const std::string name = library.soname.substr(0, library.soname.find(".so"));
    return name.substr(name.starts_with("lib") ? 3 : 0);
}

// As "NAME:ARCHITECTURE", or empty. dpkg may know the file by its name from before /usr was merged.
std::string package_of(const std::string &path)
{
    for (const std::string &name : {path, path.substr(path.starts_with("/usr/") ? 4 : 0)}) {
        for (const std::string &line : ask({"dpkg-query", "--search", name})) {
            if (line.ends_with(": " + name) && !line.starts_with("diversion "))
                return line.substr(0, std::min(line.find(", "), line.find(": ")));
        }
    }
    return "";
}

// The installed -dev packages that are built from the same source.
Words development_packages(const std::string &package)
{
    const Words source = ask({"dpkg-query", "--show", "-f", "${source:Package}", package});
    Words found;
    for (const std::string &line :
         ask({"dpkg-query", "--show", "-f",
              "${db:Status-Status} ${source:Package} ${binary:Package}\n", "*-dev"})) {
        const auto words = split(line, " ");
        if (words.size() == 3 && words[0] == "installed" && Words{std::string(words[1])} == source)
            found.emplace_back(words[2]);
    }
    return found;
}

void add_flags(Headers &headers, const std::string &module)
{
    for (const std::string &flag : ask({"pkg-config", "--cflags", module}, " \n")) {
        if (flag.starts_with("-I") || flag.starts_with("-D"))
            headers.flags.push_back(flag);
    }
}

// One source may build several libraries. The package for this one has a link to it.
Headers from_dpkg(const std::string &package, const policy::Library &library)
{
    Headers headers;
    for (const std::string &candidate : development_packages(package)) {
        const Words files = ask({"dpkg-query", "--listfiles", candidate});
        if (std::ranges::none_of(files, [&](const std::string &file) {
                return file.ends_with(".so") && real_path(file).value_or("") == library.path;
            }))
            continue;
        for (const std::string &file : files) {
            if (file.ends_with(".h") && file.find("/include/") != std::string::npos &&
                real_path(file))
                headers.files.push_back(file);
            else if (file.ends_with(".pc"))
                add_flags(headers, file);
        }
    }
    return headers;
}

Headers from_pkg_config(const policy::Library &library)
{
    const std::string stem = stem_of(library);
    Headers headers;
    for (const std::string &module : {"lib" + stem, stem}) {
        add_flags(headers, module);
        Words patterns;
        for (const std::string &top : ask({"pkg-config", "--variable=includedir", module})) {
            for (const char *form : {"{}/{}.h", "{}/lib{}.h", "{}/{}/*.h", "{}/lib{}/*.h"})
                patterns.push_back(fmt::format(fmt::runtime(form), top, stem));
        }
        // The first folder is the module's own, and the rest are those of its dependencies.
        const Words folders = ask({"pkg-config", "--cflags-only-I", module}, " \n");
        if (!folders.empty() && folders.front().starts_with("-I")) {
            patterns.push_back(folders.front().substr(2) + "/*.h");
            patterns.push_back(folders.front().substr(2) + "/*/*.h");
        }
        for (const std::string &pattern : patterns)
            std::ranges::copy(files_like(pattern), std::back_inserter(headers.files));
        if (!headers.files.empty())
            break;
    }
    return headers;
}

// Of the -dev packages that depend on this one, that with the most similar name.
std::string package_to_install(const std::string &package)
{
    const std::string name = package.substr(0, package.find(':'));
    std::string best = "the -dev package of " + name;
    ptrdiff_t longest = std::string_view("lib").size();
    for (const std::string &other : ask({"apt-cache", "rdepends", name})) {
        const ptrdiff_t shared = std::ranges::mismatch(name, other).in1 - name.begin();
        if (other.ends_with("-dev") && shared > longest) {
            longest = shared;
            best = "the package " + other;
        }
    }
    return best;
}

} // namespace

Result<Headers> find_headers(const policy::Library &library)
{
    const std::string package = package_of(library.path);
    Headers headers = package.empty() ? Headers() : from_dpkg(package, library);
    if (headers.files.empty())
        headers = from_pkg_config(library);
    if (headers.files.empty() && package.empty())
        return fail("neither dpkg nor pkg-config knows the headers of {}; name them with --header",
                    library.soname);
    if (headers.files.empty())
        return fail("the headers of {} aren't installed; install {}, or name them with --header",
                    library.soname, package_to_install(package));

    // A header near the top is the likeliest to include the others.
    std::ranges::stable_sort(headers.files, {},
                             [](const std::string &file) { return std::ranges::count(file, '/'); });
    std::set<std::string> folders;
    for (const std::string &file : headers.files)
        folders.insert({directory_name(file), directory_name(directory_name(file))});
    for (const std::string &folder : folders)
        headers.flags.push_back("-idirafter" + folder);
    headers.were_found = true;
    return headers;
}

} // namespace keywall::headers
