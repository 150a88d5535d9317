/* SPDX-License-Identifier: Apache-2.0 */
/* A library with far more static TLS than ld.so keeps spare. */
static __thread char room[300000] __attribute__((tls_model("initial-exec")));

char *roomy_last(void)
{
    return &room[sizeof(room) - 1];
}
