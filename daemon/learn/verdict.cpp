// SPDX-License-Identifier: Apache-2.0
#include "daemon/learn/verdict.h"

#include <sys/mman.h>

#include <algorithm>
#include <chrono>
#include <cstring>

#include "daemon/base/text.h"

namespace keywall::learn {
namespace {

// Assumed, since this host may have no keys: two WRPKRUs, a locked instruction and the rest.
constexpr double pku_round_trip = 50e-9;

// Times closing and opening this many resident bytes, at best.
double mprotect_round_trip(size_t size)
{
    using Clock = std::chrono::steady_clock;
    constexpr size_t largest_sample = 4 << 20;
    const size_t sample = std::clamp<size_t>(size, 1, largest_sample);
    void *pages =
        ::mmap(nullptr, sample, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED)
        return 0;
    std::memset(pages, 1, sample);
    std::chrono::duration<double> best(1);
    for (int round = 0; round < 20; round++) {
        const auto start = Clock::now();
        ::mprotect(pages, sample, PROT_NONE);
        ::mprotect(pages, sample, PROT_READ | PROT_WRITE);
        best = std::min<decltype(best)>(best, Clock::now() - start);
    }
    ::munmap(pages, sample);
    return best.count() * std::max(1.0, static_cast<double>(size) / largest_sample);
}

void choose_mode(Verdict &verdict, bool writes_profiles)
{
    const kw_domain_tally &tally = verdict.library.tally;
    if (tally.data_size == 0) {
        verdict.reason = "it was never loaded";
    } else if (tally.calls == 0) {
        verdict.reason = "it was never called; confine with \"callable: false\" may fit, but try "
                         "it under \"mode: audit\" first, since its constructors run confined";
    } else if (tally.stray_writes != 0) {
        verdict.reason = "other code wrote its data or its stack; if that is a library or a "
                         "callback, try them in one domain, or a profile";
    } else if (tally.copy_writes != 0) {
        verdict.reason = "other code wrote what its profile hands out only to be read; describe "
                         "that with \"own\" or \"out\"";
    } else if (tally.writes != 0 && verdict.library.has_profile) {
        verdict.reason = "other code wrote its heap; add the allocators below to its profile";
    } else if (tally.writes != 0 && !writes_profiles) {
        verdict.reason = "other code wrote its heap; --output writes the profile that it needs";
    } else if (tally.reads != 0) {
        verdict.mode = "read-only";
        verdict.reason = fmt::format("other code read its memory {} times", tally.reads);
    } else {
        verdict.mode = "no-access";
    }
}

} // namespace

Verdict judge(const Observed &library, const Trial &trial, bool writes_profiles)
{
    Verdict verdict;
    verdict.library = library;
    const kw_domain_tally &tally = library.tally;
    choose_mode(verdict, writes_profiles);
    for (const auto &field : tally.allocators) {
        if (const std::string name = field_text(field); !name.empty() && tally.stray_writes == 0)
            verdict.allocators.insert(name);
    }
    if (verdict.allocators.contains(KW_EVERY_FUNCTION))
        verdict.allocators = {KW_EVERY_FUNCTION};
    verdict.calls_per_second = static_cast<double>(tally.calls) / trial.seconds;
    verdict.pku_cost = verdict.calls_per_second * pku_round_trip;
    // The heap, the data and a stack are opened apart.
    verdict.mprotect_cost =
        verdict.calls_per_second * (mprotect_round_trip(tally.peak_heap) +
                                    mprotect_round_trip(tally.data_size) + mprotect_round_trip(1));
    return verdict;
}

} // namespace keywall::learn
