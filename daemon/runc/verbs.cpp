// SPDX-License-Identifier: Apache-2.0
#include "daemon/runc/verbs.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include <chrono>
#include <thread>

#include "daemon/base/cgroups.h"
#include "daemon/base/files.h"
#include "daemon/base/proc.h"
#include "daemon/base/system_calls.h"
#include "daemon/base/text.h"
#include "daemon/base/unix_socket.h"
#include "daemon/runc/config.h"
#include "daemon/runc/folder.h"
#include "daemon/runc/seccomp.h"
#include "daemon/service/monitor_file.h"
#include "daemon/service/off_switch.h"
#include "daemon/service/runtime_calls.h"

namespace keywall::runc {
namespace {

using namespace std::chrono_literals;
using nlohmann::json;

constexpr size_t max_config_size = 64 << 20;

bool exists(const std::string &path)
{
    return ::access(path.c_str(), F_OK) == 0;
}

// In place, so that the file keeps the owner and the label that its engine gave it.
Result<> rewrite(const std::string &path, const std::string &text)
{
    const Fd file(::open(path.c_str(), O_WRONLY | O_TRUNC | O_CLOEXEC));
    return file && write_all(file.get(), text) ? Result<>() : fail_errno("can't write {}", path);
}

// A daemon that is being upgraded is back within seconds, so a new container waits for it.
Result<> call_daemon(const std::optional<service::Newcomer> &newcomer)
{
    const auto deadline = std::chrono::steady_clock::now() + (newcomer ? 15s : 0s);
    auto socket = connect_socket(service::runtime_socket);
    while (!socket && std::chrono::steady_clock::now() < deadline) {
        std::this_thread::sleep_for(100ms);
        socket = connect_socket(service::runtime_socket);
    }
    if (!socket)
        return fail(socket.error(), "keywalld is not running");
    const std::string call = service::encode_runtime_call(newcomer);
    const timeval patience{60, 0};
    const int fd = socket->get();
    if (::fcntl(fd, F_SETFL, 0) != 0 ||
        ::setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience) != 0 ||
        ::send(fd, call.data(), call.size(), MSG_NOSIGNAL) != std::ssize(call) ||
        ::shutdown(fd, SHUT_WR) != 0)
        return fail_errno("can't call keywalld");
    const std::string reply = read_all(fd, service::max_runtime_call).value_or("");
    if (reply != service::runtime_ok)
        return fail("{}", reply.empty() ? "keywalld gave no answer" : reply);
    return {};
}

// A node that has no package of it has a copy beside the monitor.
Result<Sources> sources_for(const std::string &folder)
{
    return service::find_monitor().map([&](const std::string &monitor) {
        const std::string copy = directory_name(monitor) + "/" + base_name(KW_ZYDIS_PATH);
        return Sources{folder, directory_name(monitor), exists(copy) ? copy : KW_ZYDIS_PATH};
    });
}

Result<> adapt_profile(json &profile, const std::string &folder, const Runtime &runtime)
{
    allow_monitor_calls(profile);
    const bool has_mseal = ::syscall(mseal_number, 0, 0, 0) == 0;
    if (!denies_by_default(profile) || !has_mseal || can_name_mseal() ||
        !runtime.uses_hosts_libseccomp())
        return {};
    return restate_as_deny_list(profile).and_then(deny_unnamed_calls).and_then([&] {
        return replace_file(folder + restated_mark, "", 0644);
    });
}

Result<> adapt(json &config, const std::string &folder, const Runtime &runtime)
{
    add_variables(config.at("process"));
    const json::json_pointer profile("/linux/seccomp");
    return sources_for(folder)
        .and_then([&](const Sources &sources) { return add_mounts(config, sources); })
        .and_then([&] {
            return config.contains(profile) && !config[profile].is_null()
                       ? adapt_profile(config[profile], folder, runtime)
                       : Result<>();
        });
}

class Creation {
public:
    Creation(const Arguments &arguments, const Runtime &runtime, std::string folder)
        : arguments_(arguments), runtime_(runtime), folder_(std::move(folder))
    {
    }

