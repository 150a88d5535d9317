// SPDX-License-Identifier: Apache-2.0
#include "daemon/learn/outcome.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <fstream>
#include <thread>

#include "daemon/base/fd.h"
#include "daemon/base/files.h"
#include "daemon/base/text.h"

namespace keywall::learn {
namespace {

// Longer than a tick of the clock that stamps files.
constexpr std::chrono::milliseconds tick(20);

using Stamps = std::map<std::string, std::pair<time_t, long>>;

size_t digest_of(const std::string &path)
{
    std::ifstream file(path, std::ios::binary);
    std::string block(1 << 16, '\0');
    size_t digest = 0;
    while (file.read(block.data(), std::ssize(block)).gcount() > 0)
        digest = digest * 31 +
                 std::hash<std::string_view>()({block.data(), static_cast<size_t>(file.gcount())});
    return digest;
}

std::string end_of(const std::string &path)
{
    std::ifstream file(path, std::ios::binary | std::ios::ate);
    std::string text(std::clamp<std::streamoff>(file.tellg(), 0, 2000), '\0');
    file.seekg(-std::ssize(text), std::ios::end).read(text.data(), std::ssize(text));
    return text;
}

// The files that the command names, those in the folders that it names, and those in this folder.
Stamps stamps_near(const run::Command &command)
{
    std::set<std::string> paths{"."};
    for (const std::string &word : command.words)
        paths.insert({word, word.substr(word.find('=') + 1)});
    for (const std::string &folder : std::set(paths)) {
        for (const std::string &name : list_directory(folder).value_or(std::vector<std::string>()))
            paths.insert(folder == "." ? name : fmt::format("{}/{}", folder, name));
    }
    Stamps stamps;
    for (const std::string &path : paths) {
        if (struct stat status{}; ::stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode))
            stamps[path] = {status.st_ctim.tv_sec, status.st_ctim.tv_nsec};
    }
    return stamps;
}

void redirect(int descriptor, const std::string &path, int flags)
{
    const Fd file(::open(path.c_str(), flags | O_CLOEXEC, 0600));
    if (::dup2(file.get(), descriptor) < 0)
        ::_exit(run::exit_not_executable);
}

off_t start_of_input()
{
    struct stat status {};
    (void)::fstat(STDIN_FILENO, &status);
    if (S_ISFIFO(status.st_mode))
        log_line("a pipe can't be read twice, so the command gets no input; redirect from a file");
    return S_ISREG(status.st_mode) ? ::lseek(STDIN_FILENO, 0, SEEK_CUR) : -1;
}

} // namespace

std::set<std::string> parts_that_differ(const Outcome &one, const Outcome &other)
{
    std::set<std::string> names;
    for (const auto &[first, second] : {std::pair(&one, &other), std::pair(&other, &one)}) {
        for (const auto &[name, digest] : first->parts) {
            if (!second->parts.contains(name) || second->parts.at(name) != digest)
                names.insert(name);
        }
    }
    return names;
}

Repeater::Repeater(run::Command command, std::string directory)
    : command_(std::move(command)), directory_(std::move(directory)), input_start_(start_of_input())
{
}

Result<Outcome> Repeater::run(const std::string &grant_file) const
{
    const std::string output = directory_ + "/output";
    const std::string messages = directory_ + "/messages";
    const Stamps before = stamps_near(command_);
    std::this_thread::sleep_for(tick);

    const auto interrupt = std::signal(SIGINT, SIG_IGN);
    const auto status = run::execute_and_wait(command_, grant_file, directory_, [&] {
        (void)std::signal(SIGINT, interrupt);
        if (input_start_ < 0 || ::lseek(STDIN_FILENO, input_start_, SEEK_SET) < 0)
            redirect(STDIN_FILENO, "/dev/null", O_RDONLY);
        redirect(STDOUT_FILENO, output, O_WRONLY | O_CREAT | O_TRUNC);
        redirect(STDERR_FILENO, messages, O_WRONLY | O_CREAT | O_TRUNC);
        if (grant_file.empty())
            ::_exit(run::execute_unprotected(command_));
    });
    (void)std::signal(SIGINT, interrupt);
    if (!status)
        return fail(status.error());
    if (WIFSIGNALED(*status) && WTERMSIG(*status) == SIGINT)
        return fail("interrupted; --confine needs a command that ends by itself");

    Outcome outcome{*status, {}, end_of(messages)};
    outcome.parts = {{status_part, static_cast<size_t>(*status)},
                     {output_part, digest_of(output)},
                     {messages_part, digest_of(messages)}};
    for (const auto &[path, stamp] : stamps_near(command_)) {
        if (!before.contains(path) || before.at(path) != stamp)
            outcome.parts["file " + path] = digest_of(path);
    }
    return outcome;
}

} // namespace keywall::learn
