// SPDX-License-Identifier: Apache-2.0
#include "daemon/kernel/mounts.h"

#include <algorithm>
#include <filesystem>

#include "daemon/base/text.h"

namespace keywall {
namespace {

// The kernel writes white space and backslashes as \ooo.
std::string unescape(std::string_view text)
{
    std::string plain;
    for (size_t at = 0; at < text.size(); at += text[at] == '\\' ? 4 : 1)
        plain +=
            text[at] == '\\' ? static_cast<char>(number_in(text.substr(at + 1, 3), 8)) : text[at];
    return plain;
}

std::vector<std::string> layers_in(std::string_view options)
{
    std::vector<std::string> layers;
    for (const std::string_view option : split(options, ",")) {
        const std::string_view name = option.substr(0, option.find('='));
        const std::string_view value = option.substr(std::min(name.size() + 1, option.size()));
        if (name == "upperdir" || name == "lowerdir+")
            layers.push_back(unescape(value));
        for (const std::string_view lower : split(name == "lowerdir" ? value : "", ":")) {
            if (!lower.empty())
                layers.push_back(unescape(lower));
        }
    }
    return layers;
}

} // namespace

std::vector<Mount> parse_mounts(std::string_view mountinfo)
{
    std::vector<Mount> mounts;
    for (const std::string_view line : split(mountinfo, "\n")) {
        const auto fields = split(line, " ");
        if (fields.size() < 5)
            continue;
        const auto device = split(fields[2], ":");
        mounts.push_back({number_in(device.front(), 10) << 20 | number_in(device.back(), 10),
                          unescape(fields[3]),
                          unescape(fields[4]) + (fields[4] == "/" ? "" : "/")});
        if (line.find(" - overlay ") != std::string_view::npos)
            mounts.back().layers = layers_in(fields.back());
    }
    return mounts;
}

// A later mount covers an earlier one at or below its place.
const Mount *mount_at(const std::vector<Mount> &mounts, const std::string &path)
{
    const std::string inside = path + "/";
    const Mount *top = nullptr;
    for (const Mount &mount : mounts) {
        if (inside.starts_with(mount.place) && (top == nullptr || mount.place != "/"))
            top = &mount;
    }
    return top;
}

std::vector<std::string> find_layers(const Mount &mount)
{
    std::error_code error;
    for (std::filesystem::path start = mount.place;; start = start.parent_path()) {
        std::vector<std::string> found;
        for (const std::string &layer : mount.layers) {
            // An absolute one that is not there lies in another mount namespace.
            if (layer.starts_with('/') || std::filesystem::is_directory(start / layer, error))
                found.push_back(std::filesystem::canonical(start / layer, error));
        }
        if (found.size() == mount.layers.size())
            return found;
        if (start == start.parent_path())
            return {};
    }
}

} // namespace keywall
