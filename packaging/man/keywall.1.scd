keywall(1) "Keywall" "Keywall Manual"

; SPDX-License-Identifier: Apache-2.0

# NAME

keywall - isolate libraries and keys inside processes

# SYNOPSIS

*keywall* _VERB_ [_OPTION_...] [_OPERAND_...]

*keywall* *--help* | *--version*

# DESCRIPTION

Keywall runs an unmodified program with its TLS keys or some of its libraries
in a separate memory _domain_, enforced by the CPU's protection keys, or by
*mprotect*(2) where there are none. A _policy_ says which program gets which
domains; see *keywall-policy*(5). *keywall* tries policies out, rolls them out,
and shows what *keywalld*(8) enforces.

A _NAME_ is that of a file in _/etc/keywall/policies.d_, without its ending.

# OPTIONS

*--json*
	Write JSON, on one line. Each verb that lists this option takes it.

*-h*, *--help*
	Show the verbs, or after a verb its options.

*--version*
	Show the version.

# VERBS

## keywall run [--policy FILE] -- CMD [ARG...]

Runs _CMD_ under the installed policy that matches it, also while the daemon is
down. _CMD_ keeps the caller's streams and gets its signals, and *run* ends as
_CMD_ did. Static, set-user-ID and Go programs are refused, and so are those
with file capabilities. For a script it judges the interpreter.

*--policy* _FILE_
	Use this policy, whatever its *match* says, and a private daemon. This
	needs no privilege and loads no hooks. The policy goes when _CMD_ ends, so
	give a service that forks into the background an installed one. A signal
	that is sent to the whole process group can reach _CMD_ twice. A program
	that an installed policy matches is refused, since the hooks would put it
	under that one.

## keywall check [--json] [FILE...]

Checks policies, or directories of them, against this host; by default the
installed ones. Reports every error as _file_:_line_:_column_: _message_. Needs
no daemon. Warns of a TLS key that is missing, unusable or shared, and of a
program whose TLS library *tls-keys* doesn't cover.

## keywall status [--json] [NAME]

Shows whether the hooks run, the policies, and the protected processes with
their levels. Also lists the processes that match a policy but run unprotected,
or under an older one. Below the level *full*, gives each cause with its open
guards and its remedy. For each TLS key, shows which processes have loaded it
into their domain, and which programs have read its file.

## keywall domains [--json] [PID]

Shows each protected process's domains: back end, level, key, size and
libraries.

## keywall events [--json] [--follow]

Shows the latest violations, and how many were lost.

*-f*, *--follow*
	Wait for new events. With *--json*, each batch is a line.

## keywall why [--json] [NAME]

Explains the latest violation, of that policy or of any: what was stopped, the
rule's file and line, and a remedy.

## keywall discover [--json] [--keys DIR] [--draft UNIT]

Lists the running processes that hold a private key, or have loaded a library
with a profile: whether each is protected, and the policy to use. Run it as root.
It searches the first 64 MiB of each mapping.

*--keys* _DIR_
	Look for keys here too, besides _/etc_, _/usr/local/etc_ and _/var/lib_.
	May be repeated.

*--draft* _UNIT_
	Print a policy for that unit, or say why none can protect it.

## keywall enable [--json] [--audit] [--dry-run] [--no-restart] NAME

Gives each of the policy's units a drop-in, computed from its effective
settings, and restarts it. If the service doesn't come up, or no TLS key reaches
its domain, the change is rolled back. If no such policy is installed, it
installs the ready one of that name. On arm64 this verb and the next are refused.

*--dry-run*
	Show the files, restarts and warnings, and change nothing.

*--no-restart*
	Put the policy in force, and leave the restart, and so the checks, to you.

*--audit*
	Report violations and let them through, as *mode: audit* would. The
	policy's file is not changed.

## keywall disable [--json] [--all] [NAME]

Takes the policy out of force, removes its drop-ins and restarts its services.
Its file stays, and no reload or boot loads it until it is enabled again. Works
while the daemon is down.

*--all*
	Every installed policy.

## keywall reload [--json]

Loads the installed policies again, all or nothing. A process gets the new ones
at its next exec.

## keywall doctor [--json]

Says what holds on this host, and how to get the rest. Exits 1 if something
that was asked for is not in force.

## keywall metrics

Writes the daemon's counters in the Prometheus text form. Only for root.

## keywall verify [--json] [--key-log FILE] NAME [PID...]

