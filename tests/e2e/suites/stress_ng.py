# SPDX-License-Identifier: Apache-2.0
"""The stressors that are run, each with one worker and bounds on its work, time and memory.

None uses the network, changes a setting of the system, exhausts a resource or signals a process
that isn't its own.
"""

SECONDS = 30
MEMORY = "4M"
BRIEFLY = "--timeout 2"  # For those that can miss their count, and run until the time is up.

# For each stressor, how many operations, and then its own options.
GROUPS = {
    "signal": {
        "alarm": "50",
        "bad-altstack": "40",
        "context": "20",
        "fp-error": "100",
        "itimer": "20",
        "longjmp": "20",
        "priv-instr": "100",
        "sigabrt": "20",
        "sigchld": "20",
        "sigfd": "200",
        "sigfpe": "200",
        "sigio": f"200 {BRIEFLY}",
        "signal": "200",
        "signest": "200",
        "sigpending": "200",
        "sigpipe": f"20 {BRIEFLY}",
        "sigq": "200",
        "sigrt": "200",
        "sigsegv": "200",
        "sigsuspend": "200",
        "sigtrap": "200",
        "timer": "200 --timer-freq 1000",
        "usersyscall": "200",
    },
    "thread": {
        "exit-group": "10",
        "futex": "200",
        "membarrier": "20",
        "mutex": "200",
        "nanosleep": "20",
        "pthread": "64 --pthread-max 8",
        "sem": f"200 {BRIEFLY}",
        "sleep": "20 --sleep-max 8",
    },
    "process": {
        "clone": "24 --clone-max 4",
        "env": "10",
        "exec": "4 --exec-max 2",
        "fork": "20 --fork-max 2",
        "kcmp": "20",
        "personality": "20",
        "pidfd": "20",
        "prctl": "3",
        "ptrace": "200",
        "rlimit": "20",
        "session": "10",
        "spawn": "2",
        "vfork": "20 --vfork-max 2",
        "wait": "50",
    },
    "memory": {
        "brk": "200",
        "fault": "50",
        "madvise": "1",
        "malloc": "2000 --malloc-bytes 64K --malloc-max 64",
        "memfd": f"2 --memfd-bytes {MEMORY} --memfd-fds 8",
        "mincore": "20",
        "mmap": f"2 --mmap-bytes {MEMORY}",
        "mmapaddr": "200",
        "mmapfixed": f"20 {BRIEFLY}",
        "mmapmany": "200",
        "mprotect": "200",
        "mremap": f"2 --mremap-bytes {MEMORY}",
        "msync": f"20 --msync-bytes {MEMORY}",
        "munmap": "20",
        "pagemove": "2 --pagemove-bytes 256K",
        "pkey": "200",
        "remap": "1",
        "shm": "2 --shm-bytes 1M --shm-objs 2",
        "stackmmap": "2",
        "vm": f"200 --vm-bytes {MEMORY}",
        "vm-rw": f"4 --vm-rw-bytes {MEMORY}",
        "vm-splice": "20",
    },
    "loader": {"dynlib": "4", "icache": "2", "vdso": "200"},
}


def commands(group: str) -> dict[str, list[str]]:
    common = [
        "stress-ng",
        "--verify",
        "--no-rand-seed",
        "--metrics-brief",
        "--timeout",
        str(SECONDS),
    ]
    return {
        name: [*common, f"--{name}", "1", f"--{name}-ops", *options.split()]
        for name, options in GROUPS[group].items()
    }
