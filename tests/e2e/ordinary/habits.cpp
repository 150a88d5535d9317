// SPDX-License-Identifier: Apache-2.0
#include "tests/e2e/ordinary/habits.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstring>
#include <new>

#include "tests/e2e/subject/subject.h"

namespace {

long secret = SECRET;
int handled;

} // namespace

long *habits_secret()
{
    return &secret;
}

int habits_find_self(Dl_info *info)
{
    return dladdr(reinterpret_cast<void *>(habits_find_self), info);
}

// It frees through the same pointer that it compares.
int habits_is_free(void (*release)(void *))
{
    void (*volatile own)(void *) = free;
    own(malloc(100));
    return release == own;
}

int habits_new_name()
{
    return 1;
}
int habits_old_name() __attribute__((alias("habits_new_name")));

// The resolver is exported too, at the address that the IFUNC's symbol has.
habits_function habits_choose()
{
    return [] { return 7; };
}
int habits_chosen() __attribute__((ifunc("habits_choose")));

void *habits_block()
{
    return malloc(1);
}

void *habits_load(const char *name)
{
    return dlopen(name, RTLD_NOW);
}

void *habits_next(const char *name)
{
    return dlsym(RTLD_NEXT, name);
}

long habits_recurse(long kibibytes)
{
    volatile char frame[1000];
    frame[0] = 1;
    return kibibytes != 0 ? habits_recurse(kibibytes - 1) + frame[0] : 0;
}

int habits_ask_too_much()
{
    std::set_new_handler([] {
        if (++handled == 2)
            std::set_new_handler(nullptr);
    });
    try {
        char *volatile block = new char[1UL << 46];
        delete[] block;
        return -1;
    } catch (const std::bad_alloc &) {
        return handled;
    }
}

int habits_use(size_t mebibytes)
{
    void **last = nullptr;
    size_t blocks = mebibytes * 16;
    for (void *block; blocks != 0 && (block = malloc(64 << 10)) != nullptr; blocks--) {
        *static_cast<void **>(std::memset(block, 1, 4096)) = last;
        last = static_cast<void **>(block);
    }
    while (last != nullptr) {
        void **before = static_cast<void **>(*last);
        free(last);
        last = before;
    }
    return blocks == 0;
}

int habits_open(const char *path)
{
    const int file = open(path, O_RDONLY);
    return file >= 0 && close(file) == 0;
}
