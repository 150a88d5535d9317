// SPDX-License-Identifier: Apache-2.0
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "sdk/inspect/testing/generator.h"
#include "sdk/inspect/testing/sample.h"

namespace keywall::inspect {
namespace {

constexpr std::string_view no_room = "no room for a jump";

TEST(Rewrite, GeneratedFunctionsKeepTheirRegistersFlagsAndMemory)
{
    setenv("RC_PARAMS", "seed=20190814 max_success=3000 max_size=16", 0);
    size_t sites = 0;
    size_t refusals = 0;
    const auto seed = rc::gen::resize(rc::kNominalSize, rc::gen::arbitrary<uint64_t>());

    EXPECT_TRUE(rc::check([&] {
        const Sample sample(generate_function(*rc::gen::container<std::vector<uint64_t>>(seed)));
        const uint64_t input = *seed;
        sites += sample.plan().site_count;
        refusals += sample.plan().refusal_count;
        if (sample.plan().refusal_count != 0) {
            RC_ASSERT(sample.refusal().substr(0, no_room.size()) == no_room);
            return;
        }
        RC_ASSERT(sample.remaining_sequences() == 0U);
        RC_ASSERT(sample.plan().trampoline_size <= sample.plan().trampoline_bound);
        const bool same = sample.run_original(input) == sample.run_rewritten(input);
        RC_ASSERT(same);
    }));
    EXPECT_GT(sites, 5000U);
    EXPECT_LT(refusals, sites / 100);
}

TEST(Rewrite, TheComparisonSeesAChangedFlagOrRedZone)
{
    const State plain = Sample(hex("90 c3")).run_original(1);
    EXPECT_EQ(Sample(hex("90 90 c3")).run_original(1), plain);
    EXPECT_NE(Sample(hex("f5 c3")).run_original(1), plain);          // cmc
    EXPECT_NE(Sample(hex("f6 54 24 80 c3")).run_original(1), plain); // notb -128(%rsp)
}

void expect_equivalent(const Sample &sample)
{
    ASSERT_EQ(sample.refusal(), "");
    EXPECT_GT(sample.plan().site_count, 0U);
    EXPECT_EQ(sample.remaining_sequences(), 0U);
    for (uint64_t seed = 0; seed < 8; seed++)
        EXPECT_EQ(sample.run_original(seed), sample.run_rewritten(seed));
}

TEST(Rewrite, AnotherEncodingNeedsNoTrampoline)
{
    const Sample sample(hex("41 c1 c7 0f 01 ef c3")); // rol $15,%r15d; add %ebp,%edi
    expect_equivalent(sample);
    EXPECT_EQ(sample.plan().sites[0].kind, KW_SITE_SPANNING);
    EXPECT_EQ(sample.plan().trampoline_bound, 0U);
}

TEST(Rewrite, AbsoluteAddressesGoThroughARegister)
{
    void *const page = reinterpret_cast<void *>(0x12ef010f0000);
    ASSERT_EQ(mmap(page, 4096, PROT_READ | PROT_WRITE,
                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0),
              page);
    // movabs %rax,ADDRESS; not %rax; movabs ADDRESS+1,%al
    const Sample sample(
        hex("48 a3 00 00 0f 01 ef 12 00 00 48 f7 d0 a0 01 00 0f 01 ef 12 00 00 c3"));
    const State rewritten = sample.run_rewritten(9);
    EXPECT_EQ(sample.run_original(9), rewritten);
    expect_equivalent(sample);
    munmap(page, 4096);
}

TEST(Rewrite, InstructionsBetweenBranchTargetsNeedPadding)
{
    // mov %rsp,%rdi; then branches to each of: mov $15,%al; scasb; test $0,%al; ret.
    const std::string code = "48 89 e7 70 0b 72 04 74 04 78 03 b0 0f ae a8 00 c3";
    expect_equivalent(Sample(hex(code + " cc cc cc cc cc"), 5));
    EXPECT_TRUE(Sample(hex(code)).refusal().starts_with(no_room));
}

TEST(Rewrite, ACallInALongerMovePushesItsOriginalReturnAddress)
{
    // lea callee(%rip),%rdx; mov %rsp,%rdi; jo 1f; jb 2f
    // 1: mov $15,%al; 2: scasb; test $0,%al; call *%rdx; ret
    const Sample sample(hex("48 8d 15 10 00 00 00 48 89 e7 70 02 72 02 b0 0f ae a8 00 ff d2 c3 90"
                            " 4c 8b 1c 24 c3"));
    expect_equivalent(sample);
    EXPECT_EQ(sample.plan().patches[0].address + sample.plan().patches[0].size, SAMPLE_CODE + 21U);
    EXPECT_EQ(sample.run_rewritten(0).registers.general[r11], Sample::code() + 21);
}

TEST(Rewrite, AnInstructionThatIsAlsoReadAsDataStays)
{
    const std::string rest = " 00 00 00 b9 0f 01 ef 00 c3"; // ...(%rip),%eax; mov $0xef010f,%ecx
    EXPECT_EQ(Sample(hex("8b 05 40" + rest)).refusal(), "");
    EXPECT_NE(Sample(hex("8b 05 01" + rest)).refusal(), "");
}

TEST(Rewrite, ATableInsideAFunctionIsNeverPatched)
{
    const Sample sample(hex("48 8d 05 01 00 00 00 c3 b9 0f 01 ef 00")); // lea table(%rip),%rax; ret
    EXPECT_EQ(sample.plan().sites[0].kind, KW_SITE_DATA);
    EXPECT_EQ(sample.refusal(), "data that shares its page with code");
    EXPECT_EQ(sample.plan().patch_count, 0U);
}

TEST(Rewrite, AChangeToTheStackPointerItselfIsRefused)
{
    EXPECT_TRUE(Sample(hex("48 81 ec 0f 01 ef 00 c3")).refusal().starts_with("no equivalent"));
}

TEST(Guards, WrpkruCallsItsGuardAndChangesNothingElse)
{
    // The guard's mark is `not %r8`, so the expected function has that in the same place.
    const State expected = Sample(hex("49 f7 d0 89 c1 c3")).run_original(3);
    const Sample sample(hex("0f 01 ef 89 c1 c3"));
    EXPECT_EQ(sample.plan().sites[0].kind, KW_SITE_REAL);
    EXPECT_EQ(sample.remaining_sequences(), 0U);
    EXPECT_EQ(sample.run_rewritten(3, offsetof(kw_guard_table, wrpkru), hex("49 f7 d0 c3")),
              expected);
}

TEST(Guards, XrstorGivesItsGuardTheOperandsAddress)
{
    const Bytes guard = hex("49 89 f8 c3"); // mov %rdi,%r8
    const struct {
        const char *xrstor, *lea_to_r8;
        size_t slot;
    } cases[] = {
        {"0f ae 6c 24 40", "4c 8d 44 24 40", offsetof(kw_guard_table, xrstor)},
        {"48 0f ae 6c cf f0", "4c 8d 44 cf f0", offsetof(kw_guard_table, xrstor64)},
        {"0f ae 2d 00 01 00 00", "4c 8d 05 00 01 00 00", offsetof(kw_guard_table, xrstor)},
        {"0f ae ab 0f 01 ef 00", "4c 8d 83 0f 01 ef 00", offsetof(kw_guard_table, xrstor)},
    };
    for (const auto &[xrstor, lea_to_r8, slot] : cases) {
        const State expected = Sample(hex(std::string(lea_to_r8) + " c3")).run_original(4);
        const Sample sample(hex(std::string(xrstor) + " c3"));
        ASSERT_EQ(sample.refusal(), "") << xrstor;
        EXPECT_EQ(sample.remaining_sequences(), 0U) << xrstor;
        EXPECT_EQ(sample.run_rewritten(4, slot, guard), expected) << xrstor;
    }
}

TEST(Guards, WrfsbaseIsRefused)
{
    const Sample sample(hex("f3 48 0f ae d7 c3"));
    EXPECT_EQ(sample.plan().sites[0].kind, KW_SITE_REAL);
    EXPECT_TRUE(sample.refusal().starts_with("a real WRFSBASE"));
}

// Returns the number plus 1000, and leaves the flags in R11 as the kernel does.
const char *const handler =
    "48 8d 80 e8 03 00 00 48 8d 64 24 80 9c 41 5b 48 8d a4 24 80 00 00 00 ff e1";

TEST(Syscalls, AChosenCallReachesTheHandlerWithTheOriginalReturnAddress)
{
    for (const char *code : {
             "b8 27 00 00 00 0f 05 c3",                      // mov $39,%eax
             "b8 27 00 00 00 48 8d 35 00 01 00 00 0f 05 c3", // and a RIP-relative argument
             "41 b8 27 00 00 00 eb 00 44 89 c0 0f 05 c3",    // by way of R8
             "48 c7 c0 27 00 00 00 0f 05 c3",                // mov $39,%rax
         }) {
        const Sample sample(hex(std::string("90 ") + code), 0, {SYS_getpid});
        State expected = sample.run_original(5);
        ASSERT_EQ(expected.registers.general[rax], static_cast<uint64_t>(getpid()));
        expected.registers.general[rax] = SYS_getpid + 1000;
        EXPECT_EQ(sample.run_rewritten(5, offsetof(kw_guard_table, syscall), hex(handler)),
                  expected)
            << code;
    }
}

TEST(Syscalls, ALoopHeadBeforeTheCallResumesInTheTrampoline)
{
    // mov $39,%edx; jmp 1f; 1: mov %edx,%eax; syscall; not %rax
    const Sample sample(hex("ba 27 00 00 00 eb 00 89 d0 0f 05 48 f7 d0 c3"), 0, {SYS_getpid});
    const State state = sample.run_rewritten(6, offsetof(kw_guard_table, syscall), hex(handler));
    EXPECT_EQ(~state.registers.general[rax], SYS_getpid + 1000U);
}

TEST(Syscalls, OtherCallsSigreturnAndVforkStay)
{
    const Bytes code = hex("90 b8 66 00 00 00 0f 05 b8 3a 00 00 00 0f 05 48 c7 c0 0f 00 00 00 0f 05"
                           " b9 27 00 00 00 c3");
    EXPECT_EQ(Sample(code, 0, {SYS_getpid, SYS_vfork, SYS_rt_sigreturn}).plan().site_count, 0U);
    EXPECT_EQ(Sample(code, 0, {SYS_getuid}).plan().site_count, 1U);
}

} // namespace
} // namespace keywall::inspect
