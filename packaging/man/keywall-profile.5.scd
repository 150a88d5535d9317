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

Version 2 of the language names parameters and fields, and serves *confine*.
Version 1 numbers them. It serves *protect*, and *confine* as far as it can.

```
version: 2
fits: [1.2, 1.3]
entries: [store_count, "store_get_*"]
structs:
  store_stream:
    size: 48
    state: state
    fields:
      next_out: 16 cursor avail_out
      avail_out: 24 u32
      state: 40 _
callbacks:
  store_reader: {context: _, buffer: out length, length: u64}
functions:
  store_open: {path: path}
  store_read: {store: _, buffer: out count * 4, count: i32}
  store_set_reader: {store: _, reader: callback store_reader}
  store_pack: {stream: out store_stream}
```

# KEYS

*version:* 2
	The version of this language. The only key that is required.

*fits:* _versions_
	Those of the library that the profile is for: what follows ".so." in its
	file's real name, or its first numbers. Without it, any.

*entries:* _functions_
	Those that need no rules. A "\*" matches any text. The program can call
	these and those under *functions*, and no other.

*optional:* _functions_
	Those under *entries* or *functions* that only some versions export.

*functions:*
	For each, up to 14 parameters in order, with a rule or a list of rules for
	each. Leave out floating-point ones, and any after the last that matters.
	Several functions may share a key: "a, b, c\_\*". A full name wins over a
	pattern, and the first pattern over later ones.

*callbacks:*
	The same for the program's functions, and for the library's own that a
	struct points to. Only the rules for written buffers and structs apply.

*structs:*
	For each, the keys under *STRUCTS*.

*lends:* _names_
	Any of *stdin*, *stdout*, *stderr* and *exit*. The library may always use
	these.

*reads-files:* _patterns_, *writes-files:* _patterns_
	Absolute paths that it may always read, or also change. A "\*" matches
	within one name, and a "/" at the end matches all below. "~/" is *HOME*.

*path-suffixes:* _endings_
	With a lent path, it may also use that path with one of these at its end.

*lent:*
	What a domain with *reads: lent* needs; see *THE LENT SECTION*.

*protect:*
	What a *protect* domain needs: the keys under *VERSION 1*, but for
	*version*. Without this key, such a domain has no profile.

# RULES

A null pointer stays null, and a pointer into the library's own memory needs no
loan. Between brackets, put a rule in quotes if it holds a comma or a colon.

*\_*
	Needs nothing. In a size it is a *u64*.

*u8*, *u16*, *u32*, *u64*, *i8*, *i16*, *i32*, *i64*
	A number, for use in sizes. With "\*" after it, a pointer to one that the
	library only reads.

*out* _TYPE_
	A pointer to one such number, or to one *pointer*, which the library writes.

*out* _SIZE_
	A buffer that the library may write. For a callback, one that it writes.

*cursor* _SIZE_
	In a struct: such a buffer, whose pointer the library advances.

*rows* _COUNT_ *of* _SIZE_
	An array of pointers to such buffers.

*in* _SIZE_
	A buffer that the library only reads. It needs the rule only if it may
	overlap one that is written.

*out* _STRUCT_, *in* _STRUCT_
	A struct that it may write, or only reads. The rules of its fields apply.
	Add *only* _FIELD_... or *without* _FIELD_... where others aren't set yet.
	With *from* _NAME_, the call makes it a copy of that parameter.

*pointer* [*at* _OFFSET_] *to* _RULE_
	A pointer to a pointer that has the rule, and that the library may change.

*callback* [_NAME_]
	A function of the program's, which runs outside the domain. If a field holds
	one of the library's, the program's calls to it follow _NAME_'s rules.

*hook*
	An allocator of the program's. The library gets null, and uses its own heap.

*stream*, *descriptor*
	An open file. It is lent until it is closed.

*path*, *written path*
	The name of a file that the library may read, or also create, change and
	remove.

*ends*
	The call ends all that is *kept by* this value.

*remember* _SIZE_
	After the call, *remembered(*_NAME_*)* gives this size for this value.

*fixed*
	A field that the library may not change.

*returns: scratch* _SIZE_
	The result is the library's memory that only the program uses. The program
	gets memory of its own instead.

*returns: callback*
	Of a callback: its result is another function of the program's.

These may follow a rule, in any order.

*when* _SIZE_
	The rule applies only if this isn't 0.

