// SPDX-License-Identifier: Apache-2.0
#include "daemon/verify/memory.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <unordered_map>

#include "daemon/base/fd.h"
#include "daemon/base/files.h"
#include "daemon/base/text.h"

namespace keywall::verify {
namespace {

constexpr size_t page_size = 4096;
constexpr size_t chunk_size = 1 << 20;
constexpr size_t max_map_size = 256 << 20;
constexpr int second_looks = 50;

struct Mapping {
    uint64_t start = 0;
    uint64_t end = 0;
    bool outside = false;
    bool has_data = false; // Otherwise it is untouched, or a file's own contents.
};

struct Hit {
    uint64_t address;
    size_t secret;
};

Result<std::vector<Mapping>> read_mappings(pid_t process)
{
    const auto text = read_file(fmt::format("/proc/{}/smaps", process), max_map_size);
    if (!text)
        return fail(text.error());
    std::vector<Mapping> mappings;
    for (const std::string_view line : split(*text, "\n")) {
        const std::string_view first = line.substr(0, line.find(' '));
        const std::string_view rest = trim(line.substr(first.size()));
        if (const size_t dash = first.find('-'); dash != std::string_view::npos) {
            Mapping &mapping = mappings.emplace_back();
            std::from_chars(first.data(), first.data() + dash, mapping.start, 16);
            std::from_chars(first.data() + dash + 1, first.data() + first.size(), mapping.end, 16);
            mapping.outside = rest.starts_with('r');
            // Another process may have filled a shared mapping that this one has yet to touch.
            mapping.has_data = rest.substr(0, 4).ends_with('s') && rest[1] == 'w';
        } else if (mappings.empty() || rest == "0" || rest == "0 kB") {
            continue;
        } else if (first == "ProtectionKey:") {
            mappings.back().outside = false;
        } else if (first == "Rss:" || first == "Swap:") {
            mappings.back().has_data = true;
        }
    }
    return mappings;
}

class Searcher {
public:
    explicit Searcher(const std::vector<Secret> &secrets)
    {
        for (size_t i = 0; i < secrets.size(); i++) {
            for (const std::string &needle : secrets[i].needles) {
                owners_.emplace(needle, i);
                prefixes_[prefix_hash(needle.data())] = 1;
            }
        }
    }

    void search(int memory, const Mapping &mapping, std::vector<Hit> &hits)
    {
        for (uint64_t at = mapping.start; at < mapping.end;) {
            const size_t wanted = std::min<uint64_t>(buffer_.size(), mapping.end - at);
            const ssize_t got = ::pread(memory, buffer_.data(), wanted, static_cast<off_t>(at));
            // A page past the end of its file, or a device's, can't be read.
            if (got <= 0) {
                at += page_size;
                continue;
            }
            const auto size = static_cast<size_t>(got);
            for (size_t i = 0; i + needle_size <= size; i++) {
                if (prefixes_[prefix_hash(&buffer_[i])] == 0)
                    continue;
                if (const auto found = owners_.find({&buffer_[i], needle_size});
                    found != owners_.end())
                    hits.push_back({at + i, found->second});
            }
            at += std::min(size, chunk_size);
        }
    }

private:
    static constexpr unsigned hash_bits = 18;

    static size_t prefix_hash(const char *bytes)
    {
        uint64_t word = 0;
        std::memcpy(&word, bytes, sizeof word);
        return word * 0x9e3779b97f4a7c15 >> (64 - hash_bits);
    }

    std::unordered_map<std::string_view, size_t> owners_;
    // Whether any needle starts with bytes of that hash. It saves most look-ups.
    std::vector<char> prefixes_ = std::vector<char>(1 << hash_bits);
    std::vector<char> buffer_ = std::vector<char>(chunk_size + needle_size - 1);
};

// On the mprotect back end a domain is readable while a call is inside it, but soon closes again.
void drop_hits_in_domains(pid_t process, std::vector<Hit> &hits)
{
    for (int look = 0; look < second_looks && !hits.empty(); look++) {
        for (const Mapping &mapping : read_mappings(process).value_or(std::vector<Mapping>{})) {
            if (!mapping.outside)
                std::erase_if(hits, [&](const Hit &hit) {
                    return hit.address >= mapping.start && hit.address < mapping.end;
                });
        }
    }
}

} // namespace

Result<std::vector<size_t>> count_copies(pid_t process, const std::vector<Secret> &secrets,
                                         uint64_t most_of_a_mapping)
{
    const Fd memory(::open(fmt::format("/proc/{}/mem", process).c_str(), O_RDONLY | O_CLOEXEC));
    if (!memory) {
        errno = errno == ENOENT ? ESRCH : errno;
        return fail_errno("can't read the memory of process {}", process);
    }
    const auto mappings = read_mappings(process);
    Searcher searcher(secrets);
    std::vector<Hit> hits;
    for (Mapping mapping : mappings.value_or(std::vector<Mapping>{})) {
        mapping.end = mapping.start + std::min(mapping.end - mapping.start, most_of_a_mapping);
        if (mapping.outside && mapping.has_data && !secrets.empty())
            searcher.search(memory.get(), mapping, hits);
    }
    // Once its process has exited or run another program, the file reads as empty, even at 0.
    char byte = 0;
    if (::pread(memory.get(), &byte, 1, 0) == 0)
        return Failure(Error{fmt::format("process {} ended during the search", process), ESRCH});
    if (!mappings)
        return fail(mappings.error(), "can't read the mappings of process {}", process);
    drop_hits_in_domains(process, hits);

    std::vector<size_t> counts(secrets.size());
    for (const Hit &hit : hits)
        counts[hit.secret]++;
    return counts;
}

} // namespace keywall::verify
