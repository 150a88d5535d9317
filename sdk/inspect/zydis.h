/* SPDX-License-Identifier: Apache-2.0 */
/* The monitor maps Zydis with a loader of its own, so every call goes through this table. */
#ifndef KEYWALL_INSPECT_ZYDIS_H
#define KEYWALL_INSPECT_ZYDIS_H

#include <Zydis/Decoder.h>

#define KW_ZYDIS_FUNCTIONS(X)                                                                      \
    X(ZydisDecoderInit)                                                                            \
    X(ZydisDecoderDecodeInstruction)                                                               \
    X(ZydisDecoderDecodeFull)

struct kw_zydis {
#ifdef __cplusplus
#define KW_ZYDIS_FIELD(name) decltype(::name) *name;
#else
#define KW_ZYDIS_FIELD(name) __typeof__(name) *name;
#endif
    KW_ZYDIS_FUNCTIONS(KW_ZYDIS_FIELD)
#undef KW_ZYDIS_FIELD
};

/* For a program that links Zydis: struct kw_zydis zydis = KW_ZYDIS_LINKED; */
#define KW_ZYDIS_ADDRESS(name) name,
#define KW_ZYDIS_LINKED                                                                            \
    {                                                                                              \
        KW_ZYDIS_FUNCTIONS(KW_ZYDIS_ADDRESS)                                                       \
    }

#endif
