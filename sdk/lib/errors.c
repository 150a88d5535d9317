/* SPDX-License-Identifier: Apache-2.0 */
#include "sdk/include/keywall.h"

const char *kw_strerror(int error)
{
    switch ((enum kw_error)error) {
    case KW_OK:
        return "success";
    case KW_ERROR_NO_POLICY:
        return "no Keywall policy applies to this process; start it with \"keywall run\"";
    case KW_ERROR_UNKNOWN_DOMAIN:
        return "the policy has no sdk domain of that name";
    case KW_ERROR_QUOTA:
        return "as many processes hold the domain as its max-processes allows";
    case KW_ERROR_NO_KEY:
        return "no protection key was left for the domain; use fewer domains, or reserve fewer "
               "keys";
    case KW_ERROR_NO_DAEMON:
        return "can't reach keywalld; is it running?";
    case KW_ERROR_TIMEOUT:
        return "keywalld didn't answer in time";
    case KW_ERROR_PROTOCOL:
        return "keywalld's answer is malformed, or doesn't match this process's grant";
    case KW_ERROR_NOT_HELD:
        return "the domain has not been requested";
    case KW_ERROR_BUSY:
        return "a call into the domain is under way";
    case KW_ERROR_BUFFER:
        return "the buffer is null, or lies in the wrong memory";
    case KW_ERROR_HANDLE:
        return "the handle is closed, unknown or of another type";
    case KW_ERROR_NO_MEMORY:
        return "out of memory";
    }
    return "unknown error";
}
