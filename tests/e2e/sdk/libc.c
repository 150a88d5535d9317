/* SPDX-License-Identifier: Apache-2.0 */
/* The monitor's C library against glibc's: the same checks run in a domain, and by dlopen. */
#include <errno.h>
#include <fcntl.h>
#include <keywall.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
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

long check_libc(const char *file)
{
    long line = check_strings();
    line = line ? line : check_memory();
    line = line ? line : check_locks();
    return line ? line : check_system(file);
}

/* Returns once it is the caller's turn, with the number of turns that were taken before. */
KW_ENTRY("a", long, keep_await_turn, long mine)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
    static volatile long turn;
    pthread_mutex_lock(&mutex);
    while (turn % 2 != mine)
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
