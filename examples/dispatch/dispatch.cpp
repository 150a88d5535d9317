// SPDX-License-Identifier: Apache-2.0
// A table of code pointers that anyone reads at full speed, and only its domain can change: the
// safe region of code-pointer integrity.
//
//     keywall run --policy dispatch.yaml -- ./dispatch [--plain] [--corrupt]
//
// --corrupt plays a memory bug that writes to the table. --plain keeps the table in ordinary
// memory.
#include <keywall.hpp>

#include <algorithm>
#include <array>
#include <iostream>
#include <string_view>
#include <vector>

namespace {

using Handler = void();
using Table = std::array<Handler *, 16>;

void greet()
{
    std::cout << "hello" << std::endl;
}

void grant_access()
{
    std::cout << "access granted" << std::endl;
}

} // namespace

// A slot can be filled once.
KW_ENTRY("dispatch", bool, install, size_t slot, Handler *handler)
{
    auto *table = static_cast<Table *>(kw_state(sizeof(Table)));
    if (table == nullptr || slot >= table->size() || (*table)[slot] != nullptr)
        return false;
    (*table)[slot] = handler;
    return true;
}

static void serve(const Table &table, bool corrupt)
{
    table[0]();
    if (corrupt)
        *const_cast<Handler *volatile *>(table.data()) = grant_access;
    table[0]();
}

int main(int count, char **arguments)
try {
    const std::vector<std::string_view> flags(arguments + 1, arguments + count);
    const auto has = [&](auto flag) { return std::count(flags.begin(), flags.end(), flag) != 0; };
    if (has("--plain")) {
        Table table{greet};
        serve(table, has("--corrupt"));
        return 0;
    }

    const keywall::Domain domain("dispatch");
    const auto install_handler = domain.entry<decltype(install)>("install");
    const auto *table = install_handler(0, greet) ? domain.state<Table>() : nullptr;
    if (table == nullptr)
        throw std::runtime_error("the policy must say \"outside: read-only\"");
    serve(*table, has("--corrupt"));
    return 0;
} catch (const std::exception &error) {
    std::cerr << "dispatch: " << error.what() << '\n';
    return 1;
}
