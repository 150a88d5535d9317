/* SPDX-License-Identifier: Apache-2.0 */
/* "reload ROUNDS" loads and unloads zlib, each time at another address, and counts the mappings. */
#include "tests/e2e/subject/scenario.h"

#include <dlfcn.h>
#include <string.h>
#include <sys/mman.h>
#include <zlib.h>

/* Without the write-only ones that main() leaves, which merge only by chance. */
static int count_mappings(void)
{
    int count = 0;
    FILE *maps = fopen("/proc/self/maps", "r");
    for (char line[8192]; fgets(line, sizeof(line), maps);)
        count += !strstr(line, " -w-p ");
    REQUIRE(fclose(maps) == 0);
    return count;
}

int main(int count, char **arguments)
{
    REQUIRE(count == 2);
    int after_first = 0;
    for (long round = strtol(arguments[1], NULL, 10); round > 0; round--) {
        Dl_info info;
        void *library = dlopen("libz.so.1", RTLD_NOW);
        REQUIRE(library);
        __typeof__(&crc32) sum = (__typeof__(&crc32))dlsym(library, "crc32");
        REQUIRE(sum(0, (const Bytef *)"123456789", 9) == 0xcbf43926);
        REQUIRE(dladdr((void *)sum, &info) && info.dli_saddr == (void *)sum);
        REQUIRE(strcmp(info.dli_sname, "crc32") == 0 && dlclose(library) == 0);
        REQUIRE(mmap(info.dli_fbase, 128 << 10, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) !=
                MAP_FAILED);
        after_first = after_first ? after_first : count_mappings();
    }
    REQUIRE(count_mappings() < after_first + 20);
    puts("done");
}
