/* SPDX-License-Identifier: Apache-2.0 */
/*
 * The profiles of one domain's libraries, compiled into its grant: one kw_profile, then the
 * functions in strcmp order of their names, then the rules, then NUL-terminated names.
 * The compiler leaves out every rule that makes no difference to the domain.
 */
#ifndef KEYWALL_ABI_PROFILE_H
#define KEYWALL_ABI_PROFILE_H

#include <linux/types.h>

/* Six registers, and the eight words that every gate carries on the stack. */
#define KW_MAX_ARGUMENTS 14
#define KW_PLACE_RESULT 0xffff
#define KW_MAX_STRUCT_SIZE 1024
/* The buffers and hooks of one call, those in its structs included. */
#define KW_MAX_BUFFERS 16
#define KW_MAX_HOOK_FIELDS 256
/* Values of a rule's "state" that are no offset. */
#define KW_STATE_UNKNOWN 0xffff
#define KW_STATE_NONE 0xfffe

enum kw_rule_kind {
    KW_RULE_CALLBACK = 1,
    KW_RULE_HOOK,
    KW_RULE_FIXED,
    KW_RULE_IN,
    KW_RULE_OUT,
    KW_RULE_STRING,
    KW_RULE_STRINGS,
    KW_RULE_OWN,
    KW_RULE_SCRATCH,
};

/* Where a size comes from. Its operand is a place, or for a call the offset of a name. */
enum kw_measure {
    KW_MEASURE_NONE,
    KW_MEASURE_INT,
    KW_MEASURE_SIZE,
    KW_MEASURE_SIZE_AT,
    KW_MEASURE_PREFIX, /* The word before the bytes, less the operand. */
    KW_MEASURE_CALL,
};

struct kw_rules {
    __u32 first;
    __u32 count;
};

/* What one pointer means. Its size in bytes is the measure times "scale", plus "constant". */
struct kw_rule {
    __u16 place;   /* An argument's number from 0, a field's offset, or KW_PLACE_RESULT. */
    __u8 kind;     /* enum kw_rule_kind */
    __u8 measure;  /* enum kw_measure */
    __u32 operand; /* A hook's is the number of its field in the domain, from 1, or else 0. */
    __u32 scale;
    __u32 constant;
    struct kw_rules nested; /* A struct's fields, or a callback's arguments. */
    /* For an "out" struct. */
    __u16 state;  /* The offset of the pointer that is null unless the library has it in use. */
    __u16 source; /* The argument that it becomes a copy of, from 1, or else 0. */
};

enum kw_function_flag {
    /* What the library allocates during the call comes from the program's heap. */
    KW_FUNCTION_PUBLIC = 1 << 0,
};

struct kw_function {
    __u32 name; /* Its offset in the kw_profile. */
    __u32 flags;
    struct kw_rules rules;
};

struct kw_profile {
    __u32 size;
    __u32 function_count;
    __u32 rule_count;
};

#endif
