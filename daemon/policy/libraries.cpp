// SPDX-License-Identifier: Apache-2.0
#include "daemon/policy/libraries.h"

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "daemon/base/files.h"
#include "daemon/base/text.h"
#include "daemon/policy/program.h"
#include "daemon/policy/suggest.h"

namespace keywall::policy {
namespace {

uint32_t word_at(std::string_view bytes, size_t offset)
{
    uint32_t word = 0;
    std::memcpy(&word, &bytes[offset], sizeof word);
    return word;
}

// The format that ldconfig writes: a header, entries, and the strings that they point to.
std::multimap<std::string, std::string> parse_cache(std::string_view bytes)
{
    constexpr std::string_view magic = "glibc-ld.so.cache1.1";
    constexpr size_t header_size = 48;
    constexpr size_t entry_size = 24;

    bytes.remove_prefix(std::min(bytes.find(magic), bytes.size()));
    if (bytes.size() < header_size)
        return {};
    const size_t count =
        std::min<size_t>(word_at(bytes, magic.size()), (bytes.size() - header_size) / entry_size);
    const auto text_at = [&](size_t offset) {
        return field_text(bytes.substr(std::min<size_t>(word_at(bytes, offset), bytes.size())));
    };
    std::multimap<std::string, std::string> cache;
    for (size_t i = 0; i < count; i++) {
        const size_t entry = header_size + i * entry_size;
        cache.emplace(text_at(entry + 4), text_at(entry + 8));
    }
    return cache;
}

bool is_shared_by_all(const std::string &name)
{
    return name == "libc.so.6" || name.starts_with("ld-linux") || name.starts_with("linux-vdso") ||
           name == "keywall-monitor.so";
}

Failure refuse_shared(const std::string &name)
{
    return fail("{} can't be protected: every domain shares libc, ld.so, the vdso and the monitor",
                quote(name));
}

} // namespace

LibraryFinder::LibraryFinder(Root root)
    : root_(std::move(root)),
      cache_(parse_cache(root_.read_file("/etc/ld.so.cache", 64 << 20).value_or("")))
{
}

const Result<ElfFile> &LibraryFinder::read(const std::string &path)
{
    auto found = files_.find(path);
    if (found == files_.end())
        found = files_.emplace(path, read_elf_file(path, root_)).first;
    return found->second;
}

Result<std::string> LibraryFinder::search(const std::string &soname,
                                          std::vector<std::string> directories)
{
    std::vector<std::string> paths = std::move(directories);
    for (std::string &path : paths)
        path.append("/").append(soname);
    for (auto [entry, end] = cache_.equal_range(soname); entry != end; ++entry)
        paths.push_back(entry->second);
    for (const char *directory : {"/lib/" KEYWALL_MULTIARCH, "/usr/lib/" KEYWALL_MULTIARCH,
                                  "/lib64", "/usr/lib64", "/lib", "/usr/lib"})
        paths.push_back(fmt::format("{}/{}", directory, soname));

    for (const std::string &path : paths) {
        if (const auto &file = read(path); file && file->is_native)
            return path;
    }

    std::vector<std::string_view> known;
    for (const auto &[name, path] : cache_) {
        if (name != soname && !name.ends_with(".so"))
            known.push_back(name);
    }
    const auto close = nearest(soname, known);
    return fail("can't find the library {}; {}", quote(soname),
                close ? "did you mean " + quote(*close) + "?"
                      : "install it, or give its absolute path");
}

Result<Library> LibraryFinder::find(const std::string &name,
                                    const std::vector<std::string> &directories)
{
    if (is_shared_by_all(name))
        return refuse_shared(name);
    const bool is_path = name.starts_with('/');
    const auto found_at = is_path ? Result<std::string>(name) : search(name, directories);
    const auto path =
        found_at.and_then([&](const std::string &one) { return root_.real_path(one); });
    if (!path)
        return fail(path.error());

    const auto &file = read(*path);
    if (!file)
        return fail(file.error());
    if (!file->is_native)
        return fail("{} is built for another architecture", *path);
    if (!file->is_library)
        return fail("{} is not a shared library", *path);
    if (const auto checked = check_runtime(*path, *file); !checked)
        return fail(checked.error());
    if (is_shared_by_all(file->soname) || is_shared_by_all(base_name(*path)))
        return refuse_shared(name);
    // Programs ask for a library by its soname, so a link such as libz.so would never match.
    if (!is_path && !file->soname.empty() && file->soname != name)
        return fail("{} is not that library's soname; did you mean {}?", quote(name),
                    quote(file->soname));
    return Library{is_path ? *path : name, *path,
                   file->soname.empty() ? base_name(is_path ? *path : name) : file->soname,
                   *found_at, root_};
}

std::vector<std::string> LibraryFinder::linked_by(const std::string &program,
                                                  const std::vector<std::string> &directories)
{
    std::vector<std::string> names;
    std::vector<std::string> files{program};
    for (size_t next = 0; next < files.size(); next++) {
        for (const std::string &name : read(files[next]).value_or(ElfFile{}).needed) {
            if (std::ranges::count(names, name) != 0)
                continue;
            names.push_back(name);
            if (const auto library = find(name, directories))
                files.push_back(library->path);
        }
    }
    return names;
}

} // namespace keywall::policy
