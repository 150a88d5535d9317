/* SPDX-License-Identifier: Apache-2.0 */
/*
 * Keywall's SDK: memory that can be reached only through the entry points that you declare.
 *
 * A policy names each domain, and says whether its entry points are in the program (sdk: program)
 * or in a protected library (sdk: /path/to/library.so). Every function here is thread-safe.
 */
#ifndef KEYWALL_H
#define KEYWALL_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C++" {
#include <type_traits>
}

extern "C" {
#endif

/* Functions that return int give KW_OK or one of these. Later releases may add more. */
enum kw_error {
    KW_OK = 0,
    KW_ERROR_NO_POLICY = -1,      /* No policy applies to this process. */
    KW_ERROR_UNKNOWN_DOMAIN = -2, /* Its policy has no sdk domain of that name. */
    KW_ERROR_QUOTA = -3,          /* max-processes other processes hold the domain. */
    KW_ERROR_NO_KEY = -4,         /* No protection key was left for the domain. */
    KW_ERROR_NO_DAEMON = -5,      /* The daemon's socket can't be reached. */
    KW_ERROR_TIMEOUT = -6,        /* The daemon didn't answer in time. */
    KW_ERROR_PROTOCOL = -7,       /* Its answer made no sense, or went against the grant. */
    KW_ERROR_NOT_HELD = -8,       /* Released more often than requested. */
    KW_ERROR_BUSY = -9,           /* A call into the domain is under way. */
    KW_ERROR_BUFFER = -10,        /* The buffer isn't where it has to be. */
    KW_ERROR_HANDLE = -11,        /* The handle is closed, made up, or of another type. */
    KW_ERROR_NO_MEMORY = -12
};

/* One line, in static storage. */
const char *kw_strerror(int error);

typedef void (*kw_function)(void);

/*
 * Starts the definition of an entry point:
 *
 *     KW_ENTRY("vault", int, vault_check, const char *guess, size_t size) { ... }
 *
 * It takes up to six integers or pointers, and returns one or nothing. Its arguments come from
 * outside the domain: trust none of them.
 */
#define KW_ENTRY(domain, result, name, ...)                                                        \
    typedef char kw_at_most_six_parameters_##name[KW_SEVENTH_(__VA_ARGS__, 1, 1, 1, 1, 1, 1, 1)];  \
    __attribute__((used, visibility("hidden")))                                                    \
    result name(__VA_ARGS__) __asm__("kw_entry." #name);                                           \
    __attribute__((used, visibility("hidden")))                                                    \
    uintptr_t kw_trimmed_##name(KW_WORDS_) __asm__("kw_trimmed." #name);                           \
    uintptr_t kw_trimmed_##name(KW_WORDS_)                                                         \
    {                                                                                              \
        KW_CHECK_TYPES_(result, name, __VA_ARGS__);                                                \
        kw_function kw_body = (kw_function)(name);                                                 \
        __asm__ __volatile__(".pushsection .note.keywall, \"a\", @note\n"                          \
                             ".balign 4\n"                                                         \
                             ".long 8, 2f - 1f, 1\n"                                               \
                             ".asciz \"Keywall\"\n"                                                \
                             "1: .if %c1\n"                                                        \
                             ".long kw_entry." #name " - .\n"                                      \
                             ".else\n"                                                             \
                             ".long kw_trimmed." #name " - .\n"                                    \
                             ".endif\n"                                                            \
                             ".asciz \"" domain "\", \"" #name "\"\n"                              \
                             "2: .balign 4\n"                                                      \
                             ".popsection"                                                         \
                             : "+r"(kw_body)                                                       \
                             : "i"(KW_BITS_(result) == UINTPTR_MAX ? 1 : 0));                      \
        return ((uintptr_t(*)(KW_WORDS_))kw_body)(kw_a, kw_b, kw_c, kw_d, kw_e, kw_f) &            \
               KW_BITS_(result);                                                                   \
    }                                                                                              \
    result name(__VA_ARGS__)
#define KW_SEVENTH_(a, b, c, d, e, f, g, ...) g
#define KW_WORDS_                                                                                  \
    uintptr_t kw_a, uintptr_t kw_b, uintptr_t kw_c, uintptr_t kw_d, uintptr_t kw_e, uintptr_t kw_f

/* The bits of the result's register that hold the result. The rest could be left from a secret. */
#define KW_LOW_(size) (UINTPTR_MAX >> 8 * (sizeof(uintptr_t) - (size)))
#ifdef __cplusplus
extern "C++" {
template <class Result> inline constexpr uintptr_t kw_bits_ = KW_LOW_(sizeof(Result));
template <> inline constexpr uintptr_t kw_bits_<void> = 0;
}
#define KW_BITS_(result) kw_bits_<result>
#else
#define KW_IF_VOID_(type, then, otherwise)                                                         \
    _Generic((__typeof__(type) *)0, void * : (then), default : (otherwise))
#define KW_BITS_(result) KW_IF_VOID_(result, 0, KW_LOW_(sizeof(KW_SOME_(result))))
#endif

/* A gate clears the floating-point registers, and carries nothing on the stack. */
#define KW_ONLY_WORDS_ "KW_ENTRY: a gate carries only integers and pointers"
#ifdef __cplusplus
extern "C++" {
template <class Type>
inline constexpr bool kw_is_word_ =
    std::is_scalar_v<Type> && !std::is_floating_point_v<Type> && sizeof(Type) <= sizeof(uintptr_t);
template <class Type> inline constexpr bool kw_is_word_<Type &> = true;
template <class Type> inline constexpr bool kw_is_word_<Type &&> = true;
template <> inline constexpr bool kw_is_word_<void> = true;
template <class Function> inline constexpr bool kw_has_words_ = false;
template <class Result, class... Types>
inline constexpr bool kw_has_words_<Result(Types...)> = (kw_is_word_<Result> && ... &&
                                                         kw_is_word_<Types>);
}
#define KW_CHECK_TYPES_(result, name, ...)                                                         \
    static_assert(kw_has_words_<decltype(name)>, KW_ONLY_WORDS_)
#else
/*
 * C can't name a parameter's type, so each prototype up to it is compared with the wrong ones. The
 * call that is never made fails for a struct, and the added parameter for variable arguments.
 */
#define KW_CHECK_TYPES_(result, name, ...)                                                         \
    _Static_assert(                                                                                \
        __builtin_classify_type(KW_SOME_(result)) <= __builtin_classify_type("") &&                \
            sizeof(KW_SOME_(result)) <= sizeof(uintptr_t) &&                                       \
            KW_SEVENTH_(__VA_ARGS__, KW_6_, KW_5_, KW_4_, KW_3_, KW_2_, KW_1_, )(__VA_ARGS__),     \
        KW_ONLY_WORDS_)
#define KW_SOME_(type) (*KW_IF_VOID_(type, "", (__typeof__(type) *)0))
#define KW_SAME_(a, b) __builtin_types_compatible_p(int a, int b)
#define KW_IS_WIDE_(is, ...)                                                                       \
    (is(float, __VA_ARGS__) || is(double, __VA_ARGS__) || is(long double, __VA_ARGS__) ||          \
     is(float _Complex, __VA_ARGS__) || is(double _Complex, __VA_ARGS__) ||                        \
     is(long double _Complex, __VA_ARGS__) || is(__int128_t, __VA_ARGS__) ||                       \
     is(__uint128_t, __VA_ARGS__) || __extension__(KW_IS_EXTENDED_(is, __VA_ARGS__)))
#define KW_IS_EITHER_(is, real, ...) (is(real, __VA_ARGS__) || is(real _Complex, __VA_ARGS__))
#if defined(__FLT16_MAX__)
#define KW_IS_HALF_(is, ...) KW_IS_EITHER_(is, _Float16, __VA_ARGS__)
#else
#define KW_IS_HALF_(is, ...) 0
#endif
#if defined(__DEC128_MAX__) && defined(__x86_64__)
#define KW_IS_DECIMAL_(is, ...)                                                                    \
    (is(_Decimal32, __VA_ARGS__) || is(_Decimal64, __VA_ARGS__) || is(_Decimal128, __VA_ARGS__))
#else
#define KW_IS_DECIMAL_(is, ...) 0
#endif
#if defined(__FLT128_MAX__)
#define KW_IS_EXTENDED_(is, ...)                                                                   \
    (KW_IS_HALF_(is, __VA_ARGS__) || KW_IS_DECIMAL_(is, __VA_ARGS__) ||                            \
     KW_IS_EITHER_(is, _Float32, __VA_ARGS__) || KW_IS_EITHER_(is, _Float32x, __VA_ARGS__) ||      \
     KW_IS_EITHER_(is, _Float64, __VA_ARGS__) || KW_IS_EITHER_(is, _Float64x, __VA_ARGS__) ||      \
     KW_IS_EITHER_(is, _Float128, __VA_ARGS__))
#elif defined(__SIZEOF_FLOAT128__)
#define KW_IS_EXTENDED_(is, ...)                                                                   \
    (KW_IS_HALF_(is, __VA_ARGS__) || KW_IS_EITHER_(is, __float128, __VA_ARGS__))
#else
#define KW_IS_EXTENDED_(is, ...) KW_IS_HALF_(is, __VA_ARGS__)
#endif
#define KW_FIRST_IS_(type, a) KW_SAME_((a), (type))
#define KW_LAST_IS_(type, last, ...) KW_SAME_((__VA_ARGS__, last), (__VA_ARGS__, type))
#define KW_TAKES_(zeros, last, ...)                                                                \
    (!KW_IS_WIDE_(KW_LAST_IS_, last, __VA_ARGS__) &&                                               \
     sizeof(((int (*)(__VA_ARGS__, last, int))0)zeros))
#define KW_1_(a)                                                                                   \
    ((KW_SAME_((a), (void)) || !KW_IS_WIDE_(KW_FIRST_IS_, a)) &&                                   \
     sizeof(__builtin_choose_expr(KW_SAME_((a), (void)), (int (*)(int))0, (int (*)(a))0)(0)))
#define KW_2_(a, b) (KW_1_(a) && KW_TAKES_((0, 0, 0), b, a))
#define KW_3_(a, b, c) (KW_2_(a, b) && KW_TAKES_((0, 0, 0, 0), c, a, b))
#define KW_4_(a, b, c, d) (KW_3_(a, b, c) && KW_TAKES_((0, 0, 0, 0, 0), d, a, b, c))
#define KW_5_(a, b, c, d, e) (KW_4_(a, b, c, d) && KW_TAKES_((0, 0, 0, 0, 0, 0), e, a, b, c, d))
#define KW_6_(a, b, c, d, e, f)                                                                    \
    (KW_5_(a, b, c, d, e) && KW_TAKES_((0, 0, 0, 0, 0, 0, 0), f, a, b, c, d, e))
#endif

/* ---- Outside a domain ---- */

/*
 * Asks the daemon for the domain, waiting at most timeout_ms (0 for 10 seconds), and runs its
 * library's constructors. Requests nest. A forked child holds what its parent held.
 */
int kw_domain_request(const char *domain, unsigned timeout_ms);

/*
 * The last release runs the library's destructors and wipes the domain. From then until the next
 * request, a call to one of its entry points ends the process.
 */
int kw_domain_release(const char *domain);

/* The gate to an entry point, or NULL if the domain has none of that name. Needs no request. */
kw_function kw_domain_entry(const char *domain, const char *name);
/* The same, with the type of the function's declaration. */
#define KW_GATE(domain, name) ((__typeof__(&(name)))kw_domain_entry(domain, #name))

/* The block of kw_state(), if the domain has one and is read-only outside. Otherwise NULL. */
const void *kw_domain_state(const char *domain);

/* ---- Inside a domain. Called from anywhere else, these end the process. ---- */

/* Zeroed and aligned to 16 bytes, or NULL when the domain's heap is full. */
void *kw_alloc(size_t size);
/* Wipes the block. NULL is allowed. */
void kw_free(void *block);

/*
 * The domain's root: one block, zeroed at first, that every call returns. NULL if the heap is
 * full, or if an earlier call made it smaller.
 */
void *kw_state(size_t size);

/* KW_ERROR_BUFFER if any byte belongs to a domain or to Keywall, or if the pointer is NULL. */
int kw_check_buffer(const void *outside, size_t size);
/* Each checks the outside buffer first, and copies nothing if that fails. */
int kw_copy_in(void *inside, const void *outside, size_t size);
int kw_copy_out(void *outside, const void *inside, size_t size);

/* Stands for an object of the domain. Never 0, and not reused before the last release. */
typedef uint64_t kw_handle;

/* "type" is any number. Only "destroy" may be NULL. Returns 0 if the heap is full. */
kw_handle kw_handle_open(void *object, unsigned type, void (*destroy)(void *object));
/* The object, which then stays alive until kw_handle_put(); or NULL for a bad handle. */
void *kw_handle_get(kw_handle handle, unsigned type);
void kw_handle_put(kw_handle handle);
/* The object is destroyed as soon as every kw_handle_get() has been matched. */
int kw_handle_close(kw_handle handle, unsigned type);

/*
 * Calls a function with the rights outside, and shows it nothing but the four arguments. It may be
 * a gate of this domain or of another. Trust its result no more than an argument.
 */
uintptr_t kw_call_out(kw_function function, uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d);

/*
 * A transaction on the memory that the policy's shared-file gives to every process of the domain.
 * kw_shared_begin() waits for its turn and returns that memory, or NULL if there is none; signals
 * then wait until the commit. Pass bytes to kw_shared_save() before you change them: if the process
 * dies before the commit, the next transaction starts by putting them back. One transaction can
 * save about 60 KiB, and gets KW_ERROR_NO_MEMORY past that.
 */
void *kw_shared_begin(size_t *size);
int kw_shared_save(const void *shared, size_t size);
void kw_shared_commit(void);

#ifdef __cplusplus
}
#endif

#endif
