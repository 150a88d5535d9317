// SPDX-License-Identifier: Apache-2.0
#include "daemon/kernel/hooks_trial.h"

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <csignal>
#include <cstring>
#include <memory>
#include <span>

#include <bpf/bpf.h>

#include "daemon/base/fd.h"
#include "daemon/kernel/hooks_skeleton.h"
#include "sdk/abi/hook_calls.h"

namespace keywall {
namespace {

enum class Outcome : char { unfinished, passed, failed };

// A preemptible kernel may skip one of the programs that only observe a trial.
constexpr int attempts = 5;
constexpr useconds_t pause_between_attempts = 10'000;
constexpr unsigned seconds_allowed = 120;
// No key's access bit, but enough to count as having keys.
constexpr std::uint64_t harmless_rights = 2;

bool passes(const kw_hooks &hooks, TrialSteps steps)
{
    for (int attempt = 0; attempt < attempts; attempt++) {
        if (Trial trial(hooks); steps(trial))
            return true;
        ::usleep(pause_between_attempts);
    }
    return false;
}

[[noreturn]] void serve_as_child(const kw_hooks &hooks, std::span<const TrialSteps> trials,
                                 Outcome *outcomes)
{
    sigset_t none;
    sigemptyset(&none);
    ::sigprocmask(SIG_SETMASK, &none, nullptr);
    ::prctl(PR_SET_DUMPABLE, 0);
    ::alarm(seconds_allowed);
    for (const TrialSteps steps : trials)
        *outcomes++ = passes(hooks, steps) ? Outcome::passed : Outcome::failed;
    ::_exit(0);
}

} // namespace

bool give_canary(const kw_hooks &hooks)
{
    return ::prctl(KW_PRCTL, KW_CALL_CANARY, hooks.rodata->canary, 0, 0) == -1 &&
           errno == KW_ANSWER_DONE;
}

Trial::Trial(const kw_hooks &hooks) : hooks_(hooks)
{
    // An earlier daemon's hooks see this record too. In audit mode, with every cause reported,
    // they leave the process alone.
    pose_.now.grant_id = KW_TRIAL_GRANT;
    pose_.now.grant_flags = KW_RULE_ON_TRIAL | KW_GRANT_AUDIT;
    pose_.now.reported = ~0U;
    pose_.now.stage = KW_STAGE_ENROLLED;
    pose_.keyed.guards.rights = harmless_rights;
    give_canary(hooks);
}

volatile kw_trial &Trial::counts() const
{
    return hooks_.bss->kw_trial;
}

unsigned Trial::objections_to(const Call &call)
{
    const Fd process(static_cast<int>(::syscall(SYS_pidfd_open, ::getpid(), 0)));
    const int key = process.get();
    if (bpf_map_update_elem(bpf_map__fd(hooks_.maps.kw_tasks), &key, &pose_, BPF_ANY) != 0)
        ::_exit(errno);
    counts().objections = 0;
    call();
    return counts().objections;
}

bool Trial::lacks(const Call &call)
{
    counts().calls = 0;
    return call() == -1 && errno == ENOSYS && counts().calls != 0;
}

Result<std::vector<Result<>>> run_trials(const kw_hooks &hooks,
                                         const std::vector<TrialSteps> &trials)
{
    const size_t size = trials.size() * sizeof(Outcome);
    void *shared = ::mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED)
        return fail_errno("can't try the hooks");
    const std::shared_ptr<void> mapping(shared, [size](void *start) { ::munmap(start, size); });
    auto *outcomes = static_cast<Outcome *>(shared);

    (void)std::signal(SIGCHLD, SIG_DFL);
    std::vector<Result<>> results;
    while (results.size() < trials.size()) {
        size_t next = results.size();
        const pid_t child = ::fork();
        if (child == 0)
            serve_as_child(hooks, std::span(trials).subspan(next), outcomes + next);
        int status = 0;
        if (child < 0 || TEMP_FAILURE_RETRY(::waitpid(child, &status, 0)) != child)
            return fail_errno("can't start a process to try the hooks");
        if (WIFEXITED(status) && WEXITSTATUS(status) != 0)
            return fail("can't put a process on trial: {}", std::strerror(WEXITSTATUS(status)));

        for (; next < trials.size() && outcomes[next] != Outcome::unfinished; next++) {
            results.push_back(outcomes[next] == Outcome::passed
                                  ? Result<>()
                                  : fail("the hook did not answer a trial call as it should"));
        }
        if (next < trials.size())
            results.emplace_back(fail("its trial ended by signal {}", WTERMSIG(status)));
    }
    return results;
}

} // namespace keywall
