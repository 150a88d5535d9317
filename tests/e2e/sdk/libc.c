/* SPDX-License-Identifier: Apache-2.0 */
/* The monitor's C library against glibc's: the same checks run in a domain, and by dlopen. */
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <keywall.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define CHECK(condition)                                                                           \
    if (!(condition))                                                                              \
    return __LINE__

long check_libc(const char *file);

static long check_strings(void)
{
    char text[16];
    const char *path = "a/b/c.d";
    CHECK(strcmp("a", "b") < 0 && strcmp("\xff", "a") > 0 && strncmp("abc", "abd", 2) == 0);
    CHECK(strcasecmp("AbC", "aBc") == 0 && strncasecmp("ABx", "aby", 3) < 0);
    CHECK(strchr(path, '/') == path + 1 && strrchr(path, '/') == path + 3 && !strchr(path, 'x'));
    CHECK(strchr(path, 0) == path + 7 && strrchr(path, 0) == path + 7 && strnlen(path, 3) == 3);
    CHECK(strstr(path, "c.d") == path + 4 && strstr(path, "") == path && !strstr(path, "dd"));
    CHECK(strspn(path, "ab/") == 4 && strcspn(path, ".") == 5 && strpbrk(path, "dc") == path + 4);
    CHECK(!strpbrk(path, "xy") && memchr(path, 'b', 3) == path + 2 && !memchr(path, 'b', 2));
    memset(text, 1, sizeof(text));
    CHECK(memcmp(strncpy(text, "ab", 4), "ab\0\0\1", 5) == 0 && stpcpy(text, path) == text + 7);
    CHECK(strcmp((char *)memmove(text + 1, text, 8) - 1, "aa/b/c.d") == 0);
    return 0;
}

static long check_memory(void)
{
    volatile size_t huge = SIZE_MAX / 2;
    char *text = strndup("grow me", 4);
    for (size_t size = 8; size < 200000; size *= 3) {
        char *grown = realloc(text, size);
        text = grown ? grown : text;
    }
    char *aligned = aligned_alloc(256, 256);
    int good = strcmp(text, "grow") == 0 && aligned && (uintptr_t)aligned % 256 == 0;
    free(text);
    free(aligned);
    CHECK(good);
    CHECK(!calloc(huge, 4) && errno == ENOMEM);
    return 0;
}

static long check_mappings(void)
{
    for (size_t size = 1; size < 300000; size *= 3) {
        char *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        CHECK(pages != MAP_FAILED && (uintptr_t)pages % sysconf(_SC_PAGESIZE) == 0);
        CHECK(pages[0] == 0 && memcmp(pages, pages + 1, size - 1) == 0);
        memset(pages, 1, size);
        CHECK(madvise(pages, size, MADV_DONTDUMP) == 0 && munmap(pages, size) == 0);
    }
    return 0;
}

