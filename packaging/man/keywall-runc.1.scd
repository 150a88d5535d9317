keywall-runc(1) "Keywall" "Keywall Manual"

; SPDX-License-Identifier: Apache-2.0

# NAME

keywall-runc, keywall-crun - put a container under a Keywall policy

# SYNOPSIS

*podman run --runtime /usr/bin/keywall-runc --annotation keywall.policy=*_NAME_ ...

# DESCRIPTION

*keywall-runc* is an OCI runtime for a container engine to call. It takes the
arguments of *runc*(8), and passes them on to the one in *PATH*.
*keywall-crun* does the same for *crun*(1).

A container without an annotation is passed on as it is. One that names a policy
gets the monitor mounted under _/run/keywall_, its name in *LD_AUDIT*, and its
system calls in the seccomp profile. *keywalld*(8) then compiles the policy
against the container's files. If that fails, the container is deleted before
it has run, and the engine shows why.

The policy needs *containers: true* in its *match*. The engine must run as root,
and use *create* and *start*.

# ANNOTATIONS

*keywall.policy*
	The name of the policy.

*keywall.policy.*_CONTAINER_
	The same for one container of a pod. An empty value gives it none.

# EXIT STATUS

That of the real runtime, or 1 if the container can't be put under its policy.

# SEE ALSO

*keywall*(1), *keywall-policy*(5), *keywalld*(8)
