// SPDX-License-Identifier: Apache-2.0
#include "daemon/headers/clang.h"

#include <dlfcn.h>

namespace keywall::headers {

std::string Clang::text(CXString string) const
{
    const char *letters = getCString(string);
    std::string copy = letters != nullptr ? letters : "";
    disposeString(string);
    return copy;
}

Result<Clang> load_clang()
{
    void *library = ::dlopen(KEYWALL_LIBCLANG, RTLD_LAZY | RTLD_LOCAL);
    Clang clang{};
    bool is_whole = library != nullptr;
    const auto find = [&]<typename Function>(Function &function, const char *name) {
        if (is_whole)
            function = reinterpret_cast<Function>(::dlsym(library, name));
        is_whole = function != nullptr;
    };
#define KEYWALL_FIND(name) find(clang.name, "clang_" #name);
    KEYWALL_CLANG_FUNCTIONS(KEYWALL_FIND)
#undef KEYWALL_FIND
    if (!is_whole)
        return fail("reading headers needs libclang; install the package libclang-dev ({})",
                    ::dlerror()); // NOLINT(concurrency-mt-unsafe): there is one thread
    return clang;
}

} // namespace keywall::headers
