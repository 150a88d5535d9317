/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/lib/grpc.h"

#include "sdk/include/keywall.h"

#include <arpa/inet.h>
#include <errno.h>
#include <limits.h>
#include <nghttp2/nghttp2.h>
#include <poll.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <time.h>
#include <unistd.h>

/* A byte that says whether the message is compressed, then its length. */
#define PREFIX_SIZE 5
#define NO_STATUS INT_MAX

struct call {
    int socket;
    int64_t deadline; /* In microseconds. */
    const struct kw_grpc_message *request;
    uint8_t received[PREFIX_SIZE + KW_GRPC_MAX_MESSAGE];
    size_t received_size;
    int status;
    bool closed;
};

static int64_t now(void)
{
    struct timespec time = {0};
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000 + time.tv_nsec / 1000;
}

/* A Unix socket with a full backlog can't be polled, but connect honours this timeout. */
static int connect_to(const struct call *call, const char *path)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (strlen(path) >= sizeof(address.sun_path))
        return KW_ERROR_NO_DAEMON;
    memcpy(address.sun_path, path, strlen(path) + 1);
    for (int64_t left; (left = call->deadline - now()) > 0;) {
        struct timeval timeout = {left / 1000000, left % 1000000};
        if (setsockopt(call->socket, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof(timeout)) == 0 &&
            connect(call->socket, (const struct sockaddr *)&address, sizeof(address)) == 0)
            return KW_OK;
        if (errno != EINTR && errno != EAGAIN)
            return KW_ERROR_NO_DAEMON;
    }
    return KW_ERROR_TIMEOUT;
}

static int wait_for(const struct call *call, short events)
{
    for (int64_t left; (left = call->deadline - now()) > 0;) {
        struct pollfd socket = {call->socket, events, 0};
        struct timespec timeout = {left / 1000000, left % 1000000 * 1000};
        int ready = ppoll(&socket, 1, &timeout, NULL);
        if (ready > 0)
            return KW_OK;
        if (ready < 0 && errno != EINTR)
            return KW_ERROR_NO_MEMORY;
    }
    return KW_ERROR_TIMEOUT;
}

static int send_all(const struct call *call, const uint8_t *bytes, size_t size)
{
    int error = KW_OK;
    while (size && !error) {
        ssize_t sent = send(call->socket, bytes, size, MSG_DONTWAIT | MSG_NOSIGNAL);
        if (sent < 0) {
            error = errno == EAGAIN ? wait_for(call, POLLOUT) : KW_ERROR_NO_DAEMON;
            continue;
        }
        bytes += sent;
        size -= (size_t)sent;
    }
    return error;
}

/* nghttp2 hands out one frame at a time, and each send would wake the daemon. */
static int flush(const struct call *call, nghttp2_session *session)
{
    uint8_t batch[4096];
    size_t used = 0;
    const uint8_t *frame;
    for (ssize_t size; (size = nghttp2_session_mem_send(session, &frame)) != 0;) {
        if (size < 0 || (size_t)size > sizeof(batch) - used)
            return KW_ERROR_PROTOCOL;
        memcpy(batch + used, frame, (size_t)size);
        used += (size_t)size;
    }
    return send_all(call, batch, used);
}

static int receive(const struct call *call, nghttp2_session *session)
{
    uint8_t bytes[1024];
    int error = wait_for(call, POLLIN);
    if (error)
        return error;
    ssize_t size = recv(call->socket, bytes, sizeof(bytes), MSG_DONTWAIT);
    if (size <= 0)
        return size < 0 && errno == EAGAIN ? KW_OK : KW_ERROR_NO_DAEMON;
    return nghttp2_session_mem_recv(session, bytes, (size_t)size) < 0 ? KW_ERROR_PROTOCOL : KW_OK;
}

/* The first window is far larger than any request, so this is called once. */
static ssize_t on_body_wanted(nghttp2_session *session, int32_t stream, uint8_t *out, size_t room,
                              uint32_t *flags, nghttp2_data_source *source, void *context)
{
    const struct kw_grpc_message *request = ((const struct call *)context)->request;
    uint32_t length = htonl((uint32_t)request->size);
    if (room < PREFIX_SIZE + request->size)
        return NGHTTP2_ERR_CALLBACK_FAILURE;
    out[0] = 0;
    memcpy(out + 1, &length, sizeof(length));
    memcpy(out + PREFIX_SIZE, request->bytes, request->size);
    *flags |= NGHTTP2_DATA_FLAG_EOF;
    return (ssize_t)(PREFIX_SIZE + request->size);
}