*kept* [*by* _SIZE_]
	The library uses the buffer, struct or path after the call: for good, or
	until a function *ends* that value. A kept path lasts while the library has
	it open, and at least until 64 more are lent.

*from* _SIZE_
	The library writes nothing before this offset.

*unchecked*
	Weakens a promise, for speed. You state that the library never uses the
	memory after the call, and that no callback looks at it.

*upto* _SIZE_, *whole*
	With *unchecked*: exactly the bytes up to this offset go back, as it is
	after the call; or all do. With *upto*, as with an unchecked *cursor*, the
	library mustn't read what the buffer held.

# SIZES

A _SIZE_ is an expression as in C, of decimal and hex numbers and the names of
parameters or of the struct's own fields. A negative size is 0. Every part is
worked out, even one that a condition then doesn't use.

```
*NAME  NAME->FIELD  NAME in (1, 2, 3)  ( )
+ - * / & | == != < > <= >= && || ! ?:
```

*result*
	The call's result, in *upto*, *kept by* and *remember*. It is a *u64* unless
	the function has *returns:* _TYPE_.

_FUNCTION_*(*_A_, _B_*)*
	What that function of the library returns for up to 6 arguments. Its type is
	set in the same way.

_TYPE_*(*_SIZE_*)*
	The number cut to that type.

*parameter(*_N_*)*
	The call's parameter _N_, from 1. It serves a field's rule.

A size that the library supplies is only as right as the library. Prefer
*remember* at the moment when the program learns it.

# STRUCTS

*size:* _bytes_
	At most 32768, or 1024 for an *in* struct with callbacks.

*fields:*
	For each that matters, its offset and a rule, or a list of rules with the
	offset before the first. A field may point to another struct, up to 6 deep,
	but not back to its own.

*state:* *none* | *unknown* | _FIELD_
	Without it, the library writes the struct in place, which is exact and slow.
	With it, the library gets a copy. It never keeps that, keeps it for good, or
	keeps it while the pointer _FIELD_ isn't null.

*cleanup:* _function_
	Frees what the struct holds. Keywall calls it if the program drops the
	struct. Only for a struct that can't be moved.

*unchecked:* true
	Weakens a promise, for speed. You state that the library uses the struct
	only in calls that are given it.

# THE LENT SECTION

Under *reads: lent* nothing crosses without a rule, and only this section's
*functions* can be called. It has its own *callbacks* and *structs*. A prototype
lists every parameter and has *returns*. Every byte of a struct, but for
padding, is in a field. Fields may overlap only if each has a *when*. A parameter
that is left out reaches the library as zero.

```
version: 2
lent:
  functions:
    picture_open: {returns: handle}
    picture_decode:
      decoder: handle
      file: in size
      size: u64
      pixels: "out room upto result < 0 ? 0 : result"
      room: u64
      returns: i64 fails -1
    picture_close: {decoder: handle ends, returns: void fails 0}
```

