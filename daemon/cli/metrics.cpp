// SPDX-License-Identifier: Apache-2.0
#include "daemon/api/client.h"
#include "daemon/cli/verbs.h"

namespace keywall::cli {

int metrics(CommandLine &line)
{
    if (const auto status = line.parse())
        return *status;
    const auto reply = api::call(v1::MetricsRequest());
    if (!reply)
        return report(reply.error());
    fmt::print("{}", reply->text());
    return 0;
}

} // namespace keywall::cli
