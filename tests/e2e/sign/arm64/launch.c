/* SPDX-License-Identifier: Apache-2.0 */
/*
 * launch MODE PROGRAM...: the least of "keywall run", for tests that don't build the command.
 * MODE is "plain", or holds any of "sign", "audit", "service" and "inherit". After the program's
 * output come its reports and its running time, each as "@" and a line of JSON.
 */
#include "sdk/abi/report.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define GRANT "/tmp/grant"
#define SOCKET "/tmp/reports"

static void ask_for(const char *mode)
{
    struct {
        struct kw_grant grant;
        char socket[sizeof(SOCKET)];
    } file = {.grant = {.magic = KW_GRANT_MAGIC,
                        .version = KW_GRANT_VERSION,
                        .size = sizeof(file),
                        .id = 1,
                        .policy = "test",
                        .flags = KW_GRANT_SIGN_RETURNS,
                        .report_socket = {sizeof(struct kw_grant), 1}},
              .socket = SOCKET};
    file.grant.flags |= strstr(mode, "audit") ? KW_GRANT_AUDIT : 0;
    file.grant.flags |= strstr(mode, "service") ? KW_GRANT_SERVICE_CORE : 0;
    file.grant.flags |= strstr(mode, "inherit") ? KW_GRANT_CHILDREN_INHERIT : 0;
    FILE *out = fopen(GRANT, "w");
    if (!out || fwrite(&file, sizeof(file), 1, out) != 1 || fclose(out))
        err(1, GRANT);
    char pid[16];
    snprintf(pid, sizeof(pid), "%d", getpid());
    setenv("LD_AUDIT", "/usr/lib/keywall/keywall-monitor.so", 1);
    setenv(KW_ENV_GRANT, GRANT, 1);
    setenv(KW_ENV_PID, pid, 1);
}

static void print_reports(int reports)
{
    static const char *const backends[] = {[KW_BACKEND_PAUTH] = "pauth",
                                           [KW_BACKEND_TRAP] = "trap",
                                           [KW_BACKEND_SERVICE_CORE] = "service-core"};
    union {
        struct kw_report_header header;
        struct kw_enrolment enrolment;
        struct kw_event event;
    } report;
    while (recv(reports, &report, sizeof(report), MSG_DONTWAIT) > 0) {
        if (report.header.type == KW_REPORT_ENROLMENT)
            printf("@{\"backend\": \"%s\", \"covered\": %d}\n", backends[report.enrolment.backend],
                   report.enrolment.covered_functions);
        else if (report.event.cause == KW_CAUSE_RETURN_ADDRESS)
            printf("@{\"outcome\": \"%s\", \"code\": \"%s\", \"offset\": %llu}\n",
                   report.event.outcome == KW_OUTCOME_AUDIT ? "audit" : "fault", report.event.code,
                   report.event.code_offset);
    }
}

static long long now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000LL + time.tv_nsec;
}

int main(int count, char **words)
{
    struct sockaddr_un address = {AF_UNIX, SOCKET};
    int reports = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    unlink(SOCKET);
    if (count < 3 || bind(reports, (struct sockaddr *)&address, sizeof(address)))
        err(1, SOCKET);
    long long start = now();
    if (fork() == 0) {
        if (strcmp(words[1], "plain") != 0)
            ask_for(words[1]);
        execvp(words[2], words + 2);
        err(1, "%s", words[2]);
    }
    int status = 0;
    wait(&status);
    printf("@{\"nanoseconds\": %lld}\n", now() - start);
    print_reports(reports);
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}
