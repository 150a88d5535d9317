/* SPDX-License-Identifier: Apache-2.0 */
/*
 * keep-attempts PLACE:ACTION[:PATH]... makes each system call in its place, and prints "ok" or the
 * errno's name. PLACE is "out", or domain "a" or "b". Descriptors are the last one opened.
 */
#include <errno.h>
#include <fcntl.h>
#include <keywall.h>
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <unistd.h>

#define ACL "system.posix_acl_access"

/* As mode 666. */
static const struct {
    struct posix_acl_xattr_header header;
    struct posix_acl_xattr_entry entries[3];
} plain_acl = {{POSIX_ACL_XATTR_VERSION},
               {{ACL_USER_OBJ, 6, 0}, {ACL_GROUP_OBJ, 6, 0}, {ACL_OTHER, 6, 0}}};

static int descriptor = -1;

static long keep(int opened)
{
    if (opened >= 0)
        descriptor = opened;
    return opened;
}

static long fork_and_wait(void)
{
    pid_t child = fork();
    if (child == 0)
        _exit(0);
    return child < 0 ? -1 : waitpid(child, NULL, 0);
}

/* Gives the last descriptor to another program, which no policy matches. */
static long read_in_child(void)
{
    int status = 0;
    if (fork() == 0) {
        dup2(descriptor, STDIN_FILENO);
        dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
        dup2(STDERR_FILENO, STDOUT_FILENO);
        _exit(execl("/bin/cat", "cat", NULL));
    }
    wait(&status);
    errno = EACCES;
    return status ? -1 : 0;
}

static int attempt(const char *action, const char *path)
{
    char byte = 0;
    char other[4096];
    (void)snprintf(other, sizeof(other), "%s.other", path);
#define ACTION(name, call)                                                                         \
    if (strcmp(action, name) == 0)                                                                 \
    return (long)(call) == -1 ? errno : 0
    ACTION("open", keep(open(path, O_RDWR)));
    ACTION("create", keep(open(path, O_RDWR | O_CREAT | O_EXCL, 0666)));
    ACTION("read", pread(descriptor, &byte, 1, 0));
    ACTION("write", pwrite(descriptor, "x", 1, 0));
    ACTION("map", mmap(NULL, 1, PROT_READ, MAP_SHARED, descriptor, 0));
    ACTION("truncate", ftruncate(descriptor, 1));
    ACTION("pass", read_in_child());
    ACTION("link", link(path, other));
    ACTION("rename", rename(path, other));
    ACTION("unlink", unlink(path));
    ACTION("mkdir", mkdir(path, 0777));
    ACTION("set-acl", setxattr(path, ACL, &plain_acl, sizeof(plain_acl), 0));
    ACTION("remove-acl", removexattr(path, ACL));
    ACTION("socket", keep(socket(AF_UNIX, SOCK_DGRAM, 0)));
    ACTION("receive", recv(descriptor, &byte, 0, MSG_DONTWAIT));
    ACTION("fork", fork_and_wait());
    ACTION("exec", execl("/bin/true", "true", NULL));
    ACTION("signal", kill(getppid(), 0));
    ACTION("drop", setuid(65534));
    return EINVAL;
}

KW_ENTRY("a", int, attempt_in_a, const char *action, const char *path)
{
    return attempt(action, path);
}

KW_ENTRY("b", int, attempt_in_b, const char *action, const char *path)
{
    return attempt(action, path);
}

/* The word "thread" hands the rest to a new thread, and the action "become" to another program. */
static void *attempt_all(void *list)
{
    for (char **word = list; *word; word++) {
        pthread_t thread;
        if (strcmp(*word, "thread") == 0) {
            puts("ok");
            if (pthread_create(&thread, NULL, attempt_all, word + 1) == 0)
                pthread_join(thread, NULL);
            break;
        }
        char *path = *word;
        const char *place = strsep(&path, ":");
        const char *action = strsep(&path, ":");
        if (strcmp(action, "become") == 0)
            exit(execv(path, word));
        int (*there)(const char *, const char *) = attempt;
        if (strcmp(place, "out") != 0) {
            int error = kw_domain_request(place, 120000);
            if (error)
                exit(puts(kw_strerror(error)));
            there = *place == 'a' ? KW_GATE("a", attempt_in_a) : KW_GATE("b", attempt_in_b);
        }
        int error = there(action, path ? path : "");
        puts(error ? strerrorname_np(error) : "ok");
        (void)fflush(stdout);
    }
    return NULL;
}

int main(int count, char **arguments)
{
    attempt_all(arguments + (count > 0));
    return 0;
}
