// SPDX-License-Identifier: Apache-2.0
#include "sdk/inspect/testing/machine.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <random>
#include <sstream>
#include <stdexcept>

#include "sdk/inspect/testing/reference.h"
#include "sdk/inspect/testing/sample.h"
#include "sdk/inspect/zydis.h"

extern "C" {
keywall::inspect::Registers sample_registers;
uint64_t sample_entry;
void enter_sample();
}

namespace keywall::inspect {
namespace {

// The layout, as link-time addresses. Code of up to a page reaches two pages at each distance.
constexpr int64_t page = 4096;
constexpr int64_t lowest = -(2 << 20);
constexpr int64_t highest = 8 << 20;
constexpr int64_t trampolines = 0x10000;
constexpr int64_t table = 0x80000;
constexpr int64_t handler_code = 0x81000;
constexpr int64_t stack_pointer = 0x90000;
constexpr int64_t data_start = SAMPLE_CODE + Sample::to_data;
constexpr int64_t data_size = 2 * page;
constexpr int64_t pointers = SAMPLE_CODE + 0x2cae0f;

uint8_t *at(int64_t address)
{
    static void *const region = mmap(nullptr, highest - lowest, PROT_READ | PROT_WRITE | PROT_EXEC,
                                     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (region == MAP_FAILED)
        throw std::runtime_error("no memory to run samples in");
    return static_cast<uint8_t *>(region) - lowest + address;
}

uint64_t run_time(int64_t address)
{
    return reinterpret_cast<uint64_t>(at(address));
}

void place(int64_t address, const Bytes &bytes)
{
    std::copy(bytes.begin(), bytes.end(), at(address));
}

// One-byte exchanges, so that the result depends on just where the callee was entered.
Bytes callee_code()
{
    Bytes code;
    for (int i = 0; i < page; i++)
        code.push_back(static_cast<uint8_t>(0x91 + i * i % 7 % 3));
    const Bytes tail = hex("4c 8b 1c 24 c3"); // mov (%rsp),%r11; ret
    code.insert(code.end(), tail.begin(), tail.end());
    return code;
}

State run(const uint8_t *code, size_t size, uint64_t seed)
{
    constexpr uint64_t arithmetic_flags = 0x8d5;
    constexpr int64_t red_zone = stack_pointer - 8 - 128;
    static const Bytes callee = callee_code();
    std::mt19937_64 random(seed);
    const auto scramble = [&](int64_t start, int64_t end) {
        for (int64_t address = start; address < end; address += 8) {
            const uint64_t word = random();
            std::memcpy(at(address), &word, sizeof word);
        }
    };

    std::memcpy(at(SAMPLE_CODE), code, size);
    for (const int32_t distance : Sample::to_callee)
        place(SAMPLE_CODE + distance, callee);
    const uint64_t target = Sample::callee();
    for (int64_t offset = 0; offset < data_size; offset += 8)
        std::memcpy(at(pointers + offset), &target, sizeof target);
    scramble(data_start, data_start + data_size);
    scramble(red_zone, stack_pointer + 64);
    for (uint64_t &value : sample_registers.general)
        value = random();
    for (uint64_t &value : sample_registers.vectors)
        value = random();
    sample_registers.flags = random() & arithmetic_flags;
    sample_registers.general[rsp] = run_time(stack_pointer);
    sample_entry = Sample::code();

    enter_sample();
    return {sample_registers, Bytes(at(data_start), at(data_start + data_size)),
            Bytes(at(red_zone), at(stack_pointer + 64))};
}

size_t count_sequences(const uint8_t *bytes, size_t size)
{
    size_t count = 0;
    for (size_t i = 0; i < size; i++)
        count += reference_match(bytes, size, i) != nullptr;
    return count;
}

} // namespace

Bytes hex(const std::string &text)
{
    std::istringstream words(text);
    Bytes bytes;
    for (unsigned byte = 0; words >> std::hex >> byte;)
        bytes.push_back(static_cast<uint8_t>(byte));
    return bytes;
}

Sample::Sample(const Bytes &code, size_t padding, std::vector<uint16_t> syscalls)
    : image_(SAMPLE_CODE + code.size()), syscalls_(std::move(syscalls))
{
    static constexpr kw_zydis zydis = KW_ZYDIS_LINKED;
    static Bytes scratch(1 << 20, 0xa5);
    const kw_plan_options options = {&zydis,           KW_SCANNER_PORTABLE, true, true,
                                     syscalls_.data(), syscalls_.size(),    true};

    sample_write(image_.data(), code.data(), code.size(), padding);
    const char *error = kw_elf_open(&elf_, image_.data(), image_.size());
    if (error == nullptr)
        error = kw_plan_prepare(&plan_, &elf_, &options, scratch.data(), scratch.size());
    if (error == nullptr)
        error = kw_plan_finish(&plan_, trampolines, table);
    if (error != nullptr)
        throw std::runtime_error(error);
    rewritten_ = code;
    for (size_t i = 0; i < plan_.patch_count; i++) {
        const kw_patch &patch = plan_.patches[i];
        std::memcpy(&rewritten_.at(patch.offset - SAMPLE_CODE), patch.bytes, patch.size);
    }
}

uint64_t Sample::code()
{
    return run_time(SAMPLE_CODE);
}

uint64_t Sample::data()
{
    return run_time(data_start);
}

uint64_t Sample::callee()
{
    return run_time(SAMPLE_CODE + to_callee[0] + page - 8);
}

uint64_t Sample::callee_pointer()
{
    return run_time(pointers);
}

std::string Sample::refusal() const
{
    for (size_t i = 0; i < plan_.site_count; i++)
        if (plan_.sites[i].refusal != nullptr)
            return plan_.sites[i].refusal;
    return "";
}

size_t Sample::remaining_sequences() const
{
    return count_sequences(rewritten_.data(), rewritten_.size()) +
           count_sequences(plan_.trampolines, plan_.trampoline_size);
}

State Sample::run_original(uint64_t seed) const
{
    return run(&image_[SAMPLE_CODE], rewritten_.size(), seed);
}

State Sample::run_rewritten(uint64_t seed, size_t slot, const Bytes &handler) const
{
    const uint64_t address = run_time(handler_code);
    std::memset(at(table), 0, sizeof(kw_guard_table));
    std::memcpy(at(table) + slot, &address, sizeof address);
    place(handler_code, handler);
    std::copy_n(plan_.trampolines, plan_.trampoline_size, at(trampolines));
    return run(rewritten_.data(), rewritten_.size(), seed);
}

} // namespace keywall::inspect
