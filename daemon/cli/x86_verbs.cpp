// SPDX-License-Identifier: Apache-2.0
// What stands in for the verbs of protection keys, on a machine that isn't x86-64.
#include "daemon/cli/verbs.h"

namespace keywall::cli {
namespace {

int refuse(const std::string &verb)
{
    return report({verb + " needs x86-64; on arm64, Keywall only signs return addresses"});
}

} // namespace

int discover_command(CommandLine &)
{
    return refuse("discover");
}

int learn_command(CommandLine &)
{
    return refuse("learn");
}

int profile_command(CommandLine &)
{
    return refuse("profile");
}

int rewrite(CommandLine &)
{
    return refuse("rewrite");
}

int scan(CommandLine &)
{
    return refuse("scan");
}

int verify(CommandLine &)
{
    return refuse("verify");
}

} // namespace keywall::cli
