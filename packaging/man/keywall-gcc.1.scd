keywall-gcc(1) "Keywall" "Keywall Manual"

; SPDX-License-Identifier: Apache-2.0

# NAME

keywall-gcc, keywall-g++ - compile for Keywall's protection of return addresses

# SYNOPSIS

*keywall-gcc* [*--keywall-scope=*_SCOPE_] [*--keywall-strict*|*--keywall-arm64*] [_GCC-OPTION_...] _FILE_...

*keywall-g++* [*--keywall-scope=*_SCOPE_] [*--keywall-strict*|*--keywall-arm64*] [_GCC-OPTION_...] _FILE_...

# DESCRIPTION

These run *gcc*(1) and *g++*(1) for x86-64 with a plugin. Each function that it
covers keeps a copy of its return address and of its caller's frame pointer, and
checks them before it returns.

Under a policy with *return-addresses: shadow*, the copies lie in memory that
the program can't write, and a changed return address ends the process with an
event. Anywhere else the program runs unprotected.

The program itself must have a file that was compiled this way. Its other files
and its libraries may be ordinary ones. With *-flto*, link this way too.

# OPTIONS

*--keywall-scope=char*
	Cover the functions that have a character array of 8 bytes or more, a
	variable-length array or a call of *alloca*(3).

*--keywall-scope=strong*
	Also those that have any array, or take a variable's address. The default.

*--keywall-scope=all*
	Cover every function that returns.

*--keywall-strict*
	Pass the return address of a direct call in a register, and return by a
	jump. No other thread can then change it between the check and its use.
	A call through a pointer, the PLT or an alias, or to a weak, inline or
	exported function, keeps a gap of one instruction. The jumps defeat return
	prediction and hardware shadow stacks, and direct calls pass by *ld --wrap*.

*--keywall-arm64*
	Run the cross compiler for arm64 instead, with
	*-mbranch-protection=pac-ret*, for *return-addresses: sign*. Only the
	functions in the scope sign their return address. There is no strict mode,
	and the attribute that exempts a function is GCC's
	*target("branch-protection=none")*.

Every other option goes to the compiler. The function attribute
*no_shadow_stack* exempts one function. Those that are *naked*, *interrupt* or
*no_caller_saved_registers* are never covered. Files of different scopes link
together.

# FILES

_/usr/lib/keywall/keywall_shadow.so_
	The plugin. To use it without these commands, as for a kernel module, pass
	*-fplugin=*_PATH_ and *-fplugin-arg-keywall_shadow-scope=*_SCOPE_.

_/usr/lib/keywall/keywall_sign.so_
	The plugin for arm64.

# EXIT STATUS

The compiler's.

# EXAMPLE

```
make CC=keywall-gcc CXX=keywall-g++
printf 'version: 1\\nreturn-addresses: shadow\\n' > shadow.yaml
keywall run --policy shadow.yaml -- ./server
```

# SEE ALSO

*keywall*(1), *keywall-policy*(5), *gcc*(1)
