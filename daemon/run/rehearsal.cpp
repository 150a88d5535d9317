// SPDX-License-Identifier: Apache-2.0
#include "daemon/run/rehearsal.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <set>

#include "daemon/base/files.h"
#include "daemon/base/text.h"
#include "daemon/run/command.h"
#include "daemon/run/temporary_directory.h"
#include "daemon/service/monitor_file.h"

namespace keywall::run {
namespace {

constexpr size_t longest_log = 1 << 20;

// Returns what the monitor said, or fails with its refusal.
Result<std::string> start(const Command &command, const std::string &directory)
{
    const std::string log = directory + "/log";
    const auto status = execute_and_wait(command, directory + "/grant", directory, [&] {
        ::dup2(::open(log.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600), STDERR_FILENO);
        ::setenv(KW_ENV_REHEARSAL, "1", 1); // NOLINT(concurrency-mt-unsafe): one thread.
    });
    if (!status)
        return fail(status.error());
    std::string said = read_file(log, longest_log).value_or("");
    if (*status == 0)
        return said;
    if (WIFSIGNALED(*status))
        return fail("the monitor died of signal {} while it loaded the library", WTERMSIG(*status));
    const size_t name_end = said.rfind("]: ");
    return fail("{}",
                printable(trim(name_end == std::string::npos ? said : said.substr(name_end + 3))));
}

// Alone, in a program that does nothing, on the back end that every machine has.
Result<std::string> load(const policy::Domain &domain, const std::string &file)
{
    policy::Policy alone;
    alone.name = "check";
    alone.backend.value = KW_BACKEND_MPROTECT;
    policy::Domain &copy = alone.domains.emplace_back();
    copy.name = domain.name;
    copy.kind = domain.kind;
    copy.libraries = domain.libraries;
    copy.max_size = domain.max_size;

    policy::Diagnostics unused(file);
    const std::string grant = policy::encode_grant(policy::compile_grant(alone, {}, unused));
    TemporaryDirectory directory;
    return directory.make()
        .and_then([&] { return replace_file(directory.path() + "/grant", grant, 0644); })
        .and_then(service::find_monitor)
        .and_then([&](const std::string &monitor) {
            return start({"/bin/true", {"true"}, {}, monitor}, directory.path());
        });
}

std::set<std::string> absent_imports(std::string_view said, size_t library)
{
    const std::string mark = fmt::format("]: " KW_ABSENT_MARK "{} ", library);
    std::set<std::string> names;
    for (size_t at = said.find(mark); at != std::string_view::npos; at = said.find(mark, at)) {
        at += mark.size();
        names.insert(printable(said.substr(at, said.find('\n', at) - at)));
    }
    return names;
}

} // namespace

void Rehearsal::try_domains(const policy::Policy &policy, std::vector<policy::Diagnostic> &errors,
                            std::vector<policy::Diagnostic> &notes)
{
    for (const policy::Domain &domain : policy.domains) {
        if (domain.kind != KW_KIND_SDK || domain.libraries.empty())
            continue;
        std::string key = fmt::format("{} {}", domain.name, domain.max_size);
        for (const auto &library : domain.libraries)
            key += '\0' + library.value;
        if (!outcomes_.contains(key))
            outcomes_[key] = load(domain, policy.file);
        const Result<std::string> &said = outcomes_[key];
        if (!said)
            errors.push_back(
                {policy.file, domain.libraries.front().position, "sdk: " + said.error().message});
        for (size_t i = 1; said && i < domain.libraries.size(); i++) {
            if (const auto names = absent_imports(*said, i); !names.empty())
                notes.push_back({policy.file, domain.libraries[i].position,
                                 fmt::format("warning: sdk: the process ends if {} calls one of "
                                             "these, which the domain doesn't offer: {}",
                                             printable(domain.libraries[i].value),
                                             join({names.begin(), names.end()}, ", "))});
        }
    }
}

} // namespace keywall::run
