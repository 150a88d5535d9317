// SPDX-License-Identifier: Apache-2.0
#include "daemon/api/key_replies.h"

#include <algorithm>

#include "daemon/api/words.h"
#include "daemon/base/glob.h"
#include "daemon/base/proc.h"
#include "daemon/base/text.h"

namespace keywall::api {
namespace {

using Processes = std::vector<const service::Process *>;

// The reader may have passed the key on, so it stays exposed until all of the service is younger.
bool may_still_hold(const KeyRead &read, const Processes &processes)
{
    const auto is_older = [&](pid_t pid) {
        const int64_t start = proc::start_nanos_of(pid);
        return start != 0 && start <= read.boot_nanos;
    };
    return is_older(read.pid) || std::ranges::any_of(processes, [&](const auto *process) {
               return is_older(process->record.pid);
           });
}

void add_reader(v1::Key &key, const KeyRead &read, const Processes &processes)
{
    v1::KeyReader &reader = *key.add_read_by();
    reader.set_pid(read.pid);
    reader.set_uid(read.uid);
    reader.set_program(read.program);
    reader.set_time(time_text(read.unix_nanos));
    reader.set_in_service(read.policy == read.listed_by);
    reader.set_exposes(reader.in_service() && may_still_hold(read, processes));
    key.set_exposed(key.exposed() || reader.exposes());
}

std::map<std::string, v1::Key> keys_of(const policy::GrantDomain &domain, service::Viewer viewer,
                                       const Processes &processes)
{
    std::map<std::string, v1::Key> keys;
    for (const std::string &pattern : domain.tls_keys) {
        // Only root may learn the names in a closed directory.
        const auto paths = viewer.is_admin ? matching_files(pattern) : std::vector<std::string>();
        for (const std::string &path : paths.value_or(std::vector<std::string>()))
            keys[path];
    }
    for (const service::Process *process : processes) {
        for (const std::string &path : process->keys)
            keys[path].add_loaded_by(process->record.pid);
    }
    return keys;
}

} // namespace

void add_keys(v1::StatusReply &reply, service::State &state, service::Viewer viewer,
              const std::string &name, const std::vector<service::Process> &processes)
{
    std::map<std::string, Processes> by_policy;
    for (const service::Process &process : processes) {
        if (process.grant)
            by_policy[process.grant->policy].push_back(&process);
    }
    std::multimap<std::string, KeyRead> reads; // By the policy that lists the key.
    for (const KeyRead &read : state.source().key_reads()) {
        if (viewer.sees(read.uid))
            reads.emplace(read.listed_by, read);
    }
    const auto policies = state.policies();
    for (const service::InstalledPolicy &one : *policies) {
        const policy::GrantDomain *domain = policy::tls_domain_of(one.grant);
        if (domain == nullptr || (!name.empty() && name != printable(one.policy.name)))
            continue;
        const Processes &own = by_policy[one.policy.name];
        auto keys = keys_of(*domain, viewer, own);
        for (auto [read, end] = reads.equal_range(one.policy.name); read != end; ++read)
            add_reader(keys[read->second.key], read->second, own);
        for (auto &[path, key] : keys) {
            key.set_policy(printable(one.policy.name));
            key.set_path(path);
            *reply.add_keys() = std::move(key);
        }
    }
}

} // namespace keywall::api
