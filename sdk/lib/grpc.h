/* SPDX-License-Identifier: Apache-2.0 */
/*
 * One unary gRPC call over a Unix socket. Each call has a connection of its own, and there is no
 * thread and no state, so a fork at any moment is harmless.
 */
#ifndef KEYWALL_LIB_GRPC_H
#define KEYWALL_LIB_GRPC_H

#include <stddef.h>
#include <stdint.h>

#define KW_GRPC_MAX_MESSAGE 256

enum kw_grpc_status {
    KW_GRPC_OK = 0,
    KW_GRPC_NOT_FOUND = 5,
    KW_GRPC_PERMISSION_DENIED = 7,
    KW_GRPC_RESOURCE_EXHAUSTED = 8,
    KW_GRPC_FAILED_PRECONDITION = 9,
};

struct kw_grpc_message {
    size_t size;
    uint8_t bytes[KW_GRPC_MAX_MESSAGE];
};

/* Returns the server's status, or a kw_error if it gave none. Only KW_GRPC_OK fills the reply. */
int kw_grpc_call(const char *socket_path, const char *method, const struct kw_grpc_message *request,
                 struct kw_grpc_message *reply, unsigned timeout_ms);

#endif
