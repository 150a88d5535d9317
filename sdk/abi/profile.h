/* SPDX-License-Identifier: Apache-2.0 */
/*
 * The profiles of one domain's libraries, compiled into its grant: one kw_profile, then the
 * functions in strcmp order of their names, then the rules, then any details and expressions, then
 * NUL-terminated names. The compiler leaves out every rule that makes no difference to the domain.
 *
 * Each rule of a version 2 profile has a kw_detail, and only a confined domain has such rules. What
 * that profile lends for good is the rules of a function with the empty name: a stream whose
 * "constant" is 0, 1 or 2, a path whose detail's name is a pattern or a suffix, and the exit.
 *
 * In a blind domain every rule has a detail, and a function's rules are its whole prototype: what
 * has no rule doesn't cross.
 */
#ifndef KEYWALL_ABI_PROFILE_H
#define KEYWALL_ABI_PROFILE_H

#include <linux/types.h>

/* Six registers, and the eight words that every gate carries on the stack. */
#define KW_MAX_ARGUMENTS 14
#define KW_PLACE_RESULT 0xffff
#define KW_MAX_STRUCT_SIZE 1024
/* For an "out" struct with a detail, and for an "in" one with no callback or hook of its own. */
#define KW_MAX_DETAILED_SIZE 32768
/* For a struct that a blind library hands out. */
#define KW_MAX_SHOWN_SIZE 256
/* Structs within structs. A rule's nested rules all come before it, so they form no cycle. */
#define KW_MAX_NESTING 6
/* The buffers and hooks of one call, those in its structs included. */
#define KW_MAX_BUFFERS 16
#define KW_MAX_HOOK_FIELDS 256
/* Values of a rule's "state" that are no offset. */
#define KW_STATE_UNKNOWN 0xffff
#define KW_STATE_NONE 0xfffe
#define KW_STATE_IN_PLACE 0xfffd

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
    /* The rest always have a detail. */
    KW_RULE_ROWS,
    KW_RULE_STREAM,
    KW_RULE_DESCRIPTOR,
    KW_RULE_PATH,
    KW_RULE_ENDS,
    KW_RULE_REMEMBER, /* After the call, the detail's size is remembered for the place's value. */
    KW_RULE_EXIT,
    /* The rest are only for a blind domain. docs/profiles.md has each by its name. */
    KW_RULE_NUMBER, /* Of "constant" bytes. */
    KW_RULE_FLOAT,  /* Likewise. Its place is its number among the vector registers. */
    KW_RULE_RAW,
    KW_RULE_NULL,
    KW_RULE_HANDLE,  /* Its size is how much of its room the call fills. */
    KW_RULE_CONTEXT, /* "constant" is 0 or 1. */
    KW_RULE_HELD,
    KW_RULE_FREES,
    KW_RULE_NEW,
    KW_RULE_ROOM,
    KW_RULE_SAME,
    KW_RULE_VOID,
    KW_RULE_CLEARS,
};

/* The "scale" of a hook that has no detail. The signatures are those of zlib's. */
enum kw_hook_role { KW_HOOK_PLAIN, KW_HOOK_ALLOC, KW_HOOK_FREE, KW_HOOK_CONTEXT, KW_HOOK_ROLES };

/* Where a size comes from. Its operand is a place, or for a call the offset of a name. */
enum kw_measure {
    KW_MEASURE_NONE,
    KW_MEASURE_INT,
    KW_MEASURE_SIZE,
    KW_MEASURE_SIZE_AT,
    KW_MEASURE_PREFIX, /* The word before the bytes, less the operand. */
    KW_MEASURE_CALL,
    KW_MEASURE_DETAIL, /* The operand is the offset of a kw_detail, which is aligned. */
};

