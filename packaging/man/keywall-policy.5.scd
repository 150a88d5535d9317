keywall-policy(5) "Keywall" "Keywall Manual"

; SPDX-License-Identifier: Apache-2.0

# NAME

keywall-policy - which programs Keywall protects, and with which domains

# SYNOPSIS

_/etc/keywall/policies.d/NAME.yaml_

# DESCRIPTION

A policy is one YAML or JSON document, and has its file's name. *keywall check*
reports every error in it, and *keywall reload* puts it in force for each
process at its next exec.

```
version: 1
match:
  units: [billing.service]
  programs: [/usr/bin/python3]
domains:
  db:
    protect: [libsqlite3.so.0]
    outside: read-only
```

Only *version* is required, but a policy without *domains*, *jit*, *kernel* or
*return-addresses* asks for nothing, and is an error. A lone value counts as a
list of one. Below, the first of several values is the default.

# TOP LEVEL

*version:* 1
	The version of this language.

*match:*
	Holds *programs*, *units* or both. A process must fit each list that is
	given. Two policies that could match one process are an error.

	*programs:* _absolute paths_
		Symlinks are resolved, and *keywalld* follows them when they change.
		A script, or a static, set-user-ID or Go program, is refused.
		A \* matches within one name.

	*units:* _services or scopes_
		Alone, it means the program of each unit's *ExecStart*. With
		*programs*, a template stands for all its instances. Reload after a
		unit's alias or its *ExecStart* changes.

	*containers:* false | true
		The policy applies only in containers that name it, and its paths are
		theirs; see *keywall-runc*(1). It then needs *programs*, and can't
		have *units*, *kernel*, *sdk* or *private-files*.

*mode:* enforce | audit
	*audit* reports each violation once for each place in the code, and lets
	it through.

*backend:* auto | pku | mprotect
	*auto* takes *pku* where the CPU has protection keys. *mprotect* has one
	view for all threads, and so refuses a second thread. If a seccomp filter
	denies *pkey_alloc*, *auto* says so and takes *mprotect*.

*min-level:* basic | full
	*basic* holds against memory bugs, and *full* against code that someone
	else controls. A program that can't reach the level doesn't start. It may
	start as root. Once it has no root uid, it is killed if it takes up a
	capability that caps the level.

*jit:* deny | inspect
	Executable memory that the program makes itself: refused, or inspected
	whenever it becomes executable.

*children:* release | helpers | inherit
	What other programs that it executes get: nothing, the *tls-keys* domain
	alone, or the whole policy. With *tls-keys*, the default is *helpers*.

*return-addresses:* unchanged | shadow | sign
	Protects them in a program that was built for it. *shadow* needs x86-64,
	protection keys and *keywall-gcc*(1). *sign* needs arm64 and
	*-mbranch-protection=pac-ret*.

*unsafe:* _some of_ writable-code, threads-share-view, service-core
	Allows writable code; threads on the *mprotect* back end; with *sign*,
	a service core, whose requests the process can read and change. Each
	caps the level at *basic*.

*domains:*
	Up to 13 domains, by name. *confine*, *return-addresses: shadow* and each
	of *reserved-pkeys* take one of those places.

*kernel:*
	See *KERNEL*.

*$schema:*
	For editors, and otherwise ignored.

# DOMAINS

A domain has exactly one of the first four keys. A library is a soname or an
absolute path, and is in one domain. libc, ld.so and the vdso can't be in any.
A soname is looked for in the program's *RUNPATH*, _/etc/ld.so.cache_ and the
default directories.

*protect:* _libraries_
	Their heap, data and stacks are closed to the rest of the process.

*confine:* _libraries_
	They get a libc of their own, can write and open only what their
	*keywall-profile*(5) lends them, and can't read another domain. Only the
	functions in that profile can be called. Needs protection keys.

*tls-keys:* _absolute paths, with \* and ?_
	Private keys that exist only in the domain, for a server that uses
	OpenSSL 3. The server is refused any other key. One such domain in a
	policy.

*sdk:* program | _a library's path, then up to three that it needs_
	Where the domain's entry points are; see *keywall*(3).

