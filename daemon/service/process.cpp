// SPDX-License-Identifier: Apache-2.0
#include "daemon/service/process.h"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <climits>
#include <span>
#include <sstream>

#include "bpf/map_types.h"
#include "daemon/base/fd.h"
#include "daemon/base/files.h"
#include "daemon/base/text.h"
#include "daemon/service/key_marks.h"

namespace keywall::service {
namespace {

// Enough for the kernel's default of 65,530 mappings.
constexpr size_t max_smaps_size = 96 << 20;

struct Mapping {
    uint64_t start = 0;
    uint64_t end = 0;
    uint64_t resident = 0;
};

uint64_t leading_number(std::string_view text, int base)
{
    text = trim(text);
    uint64_t value = 0;
    std::from_chars(text.begin(), text.end(), value, base);
    return value;
}

Result<std::string> read_at(const Fd &directory, const char *name, size_t limit)
{
    const Fd file(::openat(directory.get(), name, O_RDONLY | O_CLOEXEC));
    if (!file)
        return fail_errno("{}", name);
    return read_all(file.get(), limit);
}

// A mapping's line starts with its address in lower-case hex, and its fields with a capital.
std::vector<Mapping> parse_smaps(std::string_view text)
{
    std::vector<Mapping> mappings;
    for (const std::string_view line : split(text, "\n")) {
        if (!line.empty() && (line[0] < 'A' || line[0] > 'Z'))
            mappings.push_back(
                {leading_number(line, 16), leading_number(line.substr(line.find('-') + 1), 16), 0});
        else if (line.starts_with("Rss:") && !mappings.empty())
            mappings.back().resident = leading_number(line.substr(4), 10) << 10;
    }
    return mappings;
}

// An exec leaves none of the monitor's memory behind.
bool still_holds(const std::vector<Mapping> &mappings, const kw_enrolment &enrolment)
{
    const auto is_mapped = [&](uint64_t address) {
        return std::any_of(mappings.begin(), mappings.end(), [&](const Mapping &mapping) {
            return mapping.start <= address && address < mapping.end;
        });
    };
    const std::span domains(enrolment.domains, enrolment.domain_count);
    return is_mapped(enrolment.witness) &&
           std::all_of(domains.begin(), domains.end(), [&](const kw_enrolled_domain &domain) {
               return domain.arena_size == 0 ||
                      (is_mapped(domain.arena_start) &&
                       is_mapped(domain.arena_start + domain.arena_size - 1));
           });
}

uint64_t size_of(const std::vector<Mapping> &mappings, const kw_enrolled_domain &domain)
{
    uint64_t size = domain.data_size;
    for (const Mapping &mapping : mappings) {
        const uint64_t start = std::max<uint64_t>(mapping.start, domain.arena_start);
        const uint64_t end =
            std::min<uint64_t>(mapping.end, domain.arena_start + domain.arena_size);
        if (start < end)
            size += std::min(mapping.resident, end - start);
    }
    return size;
}

std::string_view status_field(std::string_view status, std::string_view name)
{
    const size_t start = status.find(fmt::format("\n{}:", name));
    if (start == std::string_view::npos)
        return {};
    status.remove_prefix(start + name.size() + 2);
    return trim(status.substr(0, status.find('\n')));
}

// In a user namespace that root has made, the hooks trust the files of that namespace's root too.
std::string local_root_of(const Fd &directory)
{
    std::istringstream map(read_at(directory, "uid_map", 1 << 20).value_or(""));
    for (std::string inside, outside, count; map >> inside >> outside >> count;) {
        if (inside == "0")
            return outside;
    }
    return "0";
}

bool is_root(std::string_view status, const std::string &local_root)
{
    const auto uids = split(status_field(status, "Uid"), "\t");
    return std::ranges::count(uids, "0") != 0 || std::ranges::count(uids, local_root) != 0 ||
           (leading_number(status_field(status, "CapPrm"), 16) & ~KW_HARMLESS_CAPABILITIES) != 0;
}

std::string program_of(const Fd &directory)
{
    std::array<char, PATH_MAX> path{};
    if (::readlinkat(directory.get(), "exe", path.data(), path.size()) > 0)
        return field_text(path);
    return std::string(trim(read_at(directory, "comm", PATH_MAX).value_or("")));
}

} // namespace

bool is_well_formed(const kw_enrolment &enrolment)
{
    const bool signs = enrolment.returns == KW_RETURNS_SIGN;
    if (enrolment.domain_count > KW_MAX_DOMAINS || enrolment.returns > KW_RETURNS_SIGN ||
        enrolment.backend < (signs ? KW_BACKEND_PAUTH : KW_BACKEND_PKU) ||
        enrolment.backend > (signs ? KW_BACKEND_SERVICE_CORE : KW_BACKEND_MPROTECT))
        return false;
    const std::span domains(enrolment.domains, enrolment.domain_count);
    return std::all_of(domains.begin(), domains.end(), [](const kw_enrolled_domain &domain) {
        return domain.kind >= KW_KIND_PROTECT && domain.kind <= KW_KIND_SDK &&
               domain.outside <= KW_OUTSIDE_READ_ONLY && domain.level <= KW_LEVEL_FULL &&
               domain.pkey < 16;
    });
}

bool observe(Process &process, Viewer viewer)
{
    const ProcessRecord &record = process.record;
    // Every read goes through one descriptor, so all are of one process even if its pid is reused.
    const Fd directory(
        ::open(fmt::format("/proc/{}", record.pid).c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
    const std::string status = read_at(directory, "status", 1 << 20).value_or("");
    const std::string_view uids = status_field(status, "Uid");
    if (uids.empty())
        return false;

    process.uid = leading_number(uids, 10);
    process.root = is_root(status, local_root_of(directory));
    if (!viewer.sees(process.uid))
        return false;
    process.program = program_of(directory);
    if (!record.enrolment)
        return true;

    const auto smaps = read_at(directory, "smaps", max_smaps_size);
    if (!smaps)
        return smaps.error().code != ESRCH && smaps.error().code != ENOENT;
    const std::vector<Mapping> mappings = parse_smaps(*smaps);
    if (!still_holds(mappings, *record.enrolment))
        return false;
    for (const auto &domain : std::span(record.enrolment->domains, record.enrolment->domain_count))
        process.sizes.push_back(size_of(mappings, domain));
    process.keys = loaded_keys(*smaps);
    return true;
}

} // namespace keywall::service
