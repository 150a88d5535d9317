keywall-profile(5) "Keywall" "Keywall Manual"

; SPDX-License-Identifier: Apache-2.0

# NAME

keywall-profile - which of a library's pointers cross the wall of its domain

# SYNOPSIS

_/etc/keywall/profiles.d/SONAME.yaml_

# DESCRIPTION

A profile describes a library's callbacks, allocators, buffers and returned
pointers, so that a program can go on using it under *protect* or *confine*;
see *keywall-policy*(5). It is read as a policy is, with the same limits.
*keywall check* checks it with each policy that names the library, which must
export every function in it that is not *optional*.

```
version: 1
entries: [store_count]
allocators: [store_new_options]
structs:
  stream:
    size: 48
    state: 40
    fields: {0: in size(8), 16: out size(24), 32: hook}
callbacks:
  visitor: {2: string, 3: in int(4)}
functions:
  store_walk: {2: callback visitor}
  store_name: {returns: string}
  store_pack: {1: out stream}
```

# KEYS

*version:* 1
	The version of this language. The only key that is required.

*entries:* _functions_
	Those that need no rules. A confined library can be called at these, and
	at those under the next three keys.

*allocators:* _functions_
	Under *protect*, what they allocate comes from the program's heap.

*optional:* _functions_
	Only some versions of the library export them. Each counts as an entry,
	or has its rules under *functions*.

*functions:*
	For each, rules by argument number, and for *returns*. Arguments count from
	1 to 14, and only integers and pointers count. With *callable: false*, a
	confined library can't be called there.

*callbacks:*
	Named sets of rules for a callback's arguments.

*structs:*
	For each, its *size* in bytes, at most 1024, and rules for its *fields* by
	byte offset. Its optional *state* is the offset of the pointer that is null
	unless the library has the struct in use, or *none* if it never keeps it;
	a confined library's copy is freed by that.

# RULES

A null pointer always stays null. A call has at most 16 buffers and hooks.

*callback* [_NAME_]
	At an argument or a field: a function of the program's, which runs outside
	the domain. One that no rule names runs inside, with the library's rights.

*hook*
	At an argument or a field: an allocator hook. For the call it is null, or
	the default that the library once put there, so that the library uses its
	domain's heap. Name it in every call that allocates or frees.

*in* _SIZE_
	The receiver only reads it.

*out* _SIZE_
	The receiver may write it. As a result, it is written back when the running
	callback returns, and a measure of 0 means the size that it last had.

*own* _SIZE_
	At a result: the program gets a copy to write, even under *read-only*. At an
	argument: the library gets such a copy's original, with the changes.

*scratch* _SIZE_
	At a result or a callback's argument: the library's memory that only the
	program uses. Nothing is copied. *out 0* is the same with no size to check.

*in* _STRUCT_
	Not at a field. If it holds callbacks or hooks, the library gets a copy
	that lasts.

*out* _STRUCT_ [*from* _N_]
	At an argument. A confined library gets a copy, at the same address in each
	call. With *from*, the call makes it a copy of argument _N_.

*string* [_N_]
	At a result, a callback's argument or a field: text that ends in a zero
	byte, of at least _N_ bytes.

*strings* _SIZE_
	In the same places: an array of _SIZE_ such pointers.

*fixed*
	At a field: eight bytes that a confined library may not change.

# SIZES

A _SIZE_ is a number, or a measure with an optional "\* _N_" and then an
optional "+ _N_".

*int(*_N_*)*, *size(*_N_*)*
	The unsigned 32-bit or 64-bit argument _N_. In a struct, the field at
	offset _N_; the pointer is then a cursor, which the library advances.

*size-at(*_N_*)*
	The 64-bit number that argument _N_ points to.

*prefix(*_N_*)*
	The 64-bit number just before the array, less _N_. Only in *strings*.

_FUNCTION_*()*
	The 32-bit result of that function on the same arguments. Only in
	*returns: in*, or in an *own* argument, which bars the function under
	*confine*.

# FILES

The first of these that has _SONAME.yaml_, _.yml_ or _.json_ wins. The first
two, and their files, are refused if other users can change them.

- _profiles.d_, beside the policy
- _/etc/keywall/profiles.d_
- _/usr/share/keywall/profiles_, with those for SQLite, liblzma, zlib and libpng

# SEE ALSO

*keywall*(1), *keywall-policy*(5)
