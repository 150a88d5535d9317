keywall(3) "Keywall" "Keywall Manual"

; SPDX-License-Identifier: Apache-2.0

# NAME

keywall - memory that only declared entry points can reach

# SYNOPSIS

```
#include <keywall.h>

KW_ENTRY(domain, result, name, parameters...) { ... }
KW_GATE(domain, name)

/* Outside a domain */
int kw_domain_request(const char *domain, unsigned timeout_ms);
int kw_domain_release(const char *domain);
kw_function kw_domain_entry(const char *domain, const char *name);
const void *kw_domain_state(const char *domain);
const char *kw_strerror(int error);

/* Inside a domain */
void *kw_alloc(size_t size);
void kw_free(void *block);
void *kw_state(size_t size);
int kw_check_buffer(const void *outside, size_t size);
int kw_copy_in(void *inside, const void *outside, size_t size);
int kw_copy_out(void *outside, const void *inside, size_t size);
kw_handle kw_handle_open(void *object, unsigned type,
                         void (*destroy)(void *object));
void *kw_handle_get(kw_handle handle, unsigned type);
void kw_handle_put(kw_handle handle);
int kw_handle_close(kw_handle handle, unsigned type);
uintptr_t kw_call_out(kw_function function, uintptr_t a,
                      uintptr_t b, uintptr_t c, uintptr_t d);
void *kw_shared_begin(size_t *size);
int kw_shared_save(const void *shared, size_t size);
void kw_shared_commit(void);
```

Compile and link with *pkg-config --cflags --libs keywall*. _keywall.hpp_ has
wrappers for C++17.

# DESCRIPTION

A policy names each domain, and says whether its entry points are in the
program (*sdk: program*) or in a library that the monitor maps (*sdk:* _PATH_);
see *keywall-policy*(5). Every function is thread-safe.

## Entry points

*KW_ENTRY* starts the definition of an entry point. _domain_ is a string
literal. The function takes up to six integers or pointers, and returns one or
nothing. It must not leave by *longjmp*(3), an exception or *pthread_exit*(3).

Its caller may be under someone else's control. Copy buffers in before checking
them, take handles and never pointers to the domain's objects, and call a given
function only by *kw_call_out*().

## Outside a domain

*kw_domain_request*()
	Asks the daemon for the domain, and switches its entry points on. Waits at
	most _timeout_ms_, or 10 seconds if that is 0. Requests nest, and a forked
	child holds what its parent held.

*kw_domain_release*()
	The last release wipes the domain. Until the next request, a call to one of
	its entry points ends the process.

*kw_domain_entry*(), *KW_GATE*()
	The gate to an entry point, or NULL. The macro gives it the type of the
	function's declaration. This is a search, so keep the result.

*kw_domain_state*()
	The block of *kw_state*(), under *outside: read-only*; otherwise NULL.

*kw_strerror*()
	One line of text, in static storage.

## Inside a domain

Called from anywhere else, these end the process.

*kw_alloc*(), *kw_free*()
	Zeroed memory, aligned to 16 bytes and wiped when freed. NULL when the heap
	is full.

*kw_state*()
	The domain's root: one block, zeroed at first, that every call returns.
	NULL if the heap is full, or if an earlier call made it smaller.

*kw_check_buffer*(), *kw_copy_in*(), *kw_copy_out*()
	Refuse an outside buffer that is NULL, or touches a domain or the monitor.

*kw_handle_open*(), *kw_handle_close*()
	A typed number that stands for an object; 0 if the heap is full. _destroy_
	may be NULL, and runs once the handle is closed and no longer in use.

*kw_handle_get*(), *kw_handle_put*()
	The object, which stays alive between the two calls; NULL for a bad handle.

*kw_call_out*()
	Calls a function with the rights outside, and shows it only the four
	arguments.

*kw_shared_begin*(), *kw_shared_save*(), *kw_shared_commit*()
	A transaction on the policy's *shared-file*; NULL if it has none. Save
	bytes, up to about 60 KiB, before changing them: if the process dies before
	the commit, the next transaction puts them back.

# RETURN VALUE

Functions that return *int* give *KW_OK*, which is 0, or one of these.

*KW_ERROR_NO_POLICY*
	No policy applies to this process.

*KW_ERROR_UNKNOWN_DOMAIN*
	Its policy has no *sdk* domain of that name.

*KW_ERROR_QUOTA*
	*max-processes* other processes hold the domain.

*KW_ERROR_NO_KEY*
	No protection key was left for the domain.

*KW_ERROR_NO_DAEMON*, *KW_ERROR_TIMEOUT*
	The daemon can't be reached, or didn't answer in time.

*KW_ERROR_PROTOCOL*
	Its answer made no sense, or went against the policy.

*KW_ERROR_NOT_HELD*, *KW_ERROR_BUSY*
	A release without a request, or while a call is under way.

*KW_ERROR_BUFFER*
	The buffer isn't where it has to be.

*KW_ERROR_HANDLE*
	The handle is closed, made up, or of another type.

*KW_ERROR_NO_MEMORY*
	The heap, or a transaction's log, is full.

# EXAMPLES

```
#include <keywall.h>
#include <stdio.h>

KW_ENTRY("counter", long, next, void)
{
    long *count = kw_state(sizeof(*count));
    return count ? ++*count : -1;
}

int main(void)
{
    int error = kw_domain_request("counter", 0);
    if (error) {
        fprintf(stderr, "%s\\n", kw_strerror(error));
        return 1;
    }
    printf("%ld\\n", KW_GATE("counter", next)());
    return kw_domain_release("counter");
}
```

Run it with *keywall run --policy*, under this policy:

```
version: 1
domains:
  counter:
    sdk: program
```

# SEE ALSO

*keywall*(1), *keywall-policy*(5), *pkeys*(7)
