// SPDX-License-Identifier: Apache-2.0
#include "daemon/discover/survey.h"

#include <unistd.h>

#include "daemon/base/files.h"
#include "daemon/base/glob.h"
#include "daemon/base/proc.h"
#include "daemon/keys/tls_library.h"
#include "daemon/policy/profile_files.h"
#include "daemon/service/key_marks.h"
#include "daemon/service/monitor_file.h"
#include "daemon/systemd/unit.h"
#include "daemon/verify/memory.h"

namespace keywall::discover {
namespace {

// Servers load their keys first, and a database's buffers can take minutes to read.
constexpr uint64_t most_of_a_mapping = 64 << 20;

void find_libraries(Holder &holder, const std::set<std::string> &profiled)
{
    for (const std::string &file : holder.files) {
        const std::string name = base_name(file);
        for (const std::string &soname : profiled) {
            if (name == soname || name.starts_with(soname + "."))
                holder.libraries.insert(soname);
        }
    }
}

// False if its memory is closed to the caller.
bool find_keys(Holder &holder, const KnownKeys &known)
{
    const auto copies = verify::count_copies(holder.pid, known.secrets, most_of_a_mapping);
    for (size_t i = 0; copies && i < copies->size(); i++) {
        for (const std::string &path :
             (*copies)[i] != 0 ? known.paths[i] : std::vector<std::string>())
            holder.keys[path] = false;
    }
    // sshd keeps its keys encrypted while it waits, so no search finds them.
    if (base_name(holder.program) == "sshd") {
        for (const std::string &path :
             matching_files("/etc/ssh/ssh_host_*_key").value_or(std::vector<std::string>()))
            holder.keys[path] = false;
    }
    return copies || copies.error().code == ESRCH;
}

} // namespace

Survey survey(const KnownKeys &known, const std::function<bool(const std::string &)> &is_wanted)
{
    const std::set<std::string> profiled = policy::profiled_libraries();
    Survey result;
    for (const pid_t pid : proc::all()) {
        Holder holder{pid, systemd::unit_of(pid), proc::program_of(pid)};
        if (pid == ::getpid() || !is_wanted(holder.unit) || systemd::is_in_container(pid))
            continue;
        // A kernel thread has neither a program nor a command line.
        if (holder.program.empty()) {
            result.unreadable += proc::read(pid, "cmdline").empty() ? 0 : 1;
            continue;
        }
        const std::string maps = proc::read(pid, "maps");
        holder.files = proc::mapped_files(maps);
        find_libraries(holder, profiled);
        for (const std::string &path : service::loaded_keys(maps))
            holder.keys[path] = service::has_monitor(maps);
        if (!find_keys(holder, known)) {
            result.unreadable++;
            continue;
        }
        if (const auto fit = holder.keys.empty()
                                 ? Result<>()
                                 : keys::check_tls_library(holder.program, holder.files);
            !fit)
            holder.obstacle = fit.error().message;
        result.processes.push_back(std::move(holder));
    }
    return result;
}

} // namespace keywall::discover
