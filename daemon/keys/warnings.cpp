// SPDX-License-Identifier: Apache-2.0
#include "daemon/keys/warnings.h"

#include <grp.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include <algorithm>
#include <array>

#include "daemon/base/files.h"
#include "daemon/base/glob.h"
#include "daemon/base/text.h"
#include "daemon/keys/key_file.h"
#include "daemon/keys/tls_library.h"

namespace keywall::keys {
namespace {

using policy::Position;

bool is_wrapper(const std::string &program)
{
    constexpr std::array names{
        "bash", "dash", "env", "runuser", "sh", "setpriv", "sleep", "start-stop-daemon", "true"};
    return std::ranges::count(names, base_name(program)) != 0;
}

std::string group_name(gid_t id)
{
    std::vector<char> room(1 << 20);
    group entry{};
    group *found = nullptr;
    ::getgrgid_r(id, &entry, room.data(), room.size(), &found);
    return found != nullptr ? found->gr_name : std::to_string(id);
}

class Examiner {
public:
    Examiner(const policy::LoadedPolicy &loaded, const policy::Domain &domain)
        : loaded_(loaded), domain_(domain),
          source_(domain.passphrase ? domain.passphrase->value : ""),
          passphrases_(read_passphrases(source_))
    {
    }

    std::vector<policy::Diagnostic> run()
    {
        examine_programs();
        bool may_have_keys = false;
        for (const auto &[pattern, position] : domain_.tls_keys) {
            const bool is_plain = pattern.find_first_of("*?") == std::string::npos;
            const auto paths = is_plain ? std::vector{pattern} : matching_files(pattern);
            for (const std::string &path : paths.value_or(std::vector<std::string>()))
                examine_key(path, position, is_plain);
            may_have_keys |= !paths || !paths->empty();
        }
        if (!may_have_keys && !domain_.tls_keys.empty())
            warn(domain_.tls_keys.front().position, "tls-keys matches no file");
        return std::move(warnings_);
    }

private:
    void warn(Position position, const std::string &message)
    {
        warnings_.push_back({loaded_.policy.file, position, "warning: " + message});
    }

    void examine_programs()
    {
        std::set<std::string> seen;
        for (const policy::Match &match : loaded_.matches) {
            if (!seen.insert(match.program).second)
                continue;
            if (loaded_.policy.programs.empty() && is_wrapper(match.program))
                warn(match.position,
                     fmt::format("{} runs {}, which uses no key; name the server in \"programs\", "
                                 "and the unit that it runs in; see: keywall discover",
                                 match.unit, match.program));
            else if (const auto fit =
                         check_tls_library(match.program, linked_libraries(match.program));
                     !fit)
                warn(match.position, fit.error().message);
        }
    }

    // A wildcard may well match certificates too.
    void examine_key(const std::string &path, Position position, bool is_named)
    {
        const auto file = read_key_file(path, passphrases_);
        if (!file || !file->keys.empty())
            examine_access(path, position);
        const int code = file ? 0 : file.error().code;
        // A credential exists only while its unit runs.
        if (code == ENOKEY && passphrases_.empty() && !source_.empty() && !source_.starts_with('/'))
            return;
        if (code == EACCES)
            warn(position, fmt::format("can't read {} to check it; run this as root", path));
        else if (!file)
            warn(position, fmt::format("can't use the key {}: {}", path, file.error().message));
        else if (file->keys.empty() && !file->is_public)
            warn(position, fmt::format("{} holds no key, and the program can't open it", path));
        else if (file->keys.empty() && !file->has_stub && is_named)
            warn(position, fmt::format("{} holds no private key", path));
        else if (file->is_der)
            warn(position, fmt::format("{} is in DER, and most servers read only PEM", path));
    }

    void examine_access(const std::string &path, Position position)
    {
        struct stat status {};
        if (::stat(path.c_str(), &status) != 0)
            return;
        const bool has_list = ::getxattr(path.c_str(), "system.posix_acl_access", nullptr, 0) > 0;
        if ((status.st_mode & S_IROTH) != 0)
            warn(position, fmt::format("the mode of {} lets everyone read it; under the system "
                                       "daemon, only root and this service can",
                                       path));
        else if ((status.st_mode & S_IRGRP) != 0 &&
                 (status.st_gid != 0 || status.st_uid != 0 || has_list))
            warn(position,
                 fmt::format("{} shares the key {}; other services can still "
                             "read it, and hold it unprotected until each has a policy",
                             has_list ? "an access list" : "group " + group_name(status.st_gid),
                             path));
    }

    const policy::LoadedPolicy &loaded_;
    const policy::Domain &domain_;
    std::string source_;
    std::vector<std::string> passphrases_;
    std::vector<policy::Diagnostic> warnings_;
};

} // namespace

std::vector<policy::Diagnostic> warnings_for(const policy::LoadedPolicy &loaded)
{
    for (const policy::Domain &domain : loaded.policy.domains) {
        if (domain.kind == KW_KIND_TLS_KEYS && loaded.grant.id != 0 && !loaded.policy.containers)
            return Examiner(loaded, domain).run();
    }
    return {};
}

} // namespace keywall::keys
