// SPDX-License-Identifier: Apache-2.0
#include "daemon/base/system_calls.h"

#include <dlfcn.h>

#include <cstdlib>
#include <memory>

namespace keywall {

std::string name_of_call(int number, uint32_t abi)
{
    static void *const library = ::dlopen("libseccomp.so.2", RTLD_LAZY);
    static const auto resolve = reinterpret_cast<char *(*)(uint32_t, int)>(
        library != nullptr ? ::dlsym(library, "seccomp_syscall_resolve_num_arch") : nullptr);
    const std::unique_ptr<char, void (*)(void *)> name(
        resolve != nullptr ? resolve(abi, number) : nullptr, std::free);
    return name ? name.get() : "";
}

} // namespace keywall
