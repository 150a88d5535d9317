// SPDX-License-Identifier: Apache-2.0
#include "daemon/keys/tls_library.h"

#include <algorithm>

#include "daemon/base/files.h"
#include "daemon/policy/libraries.h"
#include "daemon/policy/program.h"
#include "sdk/abi/tls.h"

namespace keywall::keys {
namespace {

bool has(const std::set<std::string> &libraries, std::string_view start)
{
    return std::ranges::any_of(libraries, [&](const std::string &library) {
        return base_name(library).starts_with(start);
    });
}

} // namespace

std::set<std::string> linked_libraries(const std::string &program)
{
    const auto names = policy::LibraryFinder().linked_by(
        program, policy::inspect_program(program).value_or(policy::Program()).library_directories);
    return {names.begin(), names.end()};
}

bool has_libssl(const std::set<std::string> &libraries)
{
    return has(libraries, KW_TLS_LIBSSL);
}

Result<> check_tls_library(const std::string &program, const std::set<std::string> &libraries)
{
    if (read_elf_file(program).value_or(ElfFile{}).has_go_runtime)
        return fail("{} is built with Go, whose TLS tls-keys doesn't cover", program);
    if (const auto inspected = policy::inspect_program(program); !inspected)
        return fail(inspected.error());
    if (base_name(program).starts_with("sshd"))
        return fail("{} uses its host keys without libssl, so tls-keys doesn't cover them",
                    program);
    const auto functions = read_exported_functions(program).value_or(std::vector<std::string>());
    if (std::ranges::binary_search(functions, "SSL_CTX_new"))
        return fail("{} has a TLS library built in, which tls-keys doesn't cover", program);
    for (const std::string_view other : {KW_TLS_OTHER_LIBRARIES}) {
        if (has(libraries, other) && !has_libssl(libraries))
            return fail("{} uses {} and not " KW_TLS_LIBSSL ", so tls-keys doesn't cover it",
                        program, other == "libgnutls.so" ? "GnuTLS" : other);
    }
    return {};
}

} // namespace keywall::keys
