// SPDX-License-Identifier: Apache-2.0
#include <gtest/gtest.h>
#include <sys/mman.h>

#include <array>
#include <cstring>
#include <random>
#include <vector>

extern "C" {
#include "kmod/uapi/keywall_sign.h"
#include "sdk/returns/patcher/patch.h"
}

namespace {

using Words = std::vector<uint32_t>;
using Bytes = std::vector<uint8_t>;

constexpr uint32_t paciasp = 0xd503233f, autiasp = 0xd50323bf, pacibsp = 0xd503237f,
                   autibsp = 0xd50323ff, autia1716 = 0xd503219f, xpaclri = 0xd50320ff,
                   nop = 0xd503201f, ret = 0xd65f03c0, svc = 0xd4000001;
const Bytes signing = {0x41, 0x2d};

// One page between two closed ones, laid out as a linker would: code, index, records.
class Image {
public:
    static constexpr size_t size = 4096, index = 1024, common = 1280;

    Image() { mprotect(bytes, size, PROT_READ | PROT_WRITE); }
    ~Image() { munmap(bytes - size, 3 * size); }

    void add_data(const Words &words)
    {
        std::memcpy(bytes + code_end_, words.data(), words.size() * 4);
        code_end_ += words.size() * 4;
    }

    void add_function(const Words &words, const Bytes &rules)
    {
        put(index, {0x3b031b01, common - index - 4, ++count_});
        put(common, {16, 0, 0x00527a01, 0x011e7804, 0x001f0c1b});
        put(index + 4 + 8 * count_, {code_end_ - index, records_end_ - index});
        put(records_end_, {13 + rules.size(), records_end_ + 4 - common,
                           code_end_ - records_end_ - 8, words.size() * 4});
        std::copy(rules.begin(), rules.end(), bytes + records_end_ + 17);
        records_end_ += 17 + rules.size();
        add_data(words);
    }

    bool find(bool is_libc = false)
    {
        const std::array<Elf64_Phdr, 2> headers = {
            {{PT_LOAD, PF_R | PF_X, 0, 0, 0, size, size, 0},
             {PT_GNU_EH_FRAME, PF_R, index, index, index, 12, 12, 0}}};
        const kw_a64_file file = {reinterpret_cast<uintptr_t>(bytes), headers.data(),
                                  headers.size(), is_libc};
        list_.resize(kw_a64_code_words(&file));
        sites.list = list_.data();
        return kw_a64_find_sites(&file, &sites);
    }

    Words patched(const kw_routines &routines = {}, uint32_t *stubs = nullptr)
    {
        EXPECT_TRUE(find());
        EXPECT_TRUE(kw_a64_patch(&sites, &routines, stubs));
        return {word(0), word(code_end_ / 4)};
    }

    [[nodiscard]] uint32_t *word(size_t n) const { return reinterpret_cast<uint32_t *>(bytes) + n; }

