// SPDX-License-Identifier: Apache-2.0
#include "daemon/discover/key_places.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <map>

#include "daemon/base/files.h"

namespace keywall::discover {
namespace {

namespace fs = std::filesystem;

constexpr size_t largest_key_file = 256 << 10;

struct Place {
    std::string directory;
    int depth;
    bool by_name; // It holds much else, so only files that are named like keys count.
};

bool is_named_like_key(const fs::path &path)
{
    return path.extension() == ".key" || path.extension() == ".pem";
}

// Other systems' files, and certbot's old keys.
bool is_left_out(const fs::path &directory)
{
    constexpr std::array paths{"/etc/alternatives",     "/etc/letsencrypt/archive",
                               "/etc/letsencrypt/keys", "/etc/ssl/certs",
                               "/var/lib/containerd",   "/var/lib/containers",
                               "/var/lib/docker",       "/var/lib/machines"};
    return std::ranges::count(paths, directory.native()) != 0;
}

// A link beside its file follows a renewal. One from elsewhere is only another service's name.
bool is_better_name(const fs::path &name, const fs::path &real, const fs::path &so_far)
{
    const auto rank = [&](const fs::path &path) {
        return path == real ? 1 : path.parent_path() == real.parent_path() ? 2 : 0;
    };
    return so_far.empty() || rank(name) > rank(so_far);
}

// Adds one name for each file, by its real path.
void list_files(const Place &place, std::map<std::string, std::string> &names)
{
    std::error_code error;
    fs::recursive_directory_iterator entry(place.directory,
                                           fs::directory_options::skip_permission_denied, error);
    for (; !error && entry != fs::recursive_directory_iterator(); entry.increment(error)) {
        std::error_code ignored;
        const fs::path &path = entry->path();
        if (entry.depth() >= place.depth || is_left_out(path))
            entry.disable_recursion_pending();
        if ((place.by_name && !is_named_like_key(path)) || !entry->is_regular_file(ignored) ||
            entry->file_size(ignored) > largest_key_file)
            continue;
        const fs::path real = fs::canonical(path, ignored);
        if (std::string &name = names[real]; is_better_name(path, real, name))
            name = path;
    }
}

} // namespace

Result<KnownKeys> find_keys(const std::vector<std::string> &directories)
{
    std::vector<Place> places{
        {"/etc", 8, false}, {"/usr/local/etc", 8, false}, {"/var/lib", 3, true}};
    for (const std::string &directory : directories) {
        const auto real = real_path(directory);
        const auto listed = real.and_then(list_directory);
        if (!listed)
            return fail(listed.error(), "--keys");
        places.push_back({*real, 32, false});
    }
    std::map<std::string, std::string> names;
    for (const Place &place : places)
        list_files(place, names);

    KnownKeys known;
    for (const auto &[real, name] : names) {
        auto secret = verify::read_private_key(name, {});
        if (!secret && secret.error().code == ENOKEY)
            known.encrypted.push_back(name);
        if (!secret || secret->needles.empty())
            continue;
        const auto same = std::ranges::find_if(known.secrets, [&](const verify::Secret &other) {
            return other.needles.front() == secret->needles.front();
        });
        if (same != known.secrets.end()) {
            known.paths[same - known.secrets.begin()].push_back(name);
            continue;
        }
        known.secrets.push_back(std::move(*secret));
        known.paths.push_back({name});
    }
    return known;
}

} // namespace keywall::discover
