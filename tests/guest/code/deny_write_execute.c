/* SPDX-License-Identifier: Apache-2.0 */
/* Runs a command under systemd's rules for MemoryDenyWriteExecute: a filter, and the prctl too. */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <unistd.h>

#define SET_MDWE 65 /* From Linux 6.3. */
#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define DENY(number, bits)                                                                         \
    LOAD(nr), BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 4), LOAD(args[2]),                    \
        BPF_STMT(BPF_ALU | BPF_AND | BPF_K, bits),                                                 \
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, bits, 0, 1),                                           \
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM)

int main(int count, char **arguments)
{
    struct sock_filter code[] = {
        DENY(SYS_mmap, PROT_WRITE | PROT_EXEC),       DENY(SYS_mprotect, PROT_EXEC),
        DENY(SYS_pkey_mprotect, PROT_EXEC),           DENY(SYS_shmat, SHM_EXEC),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {sizeof(code) / sizeof(*code), code};
    if (count < 2 || (prctl(SET_MDWE, 1, 0, 0, 0) != 0 && errno != EINVAL) ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) != 0)
        return 2;
    execvp(arguments[1], arguments + 1);
    return 127;
}