/* An expression works on a stack of signed 64-bit numbers. Sums and products saturate. */
enum kw_term_kind {
    KW_TERM_END, /* One number is left. */
    KW_TERM_CONSTANT,
    KW_TERM_ARGUMENT, /* "value" counts from 0. As the program passed it, also in a field's rule. */
    KW_TERM_RESULT,   /* Only in "upto", in "owner" and in what is remembered. */
    KW_TERM_STRUCT,   /* The address of the struct whose field the rule describes. */
    KW_TERM_LOAD,     /* From the top number plus "value". Gives 0 if that can't be read. */
    KW_TERM_CALL,     /* "value" is the offset of its name. Takes "count" numbers, at most 6. */
    KW_TERM_REMEMBERED,
    /* These take two numbers. The one that was pushed first is on the left. */
    KW_TERM_ADD,
    KW_TERM_SUBTRACT,
    KW_TERM_MULTIPLY,
    KW_TERM_DIVIDE, /* By 0 gives 0. */
    KW_TERM_AND,
    KW_TERM_OR,
    KW_TERM_EQUAL,
    KW_TERM_LESS,
    KW_TERM_CHOOSE, /* Of three numbers: the second unless the first is 0, and else the third. */
};

#define KW_MAX_TERM_DEPTH 16

struct kw_term {
    __u8 kind; /* enum kw_term_kind */
    /*
     * In bytes, for an argument, a result, a load or a call: 1, 2, 4 or 8, and negative if it is
     * signed. An unsigned number of 2^63 or more counts as the largest signed one.
     */
    __s8 width;
    __u16 count;
    __s32 value;
};

enum kw_detail_flag {
    KW_DETAIL_STRUCT = 1 << 0, /* "constant" is its size, and "nested" has its fields, if any. */
    KW_DETAIL_KEPT = 1 << 1,
    KW_DETAIL_UNCHECKED = 1 << 2,
    KW_DETAIL_CURSOR = 1 << 3,
    KW_DETAIL_WHOLE = 1 << 4,
    KW_DETAIL_WRITTEN = 1 << 5, /* Of a path. */
    KW_DETAIL_SUFFIX = 1 << 6,  /* Of the profile's own path: it may follow any that is lent. */
    /* The rest are only for a blind domain. */
    KW_DETAIL_NULLABLE = 1 << 7,
    KW_DETAIL_BLANK = 1 << 8,
    KW_DETAIL_FIXED = 1 << 9,
    KW_DETAIL_ENDS = 1 << 10,
    KW_DETAIL_ANEW = 1 << 11,
    KW_DETAIL_LIST = 1 << 12,
    KW_DETAIL_RECURS = 1 << 13, /* A struct like the one that holds the field. */
    KW_DETAIL_SIGNED = 1 << 14,
    KW_DETAIL_LASTS = 1 << 15, /* A struct with a held field. */
};

/* But for the flags, each is an offset in the kw_profile, or 0. An expression's is aligned. */
struct kw_detail {
    __u32 flags;   /* enum kw_detail_flag */
    __u32 name;    /* Of the parameter or the field. */
    __u32 cleanup; /* The name of the function that frees what a struct holds. */
    __u32 when;    /* The rule applies unless this is 0. */
    __u32 size;    /* In bytes, of a buffer or of one row. A negative one counts as 0. */
    union {
        __u32 count;   /* Of rows, or of structs. */
        __u32 failure; /* Of a blind domain's result: what a call that fails gives. */
    };
    union {
        __u32 from; /* The offset at which the library starts to write, or to read. */
        __u32 last; /* Of a list: not 0 for the struct that ends it. */
    };
    __u32 upto; /* After the call: the offset at which it stopped. */
    union {
        __u32 owner;    /* Of a kept loan, which lasts until a KW_RULE_ENDS is given this value. */
        __u32 expected; /* In a blind domain: not 0 unless what the library gave is a violation. */
    };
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

/* The name of a function whose flags apply to every call into a protect domain. */
#define KW_EVERY_FUNCTION "*"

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
