// SPDX-License-Identifier: Apache-2.0
#include "daemon/run/child.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <utility>

#include "daemon/base/fd.h"
#include "daemon/base/files.h"
#include "sdk/abi/grant.h"

namespace keywall::run {
namespace {

// Keeps our own descriptors off a standard stream that the caller has closed. In the child, it is
// closed again by the exec.
void occupy_closed_streams()
{
    for (Fd null(::open("/dev/null", O_RDWR | O_CLOEXEC)); null && null.get() <= STDERR_FILENO;) {
        null.release();
        null.reset(::open("/dev/null", O_RDWR | O_CLOEXEC));
    }
}

// Whoever is at the other end of a pipe must see it close when the child closes it. All of our own
// descriptors are close-on-exec, which tells them from the inherited.
void drop_inherited_descriptors()
{
    for (const auto &name : list_directory("/proc/self/fd").value_or(std::vector<std::string>())) {
        const int fd = std::stoi(name);
        if (fd > STDERR_FILENO && ::fcntl(fd, F_GETFD) == 0)
            ::close(fd);
    }
    const Fd null(::open("/dev/null", O_RDWR | O_CLOEXEC));
    ::dup2(null.get(), STDIN_FILENO);
    ::dup2(null.get(), STDOUT_FILENO);
}

// Takes a blocked signal's default action.
void suffer(int number)
{
    sigset_t one;
    sigemptyset(&one);
    sigaddset(&one, number);
    (void)std::signal(number, SIG_DFL);
    (void)std::raise(number);
    pthread_sigmask(SIG_UNBLOCK, &one, nullptr);
    pthread_sigmask(SIG_BLOCK, &one, nullptr);
}

} // namespace

// If SIGCHLD stayed ignored, the kernel would discard the child's status.
Child::Child() : original_sigchld_(std::signal(SIGCHLD, SIG_DFL))
{
    sigfillset(&signals_);
    pthread_sigmask(SIG_BLOCK, &signals_, &original_mask_);
    occupy_closed_streams();
}

Result<> Child::start(const std::function<int()> &body)
{
    const pid_t parent = ::getpid();
    pid_ = ::fork();
    if (pid_ < 0)
        return fail_errno("can't start the command");
    if (pid_ == 0) {
        // SIGKILL is the one fatal signal that we can't pass on ourselves.
        if (::prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || ::getppid() != parent)
            ::_exit(KW_EXIT_REFUSED);
        (void)std::signal(SIGCHLD, original_sigchld_);
        pthread_sigmask(SIG_SETMASK, &original_mask_, nullptr);
        ::_exit(body());
    }
    drop_inherited_descriptors();
    return {};
}

bool Child::reached_child(const signalfd_siginfo &signal) const
{
    // A terminal signals its whole foreground group, but tells only the leader of a hang-up.
    if (signal.ssi_code == SI_KERNEL) {
        if (signal.ssi_signo == SIGALRM) // From a timer that we inherited.
            return false;
        const bool is_hang_up = signal.ssi_signo == SIGHUP || signal.ssi_signo == SIGCONT;
        return !(is_hang_up && ::getsid(0) == ::getpid()) && ::getpgid(pid_) == ::getpgrp();
    }
    // The child signalled its group or its parent, or we wrote to a closed pipe.
    const auto sender = static_cast<pid_t>(signal.ssi_pid);
    return sender == pid_ || sender == ::getpid();
}

std::optional<int> Child::handle(const signalfd_siginfo &signal)
{
    const auto number = static_cast<int>(signal.ssi_signo);
    if (number != SIGCHLD && !reached_child(signal))
        ::kill(pid_, number);
    if (number == SIGTSTP || number == SIGTTIN || number == SIGTTOU)
        stop_signal_ = number;
    else if (number == SIGCONT)
        stop_signal_ = 0;

    int status = 0;
    while (::waitpid(pid_, &status, WNOHANG | WUNTRACED | WCONTINUED) == pid_) {
        if (WIFEXITED(status) || WIFSIGNALED(status))
            return status;
        child_stopped_ = WIFSTOPPED(status);
    }
    // Stopping only after the child lets it restore the terminal first, or refuse to stop.
    if (stop_signal_ != 0 && child_stopped_)
        suffer(std::exchange(stop_signal_, 0));
    return std::nullopt;
}

int end_like(int wait_status)
{
    if (!WIFSIGNALED(wait_status))
        return WEXITSTATUS(wait_status);
    ::prctl(PR_SET_DUMPABLE, 0); // Our core would only overwrite the child's.
    suffer(WTERMSIG(wait_status));
    return 128 + WTERMSIG(wait_status);
}

} // namespace keywall::run
