// SPDX-License-Identifier: Apache-2.0
#include "daemon/systemd/unit.h"

#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <set>

#include "daemon/base/cgroups.h"
#include "daemon/base/files.h"
#include "daemon/base/proc.h"
#include "daemon/base/text.h"

namespace keywall::systemd {
namespace {

constexpr size_t max_unit_file_size = 1 << 20;

// Without comments, and with continued lines joined.
std::vector<std::string> logical_lines(std::string_view text)
{
    std::vector<std::string> lines(1);
    for (const std::string_view raw : split(text, "\n")) {
        const std::string_view line = trim(raw);
        if (line.starts_with('#') || line.starts_with(';'))
            continue;
        lines.back() += line;
        if (line.ends_with('\\'))
            lines.back().back() = ' ';
        else
            lines.emplace_back();
    }
    return lines;
}

Result<std::string> program_of(std::string_view command)
{
    const bool is_quoted = command.starts_with('"') || command.starts_with('\'');
    std::string_view word = is_quoted ? split(command.substr(1), command.substr(0, 1)).front()
                                      : split(command, " \t").front();
    word.remove_prefix(std::min(word.find_first_not_of("@-:+!"), word.size()));
    if (word.empty() || word.find_first_of("%$\\\"'") != std::string_view::npos)
        return fail("can't tell which program {} starts", quote(command));
    if (word.starts_with('/'))
        return std::string(word);
    for (const char *directory :
         {"/usr/local/sbin", "/usr/local/bin", "/usr/sbin", "/usr/bin", "/sbin", "/bin"}) {
        std::string path = fmt::format("{}/{}", directory, word);
        if (::access(path.c_str(), F_OK) == 0)
            return path;
    }
    return fail("can't find its program {}", quote(word));
}

} // namespace

bool is_unit_name(std::string_view text)
{
    const auto is_allowed = [](char c) {
        return std::isalnum(static_cast<unsigned char>(c)) != 0 ||
               std::string_view(":-_.\\@").find(c) != std::string_view::npos;
    };
    return (text.ends_with(".service") || text.ends_with(".scope")) && text.size() < 256 &&
           text[0] != '.' && text[0] != '@' && std::all_of(text.begin(), text.end(), is_allowed);
}

std::string template_of(const std::string &unit)
{
    const size_t at = unit.find('@');
    return at == std::string::npos ? unit : unit.substr(0, at + 1) + unit.substr(unit.rfind('.'));
}

bool unit_matches(const std::string &named, const std::string &unit)
{
    return named.empty() || named == unit || named == template_of(unit);
}

std::string unit_in_cgroups(std::string_view text)
{
    const std::string path = cgroups::path_in(text);
    for (const std::string_view name : split(path, "/")) {
        // systemd puts "_" before a name that could clash with a controller's files.
        if (!name.empty() && !name.ends_with(".slice"))
            return std::string(name.substr(name.starts_with('_') ? 1 : 0));
    }
    return "";
}

std::string unit_of(pid_t pid)
{
    return unit_in_cgroups(proc::read(pid, "cgroup"));
}

bool is_in_container(pid_t pid)
{
    const auto differs = [&](const char *name) {
        std::error_code error;
        return !std::filesystem::equivalent(fmt::format("/proc/{}/{}", pid, name),
                                            fmt::format("/proc/self/{}", name), error) &&
               !error;
    };
    return differs("root") && (differs("ns/pid") || !unit_of(pid).ends_with(".service"));
}

void Settings::read(std::string_view text)
{
    bool is_wanted = false;
    for (const std::string_view line : logical_lines(text)) {
        if (line.starts_with('['))
            is_wanted = line == "[Service]" || line == "[Unit]";
        const size_t equals = line.find('=');
        if (!is_wanted || equals == std::string_view::npos)
            continue;
        auto &values = values_[std::string(trim(line.substr(0, equals)))];
        if (const std::string_view value = trim(line.substr(equals + 1)); value.empty())
            values.clear();
        else
            values.emplace_back(value);
    }
}

std::vector<std::string> Settings::list(const std::string &key) const
{
    const auto found = values_.find(key);
    return found == values_.end() ? std::vector<std::string>() : found->second;
}

std::string Settings::last(const std::string &key) const
{
    const std::vector<std::string> values = list(key);
    return values.empty() ? "" : values.back();
}

UnitFiles::UnitFiles(const std::string &root)
{
    for (const char *directory :
         {"/etc/systemd/system.control", "/run/systemd/system.control", "/run/systemd/transient",
          "/run/systemd/generator.early", "/etc/systemd/system", "/etc/systemd/system.attached",
          "/run/systemd/system", "/run/systemd/system.attached", "/run/systemd/generator",
          "/usr/local/lib/systemd/system", "/lib/systemd/system", "/usr/lib/systemd/system",
          "/run/systemd/generator.late"}) {
        if (::access((root + directory).c_str(), F_OK) == 0)
            directories_.push_back(root + directory);
    }
}

std::string UnitFiles::main_file(const std::string &unit) const
{
    for (const std::string &name : {unit, template_of(unit)}) {
        for (const std::string &directory : directories_) {
            if (const auto path = real_path(fmt::format("{}/{}", directory, name)))
                return *path;
        }
    }
    return "";
}

std::string UnitFiles::real_name(const std::string &unit) const
{
    const std::string file = main_file(unit);
    std::string name = base_name(file);
    // A link to a file outside systemd's directories is a linked unit, not an alias.
    if (!is_unit_name(name) || main_file(name) != file)
        return unit;
    const size_t at = unit.find('@');
    if (name == template_of(name) && name.find('@') != std::string::npos && at != std::string::npos)
        return name.substr(0, name.find('@')) + unit.substr(at);
    return name;
}

// Drop-ins apply in the order of their names, and one hides any of the same name further down.
std::vector<std::string> UnitFiles::drop_ins(const std::string &unit) const
{
    const std::string type = unit.substr(unit.rfind('.') + 1);
    std::vector<std::string> owners{unit, template_of(unit)};
    for (size_t i = std::min(unit.find('@'), unit.rfind('.')); i-- > 1;) {
        if (unit[i] == '-')
            owners.push_back(fmt::format("{}.{}", unit.substr(0, i + 1), type));
    }

    std::map<std::string, std::string> by_name;
    const auto collect = [&](const std::string &directory, const std::string &owner) {
        const std::string path = fmt::format("{}/{}.d", directory, owner);
        for (const std::string &name : list_directory(path).value_or(std::vector<std::string>())) {
            if (name.ends_with(".conf") && !name.starts_with('.') &&
                !name.starts_with(drop_in_prefix))
                by_name.emplace(name, fmt::format("{}/{}", path, name));
        }
    };
    for (const std::string &directory : directories_) {
        for (const std::string &owner : owners)
            collect(directory, owner);
    }
    for (const std::string &directory : directories_)
        collect(directory, type);

    std::vector<std::string> files;
    files.reserve(by_name.size());
    for (const auto &[name, path] : by_name)
        files.push_back(path);
    return files;
}

std::vector<std::string> UnitFiles::services() const
{
    std::set<std::string> names;
    for (const std::string &directory : directories_) {
        for (const auto &name : list_directory(directory).value_or(std::vector<std::string>())) {
            if (name.ends_with(".service") && is_unit_name(name))
                names.insert(real_name(name));
        }
    }
    return {names.begin(), names.end()};
}

Result<Settings> UnitFiles::settings(const std::string &unit) const
{
    const std::string file = main_file(real_name(unit));
    if (file.empty())
        return fail("there is no unit file for {}", quote(unit));
    if (file == "/dev/null")
        return fail("{} is masked", quote(unit));

    std::vector<std::string> files = drop_ins(real_name(unit));
    files.insert(files.begin(), file);
    Settings settings;
    for (const std::string &path : files) {
        const auto text = read_file(path, max_unit_file_size);
        if (!text)
            return fail(text.error());
        settings.read(*text);
    }
    return settings;
}

Result<std::vector<std::string>> UnitFiles::programs(const std::string &unit) const
{
    const auto service = settings(unit);
    if (!service)
        return fail(service.error());
    const std::vector<std::string> commands = service->list("ExecStart");
    if (commands.empty())
        return fail("{} has no ExecStart", quote(unit));
    for (const char *setting : {"RootDirectory", "RootImage", "ExecSearchPath"}) {
        if (!service->last(setting).empty())
            return fail("{} sets {}, so its program's path is unknown", quote(unit), setting);
    }

    std::vector<std::string> paths;
    for (const std::string &command : commands) {
        const auto path = program_of(command);
        if (!path)
            return fail(path.error(), "{}", quote(unit));
        paths.push_back(*path);
    }
    return paths;
}

} // namespace keywall::systemd