Counts the copies of the policy's TLS keys outside their domain, in the given
processes, or else in all that the policy matches, all that those have started
and all in their units. _NAME_ may also be a policy's file. Needs the right to
read the keys and the processes, and prints no secret.

It looks for 24 bytes of each private number, in both byte orders and as PEM
text; an RSA key counts as three secrets. It skips memory that the program has
made unreadable. It knows only the keys that are on disk now, so if a matching
process runs without Keywall, finding no copy is an error.

*--key-log* _FILE_
	Also look for the secrets in a client's *SSLKEYLOGFILE*.

## keywall learn [--json] [--libraries LIST | --confine LIBRARY [--header FILE]... [--include DIR]... [--define MACRO]...] [--output DIR] -- CMD [ARG...]

Runs _CMD_ once in audit mode, and drafts a policy on standard output. The
output of _CMD_ goes to standard error. Ctrl-C ends a server, and the draft
still comes. It exits 1 if _CMD_ fails or no library fits. The cost that it
expects on *pku* assumes 50 ns a call; that on *mprotect* is timed on this host.

*--libraries* _LIST_
	Try these sonames, separated by commas, and not the first 13 that the
	program links.

*--confine* _LIBRARY_
	Draft a policy that confines this library, and a profile from its headers
	and from runs in audit mode. Then run _CMD_ under them, and exit 1 unless it
	does what a plain run does. _CMD_ runs several times, and its output is not
	shown. The drafts are written to _DIR_, by default the current directory,
	and never replace a file.

*--header* _FILE_, *-I*, *--include* _DIR_, *-D*, *--define* _MACRO_
	With *--confine*: as for *keywall profile*.

*-o*, *--output* _DIR_
	Also write the policy and its profiles to this directory.

## keywall profile [--json] [--header FILE]... [--include DIR]... [--define MACRO]... LIBRARY [FILE...]

Drafts a *keywall-profile*(5) for _LIBRARY_, a soname or a path, from its C
headers, on standard output. Comments that start with *CHECK* mark what the
headers didn't settle. It needs the package libclang-dev.

*--header* _FILE_
	Read this header, and any further _FILE_, and not those that dpkg or
	pkg-config know of.

*-I*, *--include* _DIR_
	Look for included headers in this directory.

*-D*, *--define* _MACRO_
	Define this macro, as _NAME_ or _NAME_=_VALUE_.

## keywall scan [--json] FILE...

Lists the byte sequences in x86-64 ELF files that could change a thread's
rights: *wrpkru*, *xrstor* and *wrfsbase*. Finding some is not a failure. A
site is the *real* instruction, lies *inside* a longer one, is *spanning* two,
or is *data* or *unknown*.

## keywall rewrite [--json] IN --output OUT

Writes an equivalent ELF file without those sequences, or lists what it can't
remove and writes nothing. Strip a file before you rewrite it, not after. The
copy loses its set-user-ID and set-group-ID bits.

*-o*, *--output* _OUT_
	The file to write.

## keywall version

Shows the version.

# EXIT STATUS

0 on success, 1 on failure and 2 on bad usage, except:

*run*
	That of _CMD_; 125 if Keywall failed or refused; 126 if _CMD_ is not
	executable; 127 if it was not found.

*verify*
	0 if there are no copies, 1 if there are any or a key is exposed, 2 if it
	could not search.

# ENVIRONMENT

*KEYWALL_RUNTIME_DIR*
	Where to find the daemon, by default _/run/keywall_. *run* sets it, so
	that inside *run --policy* the other verbs reach the private daemon.

*NO_COLOR*
	If this is not empty, or *TERM* is *dumb*, a terminal gets no colour. A pipe
	or a file never does. *enable*, *learn* and *verify* show their progress on
	standard error if that is a terminal.

*LD_LIBRARY_PATH*
	Where *run --policy* looks first for a policy's libraries.

# FILES

_/etc/keywall/policies.d_
	The installed policies.

_/usr/share/keywall/policies_
	Ready policies.

_/usr/share/keywall/prometheus/alerts.yaml_
	Alert rules for the metrics.

# EXAMPLES

Draft a policy, and try it:

```
keywall learn -- xz -k FILE > xz.yaml
keywall run --policy xz.yaml -- xz -kf FILE
```

Keep nginx from its own private keys:

```
keywall discover
keywall enable nginx
keywall verify nginx
```

# SEE ALSO

*keywall*(3), *keywall-policy*(5), *keywall-profile*(5), *keywalld*(8),
*pkeys*(7)