static int on_header(nghttp2_session *session, const nghttp2_frame *frame, const uint8_t *name,
                     size_t name_size, const uint8_t *value, size_t value_size, uint8_t flags,
                     void *context)
{
    struct call *call = context;
    /* nghttp2 terminates both. */
    if (strcmp((const char *)name, "grpc-status") != 0)
        return 0;
    if (value_size < 1 || value_size > 2 || strspn((const char *)value, "0123456789") != value_size)
        return NGHTTP2_ERR_CALLBACK_FAILURE;
    call->status = (int)strtol((const char *)value, NULL, 10);
    return 0;
}

static int on_data(nghttp2_session *session, uint8_t flags, int32_t stream, const uint8_t *bytes,
                   size_t size, void *context)
{
    struct call *call = context;
    if (size > sizeof(call->received) - call->received_size)
        return NGHTTP2_ERR_CALLBACK_FAILURE;
    memcpy(call->received + call->received_size, bytes, size);
    call->received_size += size;
    return 0;
}

static int on_close(nghttp2_session *session, int32_t stream, uint32_t error, void *context)
{
    ((struct call *)context)->closed = true;
    return 0;
}

static nghttp2_session *open_session(struct call *call)
{
    nghttp2_session_callbacks *callbacks;
    nghttp2_session *session = NULL;
    if (nghttp2_session_callbacks_new(&callbacks) != 0)
        return NULL;
    nghttp2_session_callbacks_set_on_header_callback(callbacks, on_header);
    nghttp2_session_callbacks_set_on_data_chunk_recv_callback(callbacks, on_data);
    nghttp2_session_callbacks_set_on_stream_close_callback(callbacks, on_close);
    if (nghttp2_session_client_new(&session, callbacks, call) != 0)
        session = NULL;
    nghttp2_session_callbacks_del(callbacks);
    return session;
}

static nghttp2_nv header(const char *name, const char *value)
{
    return (nghttp2_nv){(uint8_t *)name, (uint8_t *)value, strlen(name), strlen(value), 0};
}

static int converse(struct call *call, nghttp2_session *session, const char *method)
{
    const nghttp2_nv headers[] = {
        header(":method", "POST"), header(":scheme", "http"),
        header(":path", method),   header(":authority", "localhost"),
        header("te", "trailers"),  header("content-type", "application/grpc"),
    };
    const nghttp2_data_provider body = {.read_callback = on_body_wanted};
    if (nghttp2_submit_settings(session, NGHTTP2_FLAG_NONE, NULL, 0) != 0 ||
        nghttp2_submit_request(session, NULL, headers, sizeof(headers) / sizeof(*headers), &body,
                               NULL) < 0)
        return KW_ERROR_NO_MEMORY;
    int error = KW_OK;
    while (!error && !call->closed) {
        error = flush(call, session);
        if (!error)
            error = nghttp2_session_want_read(session) ? receive(call, session) : KW_ERROR_PROTOCOL;
    }
    return error;
}

static int read_reply(const struct call *call, struct kw_grpc_message *reply)
{
    uint32_t length;
    if (call->status != KW_GRPC_OK)
        return call->status == NO_STATUS ? KW_ERROR_PROTOCOL : call->status;
    memcpy(&length, call->received + 1, sizeof(length));
    if (call->received[0] || call->received_size != PREFIX_SIZE + (size_t)ntohl(length))
        return KW_ERROR_PROTOCOL;
    reply->size = ntohl(length);
    memcpy(reply->bytes, call->received + PREFIX_SIZE, reply->size);
    return KW_GRPC_OK;
}

int kw_grpc_call(const char *socket_path, const char *method, const struct kw_grpc_message *request,
                 struct kw_grpc_message *reply, unsigned timeout_ms)
{
    struct call call = {
        .socket = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0),
        .deadline = now() + (int64_t)timeout_ms * 1000,
        .request = request,
        .status = NO_STATUS,
    };
    if (call.socket < 0)
        return KW_ERROR_NO_DAEMON;
    int error = connect_to(&call, socket_path);
    if (!error) {
        nghttp2_session *session = open_session(&call);
        error = session ? converse(&call, session, method) : KW_ERROR_NO_MEMORY;
        nghttp2_session_del(session);
    }
    close(call.socket);
    return error ? error : read_reply(&call, reply);
}