static int compare(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

static long check_sorting(void)
{
    int numbers[101];
    for (int i = 0; i < 101; i++)
        numbers[i] = i * 37 % 101;
    qsort(numbers, 0, sizeof(int), compare);
    qsort(numbers, 101, sizeof(int), compare);
    for (int i = 0; i < 101; i++)
        CHECK(numbers[i] == i);
    return 0;
}

static _Thread_local int own_seven = 7;
static _Thread_local _Alignas(128) char own_zeros[200];
_Thread_local const char *own_text = "text";

static long check_thread_locals(void)
{
    char *volatile zeros = own_zeros;
    CHECK(own_seven++ == 7 && strcmp(own_text, "text") == 0);
    CHECK((uintptr_t)zeros % 128 == 0 && zeros[0] == 0 && memcmp(zeros, zeros + 1, 199) == 0);
    return 0;
}

static int once_count;

static void count_once(void)
{
    once_count++;
}

static long check_locks(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
    pthread_mutex_t mutex;
    pthread_cond_t condition;
    pthread_key_t key;
    CHECK(pthread_mutex_init(&mutex, NULL) == 0 && pthread_mutex_lock(&mutex) == 0);
    CHECK(pthread_mutex_trylock(&mutex) == EBUSY && pthread_mutex_unlock(&mutex) == 0);
    CHECK(pthread_mutex_destroy(&mutex) == 0);
    CHECK(pthread_cond_init(&condition, NULL) == 0 && pthread_cond_signal(&condition) == 0);
    CHECK(pthread_cond_broadcast(&condition) == 0 && pthread_cond_destroy(&condition) == 0);
    for (int i = 0; i < 2; i++)
        CHECK(pthread_once(&once, count_once) == 0 && pthread_rwlock_rdlock(&rwlock) == 0);
    for (int i = 0; i < 2; i++)
        CHECK(pthread_rwlock_unlock(&rwlock) == 0);
    CHECK(pthread_rwlock_wrlock(&rwlock) == 0 && pthread_rwlock_tryrdlock(&rwlock) == EBUSY);
    CHECK(pthread_rwlock_unlock(&rwlock) == 0 && pthread_rwlock_tryrdlock(&rwlock) == 0);
    CHECK(pthread_rwlock_trywrlock(&rwlock) == EBUSY && pthread_rwlock_unlock(&rwlock) == 0);
    CHECK(pthread_rwlock_trywrlock(&rwlock) == 0 && pthread_rwlock_unlock(&rwlock) == 0);
    CHECK(once_count == 1 && pthread_key_create(&key, NULL) == 0 && !pthread_getspecific(key));
    CHECK(pthread_setspecific(key, &key) == 0 && pthread_getspecific(key) == &key);
    return 0;
}

static long check_system(const char *path)
{
    char bytes[32] = "";
    struct timespec clock;
    struct stat status;
    CHECK(clock_gettime(CLOCK_REALTIME, &clock) == 0 && clock.tv_sec - time(NULL) < 2);
    CHECK(getentropy(bytes, 16) == 0 && memcmp(bytes, bytes + 16, 16) != 0);
    CHECK(open(path, O_RDONLY) == -1 && errno == ENOENT);
    int file = open(path, O_RDWR | O_CREAT, 0600);
    CHECK(write(file, bytes, 16) == 16 && pread(file, bytes + 16, 16, 0) == 16);
    CHECK(memcmp(bytes, bytes + 16, 16) == 0 && fstat(file, &status) == 0 && status.st_size == 16);
    CHECK(close(file) == 0 && unlink(path) == 0);
    return 0;
}

static uint64_t mix(uint64_t hash, long value)
{
    return (hash ^ (uint64_t)value) * 0x100000001b3;
}

/* A hash of many answers, which must be the same as glibc's. */
static long hash_conversions(void)
{
    static const char *const texts[] = {
        "",
        " -12x",
        "+077",
        "0x",
        "0XfFg",
        "-",
        "zZ",
        "0b11",
        "\t\n9223372036854775807",
        "9223372036854775808",
        "-9223372036854775808",
        "-9223372036854775809",
        "18446744073709551615",
        "-18446744073709551616",
    };
    uint64_t hash = 0;
    for (int c = -128; c < 256; c++)
        hash = mix(mix(mix(hash, (*__ctype_b_loc())[c]), (*__ctype_tolower_loc())[c]),
                   (*__ctype_toupper_loc())[c]);
    for (size_t i = 0; i < sizeof(texts) / sizeof(*texts); i++) {
        for (int base = 0; base <= 38; base += 2) {
            char *end = (char *)texts[i];
            errno = 0;
            hash = mix(hash, strtol(texts[i], &end, base));
            hash = mix(mix(hash, end - texts[i]), errno);
            errno = 0;
            hash = mix(hash, (long)strtoul(texts[i], NULL, base));
            hash = mix(hash, errno);
        }
    }
    for (time_t time = -20000000000; time < 20000000000; time += 9999991) {
        struct tm date;
        gmtime_r(&time, &date);
        const int parts[] = {date.tm_sec, date.tm_min,  date.tm_hour, date.tm_mday,
                             date.tm_mon, date.tm_year, date.tm_wday, date.tm_yday};
        for (size_t i = 0; i < sizeof(parts) / sizeof(*parts); i++)
            hash = mix(hash, parts[i]);
    }
    return (long)hash;
}

long check_libc(const char *file)
{
    long line = check_strings();
    line = line ? line : check_memory();
    line = line ? line : check_mappings();
    line = line ? line : check_sorting();
    line = line ? line : check_thread_locals();
    line = line ? line : check_locks();
    line = line ? line : check_system(file);
    return line ? line : hash_conversions();
}

/* Returns once it is the caller's turn, with the number of turns that were taken before. */
KW_ENTRY("a", long, keep_await_turn, long mine)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
    static volatile long turn;
    static _Thread_local volatile long own_side;
    own_side = mine;
    pthread_mutex_lock(&mutex);
    while (turn % 2 != own_side)
        pthread_cond_wait(&changed, &mutex);
    long before = turn++;
    pthread_cond_signal(&changed);
    pthread_mutex_unlock(&mutex);
    return before;
}

KW_ENTRY("a", long, keep_check, const char *file)
{
    return check_libc(file);
}
