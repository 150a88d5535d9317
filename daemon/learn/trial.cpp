// SPDX-License-Identifier: Apache-2.0
#include "daemon/learn/trial.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <csignal>
#include <cstring>

#include "daemon/base/files.h"
#include "daemon/base/text.h"
#include "daemon/keys/key_file.h"
#include "daemon/keys/tls_library.h"
#include "daemon/policy/grant.h"
#include "daemon/policy/resolve.h"
#include "daemon/run/temporary_directory.h"
#include "sdk/abi/tls.h"

namespace keywall::learn {
namespace {

// Parts of glibc and of the compiler's run time, which work on everyone's memory.
bool is_run_time(std::string_view soname)
{
    constexpr std::array stems{"ld-linux",   "libc.",       "libdl.",     "libgcc_s.",
                               "libm.",      "libpthread.", "libresolv.", "librt.",
                               "libstdc++.", "libutil.",    "linux-vdso"};
    return soname.empty() || std::any_of(stems.begin(), stems.end(), [&](const char *stem) {
               return soname.starts_with(stem);
           });
}

// A library hands its own memory to those that it links. In domains of their own they would fault
// on it, where in none they run with its rights.
std::vector<std::string> libraries_to_try(const policy::Program &program,
                                          policy::LibraryFinder &finder)
{
    std::vector<std::string> names = finder.linked_by(program.path, program.library_directories);
    std::erase_if(names, [&](const std::string &name) {
        return is_run_time(name) || !finder.find(name, program.library_directories);
    });
    for (const std::string &name : std::vector(names)) {
        if (std::ranges::count(names, name) == 0)
            continue;
        const std::string path = finder.find(name, program.library_directories)->path;
        for (const std::string &needed : finder.linked_by(path, program.library_directories)) {
            if (needed != name)
                std::erase(names, needed);
        }
    }
    names.resize(std::min<size_t>(names.size(), KW_MAX_DOMAINS));
    return names;
}

Result<policy::Grant> trial_grant(const policy::Program &program, const Trial &trial)
{
    policy::Policy draft;
    draft.name = "learn";
    draft.flags = KW_GRANT_AUDIT | KW_GRANT_JIT_INSPECT;
    for (const Observed &library : trial.libraries) {
        policy::Domain &domain = draft.domains.emplace_back();
        domain.name = library.soname;
        domain.libraries = {{library.name, {}}};
    }
    policy::Diagnostics diagnostics("/nonexistent/learn");
    policy::Resolver().resolve_libraries(draft, program.library_directories, diagnostics);
    policy::Grant grant = policy::compile_grant(draft, {{program.path}, ""}, diagnostics);
    if (!diagnostics.empty())
        return fail("{}", diagnostics.sorted().front().message);
    return grant;
}

// Ctrl-C ends the command, and the draft still comes.
Result<int> run_to_end(const run::Command &command, const std::string &grant,
                       const std::string &directory)
{
    const auto interrupt = std::signal(SIGINT, SIG_IGN);
    auto status = run::execute_and_wait(command, grant, directory, [&] {
        (void)std::signal(SIGINT, interrupt);
        ::dup2(STDERR_FILENO, STDOUT_FILENO);
    });
    (void)std::signal(SIGINT, interrupt);
    return status;
}

Result<> read_tally(const std::string &path, Trial &trial)
{
    const auto bytes = read_file(path, sizeof(kw_tally));
    if (!bytes || bytes->size() != sizeof(kw_tally))
        return fail("the command damaged the counts in {}", path);
    kw_tally tally{};
    std::memcpy(&tally, bytes->data(), sizeof tally);
    trial.causes = tally.causes;
    for (size_t i = 0; i < trial.libraries.size(); i++)
        trial.libraries[i].tally = tally.domains[i];
    for (const auto &field : tally.others) {
        const std::string name = field_text(field);
        if (!is_run_time(name) &&
            std::find(trial.untried.begin(), trial.untried.end(), name) == trial.untried.end())
            trial.untried.push_back(name);
    }
    for (const auto &field : tally.key_files) {
        const std::string name = field_text(field);
        const auto file = keys::read_key_file(name, {});
        if (file ? !file->keys.empty() : file.error().code == ENOKEY)
            trial.keys.insert(name);
        trial.has_encrypted_key |= !file && file.error().code == ENOKEY;
    }
    return {};
}

// The provider needs OpenSSL outside every domain.
void fit_to_keys(Trial &trial, const std::string &program)
{
    std::set<std::string> libraries(trial.untried.begin(), trial.untried.end());
    for (const Observed &library : trial.libraries)
        libraries.insert(library.soname);
    if (const auto fit =
            trial.keys.empty() ? Result<>() : keys::check_tls_library(program, libraries);
        !fit) {
        log_line(fmt::format("the run read the key {}, but {}", *trial.keys.begin(),
                             fit.error().message));
        trial.keys.clear();
    }
    std::erase_if(trial.libraries, [&](const Observed &library) {
        return !trial.keys.empty() &&
               (library.soname == KW_TLS_LIBSSL || library.soname == KW_TLS_LIBCRYPTO);
    });
}

} // namespace

Result<Trial> run_trial(const run::Command &command, std::vector<std::string> names)
{
    policy::LibraryFinder finder;
    if (names.empty())
        names = libraries_to_try(command.program, finder);
    if (names.size() > KW_MAX_DOMAINS)
        return fail("more than the limit of {} libraries in one run", KW_MAX_DOMAINS);
    Trial trial;
    policy::ProfileFinder profiles;
    for (const std::string &name : names) {
        const auto library = finder.find(name, command.program.library_directories);
        if (!library)
            return fail(library.error());
        policy::Diagnostics unused("/nonexistent/learn");
        trial.libraries.push_back(
            {library->soname, library->name, profiles.find(*library, unused) != nullptr, {}});
    }

    auto grant = trial_grant(command.program, trial);
    if (!grant)
        return fail(grant.error());
    run::TemporaryDirectory directory;
    if (const auto made = directory.make(); !made)
        return fail(made.error());
    const std::string grant_file = directory.path() + "/grant";
    const std::string tally_file = directory.path() + "/tally";
    grant->tally_file = {tally_file};

    const auto start = std::chrono::steady_clock::now();
    return replace_file(tally_file, std::string(sizeof(kw_tally), '\0'), 0600)
        .and_then([&] { return replace_file(grant_file, policy::encode_grant(*grant), 0644); })
        .and_then([&] { return run_to_end(command, grant_file, directory.path()); })
        .and_then([&](int status) {
            trial.wait_status = status;
            trial.seconds =
                std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
            return read_tally(tally_file, trial);
        })
        .map([&] {
            fit_to_keys(trial, command.program.path);
            return trial;
        });
}

} // namespace keywall::learn
