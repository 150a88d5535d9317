// SPDX-License-Identifier: Apache-2.0
#include "daemon/service/runtime_dir.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/random.h>
#include <sys/stat.h>

#include <cstring>
#include <ctime>

#include "daemon/base/files.h"
#include "daemon/base/text.h"
#include "daemon/policy/policy_files.h"
#include "sdk/abi/tls.h"

namespace keywall::service {
namespace {

// The file of matches is this word, then four fields for each match. A NUL follows each.
constexpr std::string_view matches_format = "keywall-matches-1";
constexpr size_t max_matches_size = 256 << 20;
constexpr time_t grant_grace_seconds = 600;

// One that is there stays, since running processes wrap their stubs under it.
Result<> make_secret(const std::string &directory)
{
    const std::string file = directory + "/" KW_TLS_SECRET_FILE;
    if (::access(file.c_str(), F_OK) == 0)
        return {};
    std::string secret(KW_TLS_SECRET_SIZE, '\0');
    if (::getrandom(secret.data(), secret.size(), 0) != KW_TLS_SECRET_SIZE)
        return fail_errno("can't make {}", file);
    auto made = replace_file(file, secret, 0600);
    ::explicit_bzero(secret.data(), secret.size());
    return made;
}

} // namespace

RuntimeDir RuntimeDir::from_environment()
{
    const std::string path = environment_value(KW_ENV_RUNTIME_DIR);
    return RuntimeDir(path.empty() ? default_runtime_dir : real_path(path).value_or(path));
}

std::string RuntimeDir::grant_file(uint64_t id) const
{
    return grants() + "/" + policy::grant_file_name(id);
}

Result<Fd> RuntimeDir::claim() const
{
    if (const auto made = make_own_directory(path_, 0755); !made)
        return fail(made.error());
    // Only its owner can open the file, so no other user can hold the lock.
    const std::string lock_file = path_ + "/lock";
    Fd lock(::open(lock_file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600));
    if (!lock)
        return fail_errno("can't open {}", lock_file);
    if (::flock(lock.get(), LOCK_EX | LOCK_NB) != 0)
        return errno == EWOULDBLOCK ? fail("another keywalld is already running in {}", path_)
                                    : fail_errno("can't lock {}", lock_file);
    return lock;
}

Result<> RuntimeDir::remove() const
{
    const auto removed = remove_tree(path_);
    // A mount point can only be emptied.
    const auto left = list_directory(path_);
    return left && left->empty() ? Result<>() : removed;
}

Result<> RuntimeDir::publish_grant(const policy::Grant &grant) const
{
    if (auto made = policy::tls_domain_of(grant) != nullptr ? make_secret(path_) : Result<>();
        !made)
        return made;
    const std::string bytes = policy::encode_grant(grant);
    const std::string file = grant_file(grant.id);
    if (policy::read_trusted_file(file, KW_GRANT_MAX_SIZE).value_or("") == bytes)
        return {};
    return make_own_directory(grants(), 0755).and_then([&] {
        return replace_file(file, bytes, 0644);
    });
}

Result<> RuntimeDir::list_in_force(const Policies &policies) const
{
    if (!is_default())
        return {};
    const std::string folder = path_ + "/in-force/";
    const auto listed =
        make_own_directory(folder, 0755).and_then([&] { return list_directory(folder); });
    if (!listed)
        return fail(listed.error());
    std::set<std::string> stale(listed->begin(), listed->end());
    Result<> done;
    for (const InstalledPolicy &one : policies) {
        if (stale.erase(one.policy.name) == 0 && done)
            done = replace_file(folder + one.policy.name, "", 0644);
    }
    for (const std::string &name : stale)
        ::unlink((folder + name).c_str());
    return done;
}

Result<policy::Grant> RuntimeDir::read_grant(uint64_t id) const
{
    return policy::read_trusted_file(grant_file(id), KW_GRANT_MAX_SIZE)
        .and_then(policy::decode_grant);
}

// A file's time says when it was last needed, so the count goes on across a restart.
void RuntimeDir::sweep_grants(const std::set<uint64_t> &needed) const
{
    std::set<std::string> keep;
    for (const uint64_t id : needed)
        keep.insert(policy::grant_file_name(id));
    for (const std::string &name : list_directory(grants()).value_or(std::vector<std::string>())) {
        const std::string file = grants() + "/" + name;
        struct stat status {};
        if (keep.contains(name))
            ::utimensat(AT_FDCWD, file.c_str(), nullptr, 0);
        else if (::stat(file.c_str(), &status) == 0 &&
                 std::time(nullptr) - status.st_mtime > grant_grace_seconds)
            ::unlink(file.c_str());
    }
}

Result<std::string> encode_matches(const RuntimeDir &directory, const Policies &policies)
{
    std::string bytes = std::string(matches_format) + '\0';
    for (const InstalledPolicy &one : policies) {
        if (one.grant.id == 0)
            continue;
        for (const policy::Match &match : one.matches) {
            for (const auto &field :
                 {match.program, match.unit, one.policy.name, directory.grant_file(one.grant.id)})
                bytes.append(field).push_back('\0');
        }
    }
    if (bytes.size() > max_matches_size)
        return fail("the policies match too many programs and units");
    return bytes;
}

Result<std::vector<PublishedMatch>> RuntimeDir::read_matches() const
{
    const auto bytes = policy::read_trusted_file(matches_file(), max_matches_size);
    if (!bytes)
        return fail(bytes.error(), "{}", matches_file());
    const auto views = split(*bytes, {"\0", 1});
    const std::vector<std::string> fields(views.begin(), views.end());
    if (fields.front() != matches_format || fields.size() % 4 != 2)
        return fail("{} is not of this release; restart keywalld", matches_file());
    std::vector<PublishedMatch> result;
    for (size_t i = 1; i + 4 < fields.size(); i += 4)
        result.push_back({fields[i], fields[i + 1], fields[i + 2], fields[i + 3]});
    return result;
}

} // namespace keywall::service