    // The runtime keeps a copy of the config, so the engine gets its own file back.
    Result<int> run(const std::string &file, const std::string &text, json config) const
    {
        const std::string pid_file = arguments_.value("pid-file", (folder_ + "/pid").c_str());
        std::vector<std::string> words = arguments_.words;
        if (!arguments_.values.contains("pid-file"))
            words.insert(words.begin() + after_verb(), {"--pid-file", pid_file});
        auto status = adapt(config, folder_, runtime_)
                          .and_then([&] { return rewrite(file, config.dump()); })
                          .and_then([&] { return runtime_.run(words); });
        Result<> done = rewrite(file, text);
        if (!status || *status != 0)
            return status;
        done = done.and_then([&] { return introduce(config, pid_file); });
        if (done)
            return 0;
        words.resize(arguments_.verb_at);
        words.insert(words.end(), {"delete", "--force", arguments_.id});
        (void)runtime_.run(words);
        ::unlink(pid_file.c_str());
        return fail(done.error());
    }

private:
    [[nodiscard]] ptrdiff_t after_verb() const
    {
        return static_cast<ptrdiff_t>(arguments_.verb_at) + 1;
    }

    [[nodiscard]] Result<> introduce(const json &config, const std::string &pid_file) const
    {
        return read_file(pid_file, 64).and_then([&](const std::string &text) {
            const auto pid = static_cast<pid_t>(number_in(text, 10));
            return call_daemon(service::Newcomer{base_name(folder_), policy_of(config), pid,
                                                 cgroups::path_in(proc::read(pid, "cgroup")),
                                                 name_of(config, arguments_.id)});
        });
    }

    const Arguments &arguments_;
    const Runtime &runtime_;
    std::string folder_;
};

// Between "create" and "start" the container has its root and its cgroup, and has run nothing.
Result<int> create(const Arguments &arguments, const Runtime &runtime)
{
    const std::string file = std::filesystem::path(arguments.value("bundle", ".")) /
                             arguments.value("config", "config.json");
    const auto text = read_file(file, max_config_size);
    if (!text)
        return fail(text.error());
    const json config = json::parse(*text);
    const std::string policy = policy_of(config);
    if (policy.empty())
        return runtime.become(arguments.words);
    if (service::is_switched_off()) {
        log_line(service::switched_off_notice);
        return runtime.become(arguments.words);
    }
    const auto folder =
        arguments.verb == "create"
            ? make_folder(arguments)
            : fail("\"{}\" can't apply one; use \"create\" and \"start\"", arguments.verb);
    auto status = folder.and_then([&](const std::string &path) {
        return Creation(arguments, runtime, path).run(file, *text, config);
    });
    if (folder && status.value_or(1) != 0)
        service::remove_container_files(base_name(*folder));
    if (!status)
        return fail(status.error(), "can't put container {} under policy {}",
                    name_of(config, arguments.id).text(), quote(policy));
    return status;
}

Result<int> execute(const Arguments &arguments, const Runtime &runtime, const std::string &folder)
{
    if (const auto denied = exists(folder + restated_mark) ? deny_unnamed_calls() : Result<>();
        !denied)
        return fail(denied.error());
    std::vector<std::string> words = arguments.words;
    const std::string file = arguments.value("process");
    if (file.empty()) {
        json process;
        add_variables(process);
        for (const std::string variable : process["env"])
            words.insert(words.begin() + static_cast<ptrdiff_t>(arguments.verb_at) + 1,
                         {"--env", variable});
        return runtime.become(words);
    }
    return read_file(file, max_config_size)
        .and_then([&](const std::string &text) {
            json process = json::parse(text);
            add_variables(process);
            return rewrite(file, process.dump());
        })
        .and_then([&]() -> Result<int> { return runtime.become(words); });
}

} // namespace

Result<int> carry_out(const Arguments &arguments, const Runtime &runtime)
{
    const std::string &verb = arguments.verb;
    if (arguments.id.empty())
        return runtime.become(arguments.words);
    if (verb == "create" || verb == "run" || verb == "restore")
        return create(arguments, runtime);
    const std::vector<std::string> folders = folders_of(arguments);
    const auto admitted = std::ranges::find_if(
        folders, [](const std::string &folder) { return exists(folder + service::record_ending); });
    if (verb == "start" && !folders.empty() && admitted == folders.end())
        return fail("container {} was not put under its policy; create it again", arguments.id);
    if (verb == "exec" && admitted != folders.end())
        return execute(arguments, runtime, *admitted);
    if (verb != "delete" || folders.empty())
        return runtime.become(arguments.words);

    auto status = runtime.run(arguments.words);
    if (status.value_or(1) != 0)
        return status;
    (void)call_daemon(std::nullopt); // A daemon that is down looks when it starts.
    for (const std::string &folder : folders)
        service::remove_container_files(base_name(folder));
    return status;
}

} // namespace keywall::runc
