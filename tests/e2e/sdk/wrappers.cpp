// SPDX-License-Identifier: Apache-2.0
// Uses each class of keywall.hpp, and prints what it saw.
#include <keywall.hpp>

#include <iostream>
#include <numeric>
#include <vector>

using Numbers = std::vector<long, keywall::Allocator<long>>;

static_assert(keywall::fits_gate<void()> && keywall::fits_gate<char *(int, kw_error) noexcept>);
static_assert(!keywall::fits_gate<double()> && !keywall::fits_gate<void(Numbers)> &&
              !keywall::fits_gate<void(int &)> && !keywall::fits_gate<int(const char *, ...)> &&
              !keywall::fits_gate<void(int, int, int, int, int, int, int)>);

KW_ENTRY("a", kw_handle, make_numbers, size_t count)
{
    auto *numbers = new (kw_alloc(sizeof(Numbers))) Numbers(count, 2);
    return kw_check_buffer(numbers->data(), 1) == KW_OK ? 0 : kw_handle_open(numbers, 1, nullptr);
}

KW_ENTRY("a", long, add_up, kw_handle handle)
{
    const keywall::Pinned<Numbers> numbers(handle, 1);
    return numbers ? std::accumulate(numbers->begin(), numbers->end(), 0L) : -1;
}

int main()
try {
    kw_handle handle = 0;
    for (int round = 0; round < 2; round++) {
        keywall::Domain first("a");
        const keywall::Domain domain = std::move(first);
        if (round == 0)
            handle = domain.entry<decltype(make_numbers)>("make_numbers")(21);
        std::cout << domain.entry<decltype(add_up)>("add_up")(handle) << '\n';
    }
    const keywall::Domain missing("missing");
} catch (const std::exception &error) {
    std::cout << error.what() << '\n';
}