*outside:* no-access | read-only
	What the rest of the process may do with the domain's memory. Not with
	*confine*, and never *read-only* with *tls-keys*.

*pkey:* _1 to 15_
	By default keys are given out from 15 downwards. Not with *backend:
	mprotect*.

*max-size:* _64KiB to 1TiB_
	The limit of the domain's heap: a whole number and B, KiB, MiB, GiB or TiB.
	By default it is 16GiB, or 1GiB for *sdk* on *mprotect*.

*private-files:* _absolute paths_
	Files and directories that only this domain, and root outside any policy,
	may use. Needs the hooks of *keywalld*(8).

*allow-syscalls:* _some of_ files, network, process
	The classes of system call that the domain keeps: by default all, but none
	with *confine*. Needs the hooks, except with *confine*. *private-files*
	needs *files*.

*callable:* true | false
	With *confine*: *false* bars even the functions that a profile lists.

*reads:* program | lent
	With *confine*: *lent* lets the library read only its own memory and what a
	call lends it. The level *full* needs this, and it needs a profile with a
	*lent* section.

*on-violation:* kill | fail
	With *reads: lent* and one library: under *fail*, the call returns the
	profile's error value, the library's memory is wiped, and new work gets a
	fresh instance.

*session-keys:* false | true
	With *tls-keys*: session secrets and ticket keys stay in the domain too.

*passphrase-file:* _an absolute path, or the name of a systemd credential_
	With *tls-keys*: each of its lines is tried on an encrypted key.

*shared-file:* _an absolute path_
	With an *sdk* library: memory that the domain shares across processes.

*max-processes:* _1 to 100000_
	With *sdk*: how many processes may hold the domain at once.

# KERNEL

One installed policy may have this section. It needs _keywall.ko_, and obeys
the policy's *mode*. It may name 64 symbols and modules in all.

```
version: 1
kernel:
  reserved-pkeys: 1-7
  regions:
    helpers:
      symbols: [modprobe_path]
      outside: read-only
```

*reserved-pkeys:* _keys, or ranges such as 1-7_
	Processes can't get these keys. Regions take theirs from among them.

*execute-only:* _module names, or_ vmlinux
	Their text can be run but not read. It takes key 15.

*regions:*
	Up to 15 regions, by name, each with at least one of the first three keys:

	*module:* _a module's name_
		It may allocate in the region.

	*symbols:* modprobe_path, core_pattern, poweroff_cmd, _MODULE:VARIABLE_
		Objects that exist already. The first three need *read-only*.

	*module-data:* _module names_
		All of their writable variables.

	*max-size:* _4KiB to 16MiB_
		With *module*: what it may allocate, by default 64KiB.

	*outside:* no-access | read-only
		What the rest of the kernel may do.

	*pkey:* _1 to 15_
		By default a free one.

# FILES

Policies end in _.yaml_, _.yml_ or _.json_. Hidden files and the leftovers of
editors and dpkg are skipped. A policy, and each directory and link on the way
to it, must belong to root, and be writable by nobody else.

UTF-8, UTF-16, byte order marks, CRLF, document markers, anchors and merge keys
all mean the same as plain YAML. Duplicate keys, empty values, tags, a second
document, tabs in indentation and invisible characters are errors. So are
*yes*, *on*, *010* and *64MB*, since readers differ on what they mean.

_/usr/share/keywall/policy.schema.json_ is a JSON Schema of the language, for
editors. Name it in *$schema*, or for the YAML language server in a first line:

```
# yaml-language-server: $schema=/usr/share/keywall/policy.schema.json
```

The schema takes every policy that *keywall check* takes, but doesn't see the
host, or one value against another. *keywall check* in turn doesn't judge the
CPU or the kernel: *keywall reload* and *keywall run* do.

# LIMITS

A file has at most 1 MiB, 32 levels, and 100,000 nodes and 4 MiB of text with
its aliases expanded. A list has at most 256 entries, and a name 63 letters, digits and
"\_.@+-". There are at most 10,000 policies.

# SEE ALSO

*keywall*(1), *keywall*(3), *keywall-profile*(5), *keywalld*(8)
