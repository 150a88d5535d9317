// SPDX-License-Identifier: Apache-2.0
// Any bytes give errors, or else a grant that reads back the same.
#include <cstdlib>

#include "daemon/policy/grant.h"
#include "daemon/policy/parse.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    using namespace keywall::policy;
    Diagnostics diagnostics("fuzz.yaml");
    const Policy policy = parse_policy({reinterpret_cast<const char *>(data), size}, diagnostics);
    for (const Diagnostic &error : diagnostics.sorted()) {
        if (error.text().find_first_of("\n\r\x1b") != std::string::npos)
            std::abort();
    }
    if (diagnostics.empty()) {
        const std::string bytes = encode_grant(compile_grant(policy, {}, diagnostics));
        const auto grant = decode_grant(bytes);
        if (!grant || encode_grant(*grant) != bytes)
            std::abort();
    }
    return 0;
}
