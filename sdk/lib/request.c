/* SPDX-License-Identifier: Apache-2.0 */
/* keywall.h: requests and releases, which go first to the daemon and then to the monitor. */
#include "keywall/v1/sdk.pb-c.h"
#include "sdk/abi/link.h"
#include "sdk/include/keywall.h"
#include "sdk/lib/grpc.h"

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#define DEFAULT_TIMEOUT_MS 10000
#define RELEASE_TIMEOUT_MS 1000

/* Beside the grant's report socket. The environment may have been scrubbed by now. */
static void find_socket(const struct kw_grant *grant, char *path, size_t size)
{
    const char *known =
        grant->report_socket.count ? (const char *)grant + grant->report_socket.offset : "";
    if (!strchr(known, '/'))
        known = KW_GRANT_DIRECTORY;
    (void)snprintf(path, size, "%.*s/sdk.sock", (int)(strrchr(known, '/') - known), known);
}

static int error_for(int status)
{
    switch (status) {
    case KW_GRPC_PERMISSION_DENIED:
        return KW_ERROR_NO_POLICY;
    case KW_GRPC_NOT_FOUND:
        return KW_ERROR_UNKNOWN_DOMAIN;
    case KW_GRPC_RESOURCE_EXHAUSTED:
        return KW_ERROR_QUOTA;
    case KW_GRPC_FAILED_PRECONDITION:
        return KW_ERROR_NO_KEY;
    default:
        return status > 0 ? KW_ERROR_PROTOCOL : status;
    }
}

static int ask(const struct kw_grant *grant, const char *method, const char *domain,
               struct kw_grpc_message *reply, unsigned timeout_ms)
{
    Keywall__V1__DomainRequest fields = KEYWALL__V1__DOMAIN_REQUEST__INIT;
    struct kw_grpc_message request;
    char path[PATH_MAX];
    int saved_errno = errno;
    int cancellation;
    fields.name = (ProtobufCBinaryData){strlen(domain), (uint8_t *)domain};
    request.size = keywall__v1__domain_request__pack(&fields, request.bytes);
    find_socket(grant, path, sizeof(path));
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation);
    int status = kw_grpc_call(path, method, &request, reply, timeout_ms);
    pthread_setcancelstate(cancellation, NULL);
    errno = saved_errno;
    return error_for(status);
}

static int check_reply(const struct kw_grpc_message *reply, const struct kw_link_domain *found)
{
    Keywall__V1__DomainReply *fields =
        keywall__v1__domain_reply__unpack(NULL, reply->size, reply->bytes);
    int agrees =
        fields && found->rule && fields->grant == found->grant->id && fields->pkey == found->pkey;
    keywall__v1__domain_reply__free_unpacked(fields, NULL);
    return agrees ? KW_OK : KW_ERROR_PROTOCOL;
}

static int find(const char *domain, struct kw_link_domain *found)
{
    int error = kw_link_find(domain ? domain : "", found);
    if (error == KW_ERROR_NO_POLICY)
        return error;
    if (!domain || strlen(domain) >= KW_NAME_SIZE ||
        (found->rule && found->rule->kind != KW_KIND_SDK))
        return KW_ERROR_UNKNOWN_DOMAIN;
    return KW_OK; /* Any other refusal is the daemon's to make. */
}

int kw_domain_request(const char *domain, unsigned timeout_ms)
{
    struct kw_link_domain found;
    struct kw_grpc_message reply;
    int error = find(domain, &found);
    if (!error)
        error = ask(found.grant, "/keywall.v1.Sdk/RequestDomain", domain, &reply,
                    timeout_ms ? timeout_ms : DEFAULT_TIMEOUT_MS);
    if (!error)
        error = check_reply(&reply, &found);
    return error ? error : kw_link_hold(domain);
}

int kw_domain_release(const char *domain)
{
    struct kw_link_domain found;
    struct kw_grpc_message reply;
    int error = find(domain, &found);
    int remaining = error ? error : kw_link_release(domain);
    /* The domain is wiped whatever the daemon says. If it hears nothing, exit frees the quota. */
    if (remaining == 0)
        ask(found.grant, "/keywall.v1.Sdk/ReleaseDomain", domain, &reply, RELEASE_TIMEOUT_MS);
    return remaining < 0 ? remaining : KW_OK;
}
