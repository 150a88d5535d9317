keywalld(8) "Keywall" "Keywall Manual"

; SPDX-License-Identifier: Apache-2.0

# NAME

keywalld - Keywall's system daemon

# SYNOPSIS

*keywalld* [*--policies* _DIR_] [*--state-dir* _DIR_] [*--containers-only*] [*--no-hooks* [*--runtime-dir* _DIR_]]

*keywalld* *--unload*

# DESCRIPTION

*keywalld* compiles the installed policies, publishes the result for the
programs that they match, and attaches the BPF hooks that keep such a program
from running unprotected. It gives a policy's *kernel* section to _keywall.ko_,
collects violations, and answers *keywall*(1) and the SDK.

It stays in the foreground, and is usually started as _keywalld.service_. It is
ready once the policies are in force. It refuses to start if the hooks can't be
shown to work, or if another daemon has the runtime directory. If the files
have errors, it starts with the last good policies, and says so.

No protected program waits for the daemon, and enforcement outlives it. A new
daemon attaches its hooks before it drops the old ones.

The hooks need x86-64 Linux 6.1 or later with BTF, and *bpf* in the kernel's
*lsm=* list. *keywall doctor* says what this host lacks.

# OPTIONS

*--policies* _DIR_
	Read the policies from here, and not from _/etc/keywall/policies.d_.

*--no-hooks*
	Load no BPF. Only programs started by *keywall run* are then protected.
	The list of processes then starts empty after each restart. Refused in
	_/run/keywall_ while hooks are pinned. Implied on arm64.

*--containers-only*
	Refuse policies for the host, whose files a daemon in a container can't
	see. It needs the host's process ids, _/sys_ and _/run/keywall_.

*--runtime-dir* _DIR_
	Keep sockets and grants here, and not in _/run/keywall_. Needs
	*--no-hooks*. Such a daemon refuses a *kernel* section.

*--state-dir* _DIR_
	Keep the last good policies here, and not in _/var/lib/keywall_. With
	*--runtime-dir*, there is no default.

*--unload*
	Remove the hooks, lift the kernel policy, clear the runtime directory, and
	exit. Running processes keep their domains, but lose the hooks' guards.

*--version*
	Show the version.

*-h*, *--help*
	Show the options.

# SIGNALS

*SIGHUP*
	Load the policies again, all or nothing, as *keywall reload* does.

*SIGTERM*, *SIGINT*
	Stop, and leave the policies in force.

# KERNEL COMMAND LINE

*keywall=off*
	Load nothing and publish nothing. Services start unprotected.

# FILES

_/etc/keywall/policies.d_
	The policies; see *keywall-policy*(5).

_/etc/keywall/profiles.d_
	Profiles that override the shipped ones; see *keywall-profile*(5).

_/etc/keywall/audit.d/NAME_
	Puts the policy _NAME_ in audit mode. *keywall enable --audit* makes it.

_/var/lib/keywall_
	The last good policies.

_/run/keywall/admin.sock_, _/run/keywall/sdk.sock_
	The gRPC API, *keywall.v1*. Rights go by the caller's user.

_/run/keywall/grants_
	The compiled policies. A reload removes those that nothing has needed for
	ten minutes.

_/run/keywall/in-force/NAME_
	Exists while the policy is in force. Its units don't start without it.

_/run/keywall/stub-secret_
	What the domains encrypt the stubs of TLS keys under. For root alone.

_/run/keywall/runtime.sock_, _/run/keywall/containers_
	For *keywall-runc*(1).

_/sys/fs/bpf/keywall_
	The hooks and their state.

# EXIT STATUS

0 after a signal to stop, 1 on failure, 2 on bad usage.

# SEE ALSO

*keywall*(1), *keywall-policy*(5), *systemd.service*(5), *pkeys*(7)
