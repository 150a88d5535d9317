// SPDX-License-Identifier: Apache-2.0
#include "daemon/rollout/keys.h"

#include <sys/stat.h>

#include <algorithm>
#include <chrono>
#include <thread>

#include "daemon/api/client.h"
#include "daemon/api/words.h"
#include "daemon/base/proc.h"
#include "daemon/discover/survey.h"
#include "daemon/rollout/knock.h"
#include "daemon/systemd/unit.h"

namespace keywall::rollout {
namespace {

using namespace std::chrono_literals;

constexpr auto patience = 30s;

std::vector<pid_t> processes_in(const std::string &unit)
{
    std::vector<pid_t> pids = proc::all();
    std::erase_if(pids, [&](pid_t pid) { return systemd::unit_of(pid) != unit; });
    return pids;
}

Result<std::set<std::string>> keys_now(const std::string &policy, const std::vector<pid_t> &pids,
                                       const std::string &since)
{
    v1::StatusRequest request;
    request.set_name(policy);
    const auto status = api::call(request);
    if (!status)
        return fail(status.error());
    std::set<std::string> loaded;
    for (const v1::Key &key : status->keys()) {
        for (const v1::KeyReader &reader : key.read_by()) {
            if (reader.exposes() && reader.time() >= since)
                return fail("{}[{}] has read {} outside the domain; see: keywall why {}",
                            reader.program(), reader.pid(), key.path(), policy);
        }
        if (std::ranges::find_first_of(key.loaded_by(), pids) != key.loaded_by().end())
            loaded.insert(key.path());
    }
    return loaded;
}

bool will_be_denied(const std::string &unit, const std::string &key, const discover::Survey &survey)
{
    struct stat status {};
    return ::stat(key.c_str(), &status) == 0 && (status.st_mode & (S_IRGRP | S_IROTH)) != S_IRGRP &&
           std::ranges::none_of(survey.processes, [&](const discover::Holder &holder) {
               return holder.unit == unit &&
                      proc::read(holder.pid, "status").find("\nUid:\t0\t") != std::string::npos;
           });
}

} // namespace

Result<std::set<std::string>> await_keys(const std::string &policy, const std::string &unit,
                                         std::timespec since)
{
    const std::string start = api::time_text(since.tv_sec * 1'000'000'000 + since.tv_nsec);
    Knocker knocker;
    for (const auto end = std::chrono::steady_clock::now() + patience;;) {
        const std::vector<pid_t> pids = processes_in(unit);
        auto loaded = keys_now(policy, pids, start);
        if (!loaded || !loaded->empty() || pids.empty())
            return loaded;
        if (std::chrono::steady_clock::now() > end)
            return fail("none of its processes loaded a listed key within {} seconds; switch its "
                        "TLS on, and see \"keywall discover\" for its keys",
                        patience.count());
        knocker.knock(pids);
        std::this_thread::sleep_for(500ms);
    }
}

std::vector<std::string> other_holders(const policy::GrantDomain &domain,
                                       const std::set<std::string> &units)
{
    discover::KnownKeys known;
    known.secrets = verify::read_private_keys(domain).value_or(std::vector<verify::Secret>());
    for (const verify::Secret &secret : known.secrets)
        known.paths.push_back({secret.name});
    const auto is_other = [&](const std::string &unit) {
        return !known.secrets.empty() && unit.ends_with(".service") &&
               std::ranges::none_of(
                   units, [&](const std::string &own) { return systemd::unit_matches(own, unit); });
    };
    const discover::Survey survey = discover::survey(known, is_other);
    std::set<std::string> lines;
    for (const discover::Holder &holder : survey.processes) {
        for (const verify::Secret &secret : known.secrets) {
            const auto key = holder.keys.find(secret.name);
            if (key == holder.keys.end() || key->second)
                continue;
            lines.insert(fmt::format(
                "warning: {} holds the key {} too, unprotected{}", holder.unit, secret.name,
                will_be_denied(holder.unit, secret.name, survey)
                    ? "; unless it starts as root or has a policy, it can't read that file again"
                    : ""));
        }
    }
    return {lines.begin(), lines.end()};
}

} // namespace keywall::rollout
