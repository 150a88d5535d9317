// SPDX-License-Identifier: Apache-2.0
#include "daemon/policy/program.h"

#include <sys/stat.h>
#include <sys/xattr.h>

#include <array>

#include "daemon/base/architecture.h"
#include "daemon/base/fd.h"
#include "daemon/base/files.h"
#include "daemon/base/text.h"

namespace keywall::policy {
namespace {

// Both as in the kernel.
constexpr int max_script_depth = 5;
constexpr size_t first_line_size = 256;

// Empty if the file is not a script.
Result<std::string> interpreter_of(const Fd &file, const std::string &path)
{
    std::array<char, first_line_size> start{};
    if (::read(file.get(), start.data(), start.size()) < 0)
        return fail_errno("can't read {} to check it", path);
    const std::string text = field_text(start);
    if (!text.starts_with("#!"))
        return "";
    const size_t first = std::min(text.find_first_not_of(" \t", 2), text.size());
    return text.substr(first, text.find_first_of(" \t\n", first) - first);
}

std::vector<std::string> expand_run_path(const std::string &run_path, const std::string &program)
{
    std::vector<std::string> directories;
    for (std::string_view part : split(run_path, ":")) {
        std::string origin;
        for (const std::string_view token : {"$ORIGIN", "${ORIGIN}"}) {
            if (part.starts_with(token)) {
                origin = directory_name(program);
                part.remove_prefix(token.size());
            }
        }
        if (!origin.empty() || !part.empty())
            directories.push_back(origin.append(part));
    }
    return directories;
}

Result<Program> inspect_elf(const Fd &file, const std::string &path, const Root &root,
                            bool is_script)
{
    const auto elf = read_elf_file(path, root);
    if (!elf && elf.error().code == ENOEXEC)
        return fail("{} is neither an ELF program nor a script that starts with \"#!\"", path);
    if (!elf)
        return fail(elf.error());
    if (!elf->is_native)
        return fail("{} is built for another architecture than the monitor", path);
    if (const auto checked = check_runtime(path, *elf); !checked)
        return fail(checked.error());
    if (elf->interpreter.empty())
        return fail("{} is statically linked, so it can't load the monitor", path);
    if (!base_name(elf->interpreter).starts_with("ld-linux"))
        return fail("{} is loaded by {}, and only glibc's ld.so can load the monitor", path,
                    elf->interpreter);

    constexpr mode_t set_gid = S_ISGID | S_IXGRP;
    struct stat status {};
    if (::fstat(file.get(), &status) != 0)
        return fail_errno("can't check {}", path);
    if ((status.st_mode & S_ISUID) != 0 || (status.st_mode & set_gid) == set_gid)
        return fail("{} is set-uid or set-gid, so ld.so would ignore the monitor", path);
    if (::fgetxattr(file.get(), "security.capability", nullptr, 0) > 0)
        return fail("{} has file capabilities, so ld.so would ignore the monitor", path);
    return Program{path, is_script, expand_run_path(elf->run_path, path)};
}

} // namespace

Result<> check_runtime(const std::string &path, const ElfFile &file)
{
    if (is_x86 && file.has_go_runtime)
        return fail("{} is built with Go, whose runtime makes its own system calls for signals and "
                    "threads, and would crash under the monitor; leave it out of the policy",
                    path);
    return {};
}

Result<Program> inspect_program(const std::string &path, const Root &root)
{
    std::string next = path;
    for (int depth = 0; depth <= max_script_depth; depth++) {
        const auto file = root.real_path(next);
        if (!file)
            return depth == 0 ? fail(file.error()) : fail(file.error(), "{}: #! line", path);
        const auto opened = root.open_file(*file);
        if (!opened && opened.error().code == EACCES)
            return fail("can't read {} to check it: Permission denied", *file);
        const auto interpreter =
            opened.and_then([&](const Fd &one) { return interpreter_of(one, *file); });
        if (!interpreter)
            return fail(interpreter.error());
        if (interpreter->empty())
            return inspect_elf(*opened, *file, root, depth > 0);
        next = *interpreter;
    }
    return fail("{}: its \"#!\" lines lead through too many scripts", path);
}

} // namespace keywall::policy
