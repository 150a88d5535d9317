// SPDX-License-Identifier: Apache-2.0
#include "sdk/inspect/scan.h"

#include <sys/mman.h>

#include <random>

#include <gtest/gtest.h>

#include "sdk/inspect/testing/machine.h"
#include "sdk/inspect/testing/reference.h"

namespace keywall::inspect {
namespace {

using Hits = std::vector<std::pair<size_t, std::string>>;

Hits reference(const uint8_t *bytes, size_t size)
{
    Hits hits;
    for (size_t at = 0; at < size; at++)
        if (const char *name = reference_match(bytes, size, at))
            hits.emplace_back(at, name);
    return hits;
}

// The number of sequences, once the portable and the best scanner agree with the reference.
size_t scan_and_compare(const uint8_t *bytes, size_t size)
{
    static const kw_scanner best = kw_best_scanner();
    const Hits expected = reference(bytes, size);
    for (const kw_scanner scanner : {KW_SCANNER_PORTABLE, best}) {
        Hits hits;
        kw_hit hit{};
        for (size_t at = 0; kw_scan(scanner, bytes, size, at, &hit); at = hit.offset + 1)
            hits.emplace_back(hit.offset, kw_sequence_name(hit.sequence));
        EXPECT_EQ(hits, expected) << "scanner " << scanner << ", size " << size;
    }
    return expected.size();
}

const std::vector<Bytes> sequences = {hex("0f 01 ef"), hex("0f ae 2f"), hex("f3 48 0f ae d0"),
                                      hex("f3 66 2e 67 41 f2 26 36 3e 64 65 4f 0f ae d7")};

TEST(Scan, TheBestScannerIsAvx2WhereThereIsAvx2)
{
    EXPECT_EQ(kw_best_scanner() == KW_SCANNER_AVX2, __builtin_cpu_supports("avx2") != 0);
}

TEST(Scan, KnowsEverySecondAndThirdByte)
{
    Bytes bytes;
    for (unsigned pair = 0; pair <= UINT16_MAX; pair++)
        bytes.insert(bytes.end(), {0xf3, 0x0f, uint8_t(pair >> 8), uint8_t(pair), 0x90});
    EXPECT_EQ(scan_and_compare(bytes.data(), bytes.size()), 1U + 24 + 8);
}

TEST(Scan, WrfsbaseNeedsItsPrefixWithinOneInstruction)
{
    for (const char *text : {"0f ae d0", "f3 90 0f ae d0", "66 48 0f ae d0",
                             "f3 66 66 66 66 66 66 66 66 66 66 66 66 0f ae d0"}) {
        const Bytes bytes = hex(text);
        EXPECT_EQ(scan_and_compare(bytes.data(), bytes.size()), 0U) << text;
    }
}

TEST(Scan, FindsEachSequenceAtEveryAlignmentAndReadsNothingPastTheEdges)
{
    constexpr size_t page = 4096;
    auto *const region = static_cast<uint8_t *>(
        mmap(nullptr, 3 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    ASSERT_EQ(mprotect(region + page, page, PROT_READ | PROT_WRITE), 0);

    for (const Bytes &sequence : sequences) {
        for (size_t size = sequence.size(); size < 280; size += size < 140 ? 1 : 7) {
            for (size_t at = 0; at + sequence.size() <= size; at++) {
                uint8_t *bytes = at % 2 != size % 2 ? region + page : region + 2 * page - size;
                std::fill_n(bytes, size, 0x90);
                std::copy(sequence.begin(), sequence.end(), bytes + at);
                ASSERT_EQ(scan_and_compare(bytes, size), 1U);
                ASSERT_EQ(scan_and_compare(bytes, at + sequence.size() - 1), 0U);
            }
        }
    }
    munmap(region, 3 * page);
}

TEST(Scan, AgreesWithTheReferenceOnSeededRandomBuffers)
{
    const Bytes likely = hex("0f 0f 0f 01 ef ae ae 28 6f d0 d8 f3 48 66 e8");
    std::mt19937 random(1);
    size_t found = 0;
    for (int round = 0; round < 1000; round++) {
        Bytes bytes(random() % 6000);
        const unsigned sparseness = 1 + random() % 6;
        for (uint8_t &byte : bytes)
            byte =
                random() % sparseness == 0 ? likely[random() % likely.size()] : uint8_t(random());
        found += scan_and_compare(bytes.data(), bytes.size());
    }
    EXPECT_GT(found, 1000U);
}

TEST(Scan, FindsASequenceAcrossASeamAtEverySplitAndOnlyThen)
{
    for (const Bytes &sequence : sequences) {
        Bytes bytes(40, 0x90);
        std::copy(sequence.begin(), sequence.end(), bytes.begin() + 20);
        for (size_t split = 0; split <= bytes.size(); split++)
            EXPECT_EQ(kw_scan_seam(bytes.data(), split, bytes.data() + split, bytes.size() - split),
                      split > 20 && split < 20 + sequence.size());
    }
}

} // namespace
} // namespace keywall::inspect
