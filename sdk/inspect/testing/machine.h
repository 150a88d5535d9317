// SPDX-License-Identifier: Apache-2.0
// Runs a function of machine code, as it is or as rewritten, and returns all that it could change.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "sdk/inspect/plan.h"

namespace keywall::inspect {

using Bytes = std::vector<uint8_t>;

// "0f 01 ef".
Bytes hex(const std::string &text);

enum Register : uint8_t { rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi, r8, r9, r10, r11 };

struct Registers {
    std::array<uint64_t, 16> general;
    uint64_t flags;
    std::array<uint64_t, 16> vectors; // XMM0 to XMM7.
    bool operator==(const Registers &) const = default;
};

struct State {
    Registers registers;
    Bytes data;
    Bytes stack; // From the bottom of the function's red zone up.
    bool operator==(const State &) const = default;
};

// A function in a sample ELF file, and a finished plan for it. One lives at a time.
class Sample {
public:
    // Displacements that hold a sequence. From anywhere in the code, they reach data or a callee.
    static constexpr int32_t to_data = 0x28ae0f;
    static constexpr std::array<int32_t, 2> to_callee = {-0x10fef1, 0x68ae0f};

    explicit Sample(const Bytes &code, size_t padding = 0, std::vector<uint16_t> syscalls = {});

    // Run-time addresses. A callee scrambles registers and copies its return address to R11.
    static uint64_t code();
    static uint64_t data();
    static uint64_t callee();
    static uint64_t callee_pointer(); // Each word of the data from here on holds callee().

    [[nodiscard]] const kw_plan &plan() const { return plan_; }
    [[nodiscard]] std::string refusal() const;
    // By the reference search, over the rewritten code and the trampolines.
    [[nodiscard]] size_t remaining_sequences() const;

    [[nodiscard]] State run_original(uint64_t seed) const;
    // `handler` is the code for one slot of struct kw_guard_table. The others stay null.
    [[nodiscard]] State run_rewritten(uint64_t seed, size_t slot = 0,
                                      const Bytes &handler = {}) const;

private:
    Bytes image_;
    Bytes rewritten_;
    std::vector<uint16_t> syscalls_;
    kw_elf elf_{};
    kw_plan plan_{};
};

} // namespace keywall::inspect