    uint8_t *const bytes = static_cast<uint8_t *>(mmap(nullptr, 3 * size, PROT_NONE,
                                                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) +
                           size;
    kw_sites sites{};

private:
    void put(size_t at, std::initializer_list<size_t> values) const
    {
        for (const size_t value : values)
            std::memcpy(bytes + (at += 4) - 4, &value, 4);
    }

    std::vector<kw_site> list_;
    size_t count_ = 0, code_end_ = 0, records_end_ = common + 20;
};

TEST(Patcher, ReplacesBothKeysAndCountsFunctions)
{
    Image image;
    image.add_function({paciasp, nop, autiasp, ret, autiasp, ret}, signing);
    image.add_function({pacibsp, autibsp, ret}, signing);
    image.add_function({autiasp, ret}, signing); // The cold part of another.
    EXPECT_EQ(image.patched(),
              (Words{KW_SIGN_RETURN, nop, KW_CHECK_RETURN, ret, KW_CHECK_RETURN, ret,
                     KW_SIGN_RETURN, KW_CHECK_RETURN, ret, KW_CHECK_RETURN, ret}));
    EXPECT_EQ(image.sites.covered, 2);
}

TEST(Patcher, PatchesAnUnwinderThatDoesNotSign)
{
    Image image;
    image.add_function({xpaclri, autia1716, ret}, {});
    EXPECT_EQ(image.patched(), (Words{0x9240bfde, KW_CHECK_1716, ret}));
    EXPECT_EQ(image.sites.covered, 0);
}

TEST(Patcher, LeavesConstantsBetweenFunctionsAndLiteralsInsideThem)
{
    constexpr uint32_t load_x0_from_16 = 0x58000080;
    Image image;
    image.add_data({paciasp, xpaclri});
    image.add_function({load_x0_from_16, paciasp, autiasp, ret, paciasp, autiasp, autiasp},
                       signing);
    image.add_data({autiasp});
    EXPECT_EQ(image.patched(),
              (Words{paciasp, xpaclri, load_x0_from_16, KW_SIGN_RETURN, KW_CHECK_RETURN, ret,
                     paciasp, autiasp, KW_CHECK_RETURN, autiasp}));
}

TEST(Patcher, LeavesAFunctionWhoseTablesHideItsSigning)
{
    Image image;
    // Each 0x2d is an operand.
    image.add_function({paciasp, autiasp, ret}, {0x0e, 0x2d, 0x9d, 0x2d, 0x0f, 2, 0, 0x2d});
    EXPECT_EQ(image.patched(), (Words{paciasp, autiasp, ret}));
}

TEST(Patcher, FindsExecAndForkOnlyInLibc)
{
    constexpr uint32_t execve = 0xd2801ba8, clone = 0xd2801b88, fork_flags = 0xf2a02400;
    Image image;
    image.add_function({execve, svc, ret}, {});
    image.add_function({clone, svc, ret}, {});
    image.add_function({fork_flags, clone, svc, ret}, {});
    ASSERT_TRUE(image.find(false));
    EXPECT_EQ(image.sites.count, 0);
    ASSERT_TRUE(image.find(true));
    ASSERT_EQ(image.sites.count, 2);
    EXPECT_EQ(image.sites.list[0].word, image.word(1));
    EXPECT_EQ(image.sites.list[1].word, image.word(8));
    const kw_routines none{};
    EXPECT_FALSE(kw_a64_patch(&image.sites, &none, nullptr));
}

TEST(Patcher, AStubLeadsBackToItsSite)
{
    Image image;
    image.add_function({nop, paciasp, autiasp, ret}, signing);
    kw_routines routines{};
    routines.of[KW_SITE_CHECK] = 0x1234;
    const Words words = image.patched(routines, image.word(512));
    EXPECT_EQ(words[1], KW_SIGN_RETURN);
    ASSERT_EQ(words[2] >> 26, 5);
    const uint32_t *stub = image.word(2) + (words[2] & 0x3ffffff);
    EXPECT_EQ(kw_a64_site_of(stub + 2), reinterpret_cast<uintptr_t>(image.word(2)));
    EXPECT_EQ((stub + 4 - image.word(512)) * 4, kw_a64_stubs_size(&image.sites, &routines));
}

TEST(Patcher, TrapsWhereTheStubsAreOutOfReach)
{
    Image image;
    image.add_function({paciasp, autiasp, ret}, signing);
    static std::array<uint32_t, 64> far_away; // The program lies terabytes from its mappings.
    kw_routines routines{};
    routines.of[KW_SITE_SIGN] = routines.of[KW_SITE_CHECK] = 0x1234;
    EXPECT_EQ(image.patched(routines, far_away.data()),
              (Words{KW_SIGN_RETURN, KW_CHECK_RETURN, ret}));
}

TEST(Patcher, StaysInsideAFileWithDamagedTables)
{
    std::mt19937 random(1);
    int refused = 0;
    for (int round = 0; round < 20000; round++) {
        Image image;
        image.add_function({paciasp, autiasp, ret}, signing);
        image.add_function({xpaclri, ret}, {0x0f, 1, 0});
        for (int count = 0; count < 3; count++)
            image.bytes[random() % 2 != 0 ? Image::index + random() % 28
                                          : Image::common + random() % 60] = random();
        refused += image.find() ? 0 : 1;
        for (size_t i = 0; i < image.sites.count; i++)
            ASSERT_LT(static_cast<size_t>(image.sites.list[i].word - image.word(0)), 1024);
    }
    EXPECT_GT(refused, 10000);
}

} // namespace
