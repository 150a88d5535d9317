// SPDX-License-Identifier: Apache-2.0
#include "daemon/learn/refine.h"

#include <sys/syscall.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <optional>

#include "daemon/base/files.h"
#include "daemon/base/text.h"

namespace keywall::learn {
namespace {

using headers::Slot;
using Kind = headers::Type::Kind;

constexpr std::array standard_streams{"stdin", "stdout", "stderr"};

std::string caller_of(const kw_finding &finding)
{
    const std::string name = field_text(finding.function);
    return name.empty() ? "a constructor or a thread" : name;
}

std::string sentence_for(const kw_finding &finding)
{
    const std::string caller = caller_of(finding);
    switch (finding.kind) {
    case KW_FOUND_CALLBACK:
        return fmt::format("the library called the program's code at {}; give the argument or the "
                           "field that held it a \"callback\" rule",
                           field_text(finding.text));
    case KW_FOUND_STREAM:
        return caller + " used a stream that no argument passed; give its field a \"stream\" rule";
    case KW_FOUND_SYSCALL:
        if (finding.number == SYS_mmap || finding.number == SYS_mprotect)
            return caller + " asked for memory that a confined library can't have; if it generates "
                            "code, switch that off";
        return fmt::format("{} made system call {}, which no class allows", caller, finding.number);
    case KW_FOUND_WRITE:
        return "the library wrote the program's memory where no argument or field leads";
    default:
        return fmt::format("no rule that learn can draft fits argument {} of {}",
                           finding.argument + 1, caller);
    }
}

// A file that belongs to the system or the library, and not to the input.
bool is_fixed(const std::string &path)
{
    constexpr std::array tops{"/dev/", "/etc/", "/lib/", "/proc/", "/sys/", "/usr/", "/var/lib/"};
    return path.find('*') == std::string::npos &&
           std::ranges::any_of(tops, [&](const char *top) { return path.starts_with(top); });
}

// As "~/PATH", if it is among a user's hidden settings.
std::optional<std::string> as_setting(const std::string &path, const std::string &home)
{
    if (home.empty() || !path.starts_with(home + "/.") || path.find('*') != std::string::npos)
        return std::nullopt;
    return "~" + path.substr(home.size());
}

} // namespace

Refiner::Refiner(headers::Draft &draft, const run::Command &command) : draft_(draft), loans_(draft)
{
    if (const char *home = ::secure_getenv("HOME"))
        home_ = home;
    for (const std::string &word : command.words) {
        std::error_code ignored;
        named_paths_.insert(std::filesystem::absolute(word, ignored).lexically_normal());
    }
}

bool Refiner::refine(const std::vector<kw_finding> &findings)
{
    const auto state = [&] { return std::pair(profile_text(draft_, ""), classes_.size()); };
    const auto before = state();
    unexplained_.clear();
    // A write is blamed on an earlier call whenever one of that call's pointers lies nearer. So
    // such a finding counts only once the others bring nothing new.
    for (const bool is_late : {false, true}) {
        for (const kw_finding &finding : findings) {
            if (is_late == (finding.kind == KW_FOUND_WRITE && finding.kept != 0) && !apply(finding))
                unexplained_.insert(sentence_for(finding));
        }
        if (state() != before)
            return true;
    }
    return false;
}

bool Refiner::apply(const kw_finding &finding)
{
    switch (finding.kind) {
    case KW_FOUND_WRITE:
        return loans_.lend(finding);
    case KW_FOUND_KEPT:
        return loans_.keep(finding);
    case KW_FOUND_MISRULE:
        return loans_.withdraw(finding);
    case KW_FOUND_BUSY:
        loans_.hasten(finding);
        return true;
    case KW_FOUND_READ_PATH:
    case KW_FOUND_WRITE_PATH:
        lend_path(finding);
        return true;
    case KW_FOUND_DESCRIPTOR:
    case KW_FOUND_STREAM:
        return lend_stream(finding);
    case KW_FOUND_SYSCALL:
        if (finding.text[0] != '\0')
            classes_.try_emplace(
                field_text(finding.text),
                fmt::format("{} made system call {}", caller_of(finding), finding.number));
        return finding.text[0] != '\0';
    case KW_FOUND_EXIT:
        draft_.lends.insert("exit");
        return true;
    default:
        return false;
    }
}

void Refiner::lend_path(const kw_finding &finding)
{
    const bool is_written = finding.kind == KW_FOUND_WRITE_PATH;
    const std::string path = field_text(finding.text);
    Slot *slot = blamed_argument(draft_, finding);
    if (slot != nullptr && (slot->type == nullptr || slot->is(Kind::pointer))) {
        slot->rule = is_written || slot->rule == "written path" ? "written path" : "path";
        slot->size = slot->shape = slot->options = slot->doubt = "";
        slot->is_kept |= finding.kept != 0;
        return;
    }
    auto &listed = is_written ? draft_.writes_files : draft_.reads_files;
    if (is_fixed(path) && !named_paths_.contains(path)) {
        listed.insert(path);
        return;
    }
    // A suffix helps only if the path itself is lent. If not, the next run finds the same.
    for (const std::string &named : named_paths_) {
        const std::string suffix = path.starts_with(named) ? path.substr(named.size()) : "";
        if (suffix.find_first_of(".-") == 0 && suffix.find('/') == std::string::npos &&
            draft_.path_suffixes.insert(suffix).second)
            return;
    }
    if (const auto setting = as_setting(path, home_);
        setting && !is_written && !named_paths_.contains(path)) {
        listed.insert(*setting);
        return;
    }
    classes_.try_emplace(
        "files", fmt::format("{} used {}, which no argument named", caller_of(finding), path));
}

bool Refiner::lend_stream(const kw_finding &finding)
{
    const bool is_stream = finding.kind == KW_FOUND_STREAM;
    const bool is_standard = finding.number < standard_streams.size();
    // Any argument may be 0, 1 or 2 by chance.
    Slot *slot = is_stream || !is_standard ? blamed_argument(draft_, finding) : nullptr;
    const bool fits =
        slot != nullptr && slot->rule.empty() &&
        (slot->type == nullptr || (is_stream ? slot->is(Kind::pointer) : slot->is(Kind::integer)));
    if (fits) {
        slot->rule = is_stream ? "stream" : "descriptor";
        slot->doubt = "";
    } else if (is_standard) {
        draft_.lends.insert(standard_streams.at(finding.number));
    } else if (!is_stream) {
        classes_.try_emplace("files",
                             caller_of(finding) + " used a descriptor that it wasn't passed");
    }
    return fits || is_standard || !is_stream;
}

} // namespace keywall::learn
