// SPDX-License-Identifier: Apache-2.0
#include "daemon/kernel/trial_calls.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <gtest/gtest.h>

namespace keywall {
namespace {

int refusals()
{
    const auto is_refused = [](long call, long first) {
        return ::syscall(call, first, 0L, 0L) < 0 && errno == EPERM ? 1 : 0;
    };
    return is_refused(SYS_setuid, ::getuid()) + is_refused(SYS_capset, 0) +
           is_refused(__X32_SYSCALL_BIT | SYS_getpid, 0) + is_refused(SYS_getpid, 0);
}

TEST(TrialCallsDeathTest, OnlyTheyAreRefusedAfterwards)
{
    EXPECT_EQ(refusals(), 0);
    EXPECT_EXIT(::_exit(give_up_trial_calls() ? refusals() : -1), testing::ExitedWithCode(3), "");
}

} // namespace
} // namespace keywall
