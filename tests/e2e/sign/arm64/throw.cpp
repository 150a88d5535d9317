// SPDX-License-Identifier: Apache-2.0
#include <cstdio>
#include <cstdlib>
#include <stdexcept>

namespace {

int destroyed;

struct Counted {
    ~Counted() { destroyed++; }
};

// Through qsort, so that signed and unsigned frames alternate.
int compare(const void *, const void *)
{
    static int depth;
    const Counted counted;
    if (++depth == 3)
        throw std::runtime_error("caught");
    int pair[2] = {};
    std::qsort(pair, 2, sizeof(int), compare);
    return 0;
}

} // namespace

int main()
{
    try {
        compare(nullptr, nullptr);
    } catch (const std::exception &error) {
        std::printf("%s after %d destructors\n", error.what(), destroyed);
    }
}