[[ *Where*
:[ *Rules*
|  A parameter
:  \_, a number, f32, f64, in, out, string, pointer to, handle, context,
   callback, hook, zero, clears, frees, stream, descriptor, path
|  A result
:  \_, a number, bytes, void, in, string, handle, same, own, new, room
|  A field
:  \_, a number, bytes, private, in, out, string, held, callback, hook, zero,
   own, new, frees
|  A callback's parameter
:  \_, a number, f32, f64, in, out, string, strings, handle, context, same, own
|  A callback's result
:  \_, a number, void

## Rules

*u8* to *u64*, *i8* to *i64*, *f32*, *f64*, *bytes N*, *void*
	Plain data of that width. A number that comes back may not be an address in
	the library's heap, unless it has an *expect*.

*\_*
	Weakens a promise. The word crosses unchecked, and the level is *basic*.

*in SIZE*, *string*
	Bytes that the receiver reads. It gets a copy. The copy of a result lasts
	until that function is next called on the same handle, or for good if there
	is no handle.

*out SIZE*
	Bytes that the receiver writes. Those that the library changed go back.

*in TYPE*, *out TYPE*, *in STRUCT*, *out STRUCT*
	The same for one number, or for a struct by the rules of its fields.

*pointer to RULE*
	A pointer to one pointer, which has that rule.

*strings [N]*
	A callback's array of strings that ends in null. Their number is a multiple
	of N.

*handle*
	An opaque object of the library's. The program gets a token for it.

*held*
	A field with the library's own state. The struct keeps its address inside
	until all such fields are null.

*private N*
	N bytes of a struct that never cross.

*hook*, *zero*
	An allocator, for which the library gets null; a pointer that the program
	must leave null.

*callback NAME*
	A function of the program's. The library may call it during this call, or
	in later calls on the same handle.

*context [2]*
	The program's pointer for its callbacks. The library gets a token, and a
	callback gets the real pointer. A handle keeps two.

*same*
	A result or a callback's parameter that must be the call's first *out*
	buffer or struct.

*own SIZE*, *own STRUCT*
	A block that changes hands. The program's copy comes from its own *malloc*.

*new SIZE*, *frees*
	The result is a zeroed block for the program; the call frees such a block,
	or an *own* one. At a field, the block lasts while the struct has a *held*
	field that isn't null, and a size of 0 gives null.

*room SIZE*
	The result is a buffer for the program to fill. A later *handle fills SIZE*
	copies it in.

*clears SIZE*
	The call only zeroes these bytes.

*stream*, *descriptor*, *path [written]*
	An open file or a name, as under RULES.

These may follow a rule, in any order.

*when SIZE*
	The rule applies only if this isn't 0.

*expect SIZE*
	After the call, this must not be 0. Use it for every number that the
	program takes as a size or an index.

*fails SIZE*
	The result under *on-violation: fail*. A pointer or a handle needs none: it
	is null, or for a *string* a short message.

*ends*
	The call frees this handle, or this struct's state.

*nullable*
	The library may hand out null here.

*fixed*, *blank*
	The library's change to this field is dropped; the library doesn't see what
	was there.

*anew*
	The call sets this struct up, so its old fields mean nothing.

*cursor*
	The library advances this pointer, and must lower its size by as much.

*from SIZE*, *upto SIZE*
	Only the bytes from this offset cross; exactly those up to this one go
	back, and none go in.

*from NAME*
	The call makes this struct a copy of that parameter.

*times SIZE*, *list*
	An array of structs: so many, or up to the one for which the struct's
	*last* holds.

*only FIELD...*, *without FIELD...*
	The fields that are set in this call.

A _SIZE_ can't call the library, and a callback's can't follow a pointer. In a
field's *expect*, *before(*_FIELD_*)* is that field before the call. *strings()*
is the number of strings that the running callback was given. A struct has the
keys *size*, *fields*, *cleanup* and *last*.

A version 1 profile serves *reads: lent* at the level *basic*, if its only rules
are *in*, *out* and *hook* at arguments.

## Limits

Buffers and structs in a call
	24, of up to 8 GiB each.

Callbacks, and blocks that change hands, in a call
	8 of each.

Structs in an array that is lent
	256.

What one pointer from the library leads to
	256 MiB, 64 deep.

Results that last for good
	1,024 in a domain, of 16 KiB each. After those, a new string reads as a
	fixed notice.

Handles and held structs
	A million in a process.

# VERSION 1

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

## Keys

*version:* 1
	The version of this language. The only key that is required.

*entries:* _functions_
	Those that need no rules. A confined library can be called at these, and
	at those under the next three keys.

*allocators:* _functions_
	Under *protect*, what they allocate comes from the program's heap. "\*"
	stands for every call that the program makes into the domain.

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

## Rules

A null pointer always stays null. A call has at most 16 buffers and hooks.

*callback* [_NAME_]
	At an argument or a field: a function of the program's, which runs outside
	the domain. One that no rule names runs inside, with the library's rights.

*hook*
	At an argument or a field: an allocator hook. For the call it is null, or
	the default that the library once put there, so that the library uses its
	domain's heap. Name it in every call that allocates or frees.

*hook alloc*, *hook free*, *hook context*
	At three fields of an *out* struct: hooks like zlib's. Under *protect*, they
	keep a struct that the program drops from growing the domain. With a plain
	*hook*, its blocks stay there.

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

## Sizes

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

A process has room for 16,384 described functions, callbacks and confined
functions.

# FILES

The first of these that has _SONAME.yaml_, _.yml_ or _.json_ wins. The first
two, and their files, are refused if other users can change them.

- _profiles.d_, beside the policy
- _/etc/keywall/profiles.d_
- _/usr/share/keywall/profiles_, with those that Keywall ships

# SEE ALSO

*keywall*(1), *keywall-policy*(5)
