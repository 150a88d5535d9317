// SPDX-License-Identifier: Apache-2.0
#include "sdk/inspect/testing/generator.h"

#include <random>

namespace keywall::inspect {
namespace {

class Generator {
public:
    explicit Generator(uint64_t seed) : random_(seed) {}

    // `position` is where in the function the code will stand.
    Bytes generate(size_t position)
    {
        using Step = void (Generator::*)();
        static constexpr std::array<Step, 9> steps = {
            &Generator::immediate,    &Generator::displacement, &Generator::modrm_or_sib,
            &Generator::rip_relative, &Generator::branch,       &Generator::spanning,
            &Generator::stack,        &Generator::filler,       &Generator::indirect_branch};
        position_ = position;
        const bool skippable = pick(4) == 0;
        if (skippable)
            put({pick(2) != 0 ? 0x70 + pick(16) : 0xe0 + pick(4), 0}); // Jcc, LOOPcc or JRCXZ
        (this->*steps[pick(steps.size())])();
        if (skippable)
            code_[1] = static_cast<uint8_t>(code_.size() - 2);
        return code_;
    }

private:
    unsigned pick(size_t count) { return static_cast<unsigned>(random_() % count); }

    unsigned any_register(unsigned except = rsp)
    {
        for (;;)
            if (const unsigned reg = pick(16); reg != rsp && reg != except)
                return reg;
    }

    void put(std::initializer_list<unsigned> bytes)
    {
        for (const unsigned byte : bytes)
            code_.push_back(static_cast<uint8_t>(byte));
    }

    void put_value(uint64_t value, unsigned size = 4)
    {
        for (unsigned i = 0; i < size; i++)
            code_.push_back(static_cast<uint8_t>(value >> 8 * i));
    }

    static unsigned rex(unsigned wide, unsigned reg, unsigned index, unsigned base)
    {
        return 0x40 | wide << 3 | (reg >> 3) << 2 | (index >> 3) << 1 | base >> 3;
    }

    static unsigned modrm(unsigned mod, unsigned reg, unsigned rm)
    {
        return mod << 6 | (reg & 7) << 3 | (rm & 7);
    }

    void load(unsigned reg, uint64_t value)
    {
        put({rex(1, 0, 0, reg), 0xb8 + (reg & 7)});
        put_value(value, 8);
    }

    // Four bytes with a sequence at either place, sign-extended.
    uint64_t tainted()
    {
        const uint32_t xrstor = 0xae0f | (0x28 + 0x40 * pick(3) + pick(8)) << 16;
        const uint32_t core = pick(2) != 0 ? 0xef010f : xrstor;
        const std::array<uint32_t, 3> values = {core | pick(256) << 24, core << 8 | pick(256),
                                                0xd0ae0ff3 + (pick(8) << 24)};
        return static_cast<uint64_t>(static_cast<int32_t>(values[pick(3)]));
    }

    // `opcode` with an operand at `target`, by a base, perhaps an index, and this displacement.
    void with_memory(unsigned wide, std::initializer_list<unsigned> opcode, unsigned reg,
                     uint64_t offset, uint64_t target, unsigned prefix = 0)
    {
        const unsigned base = any_register();
        const unsigned index = pick(2) != 0 ? any_register(base) : unsigned{rsp};
        const unsigned scale = pick(4);
        const uint64_t count = index == rsp ? 0 : pick(1000);
        if (index != rsp)
            load(index, count);
        load(base, target - offset - (count << scale));
        if (prefix != 0)
            put({prefix});
        put({rex(wide, reg, index, base)});
        put(opcode);
        if (index != rsp || (base & 7) == rsp)
            put({modrm(2, reg, rsp), modrm(scale, index, base)});
        else
            put({modrm(2, reg, base)});
        put_value(offset);
    }

    uint64_t some_data() { return Sample::data() + pick(4096); }

    // IMUL leaves most flags undefined: keep its overflow in AL, and define them all.
    void settle_flags() { put({0x0f, 0x90, 0xc0, 0x39, 0xc8}); }

    void immediate()
    {
        const unsigned reg = any_register();
        const unsigned wide = pick(2);
        const uint64_t offset = pick(2) != 0 ? tainted() : pick(256);
        const unsigned form = pick(9);
        if (form == 0)
            put({rex(wide, 0, 0, reg), 0x81, modrm(3, pick(8), reg)});
        else if (form == 1) // On the accumulator, where REX.B means nothing.
            put({rex(wide, 0, 0, reg), pick(4) != 0 ? pick(8) << 3 | 5 : 0xa9});
        else if (form == 2) // TEST or MOV.
            put({rex(wide, 0, 0, reg), pick(2) != 0 ? 0xf7U : 0xc7U, modrm(3, 0, reg)});
        else if (form == 3)
            put({rex(0, 0, 0, reg), 0xb8 + (reg & 7)});
        else if (form == 4)
            with_memory(wide, {0x81}, pick(8), offset, some_data(), pick(2) * 0x3e);
        else if (form == 5)
            with_memory(wide, {0xc7}, 0, offset, some_data());
        else if (form == 6)
            with_memory(wide, {0x69}, reg, offset, some_data());
        else if (const unsigned source = any_register(); form == 7)
            put({rex(wide, reg, 0, source), 0x69, modrm(3, reg, source)});
        else
            return load(reg, tainted() << 8 * pick(5) ^ (pick(2) != 0 ? ~tainted() << 32 : 0));
        put_value(tainted());
        if (form == 6 || form == 7)
            settle_flags();
    }

    void displacement()
    {
        static constexpr std::array<unsigned, 8> plain = {0x01, 0x13, 0x29, 0x3b,
                                                          0x87, 0x88, 0x8b, 0x8d};
        const uint64_t offset = tainted();
        switch (pick(6)) {
        case 0: // LOCK CMPXCHG, which uses RAX without naming it.
            return with_memory(1, {0x0f, 0xb1}, any_register(), offset, Sample::data() + 1, 0xf0);
        case 1: // MOVDQU, either way.
            return with_memory(0, {0x0f, 0x6f + 0x10 * pick(2)}, pick(8), offset, some_data(),
                               0xf3);
        case 2: // ADD to AH, CH, DH or BH, which no REX prefix may accompany.
            load(rsi, some_data() - offset);
            put({0x02, modrm(2, 4 + pick(4), rsi)});
            return put_value(offset);
        case 3:
            if (__builtin_cpu_supports("avx")) { // VPXOR, with the base in either half.
                const unsigned base = pick(2) != 0 ? rsi : r9;
                load(base, some_data() - offset);
                put({0xc4, base == rsi ? 0xe1U : 0xc1U, 0x71, 0xef, modrm(2, pick(8), base)});
                return put_value(offset);
            }
            [[fallthrough]];
        default:
            with_memory(pick(2), {plain[pick(8)]}, any_register(), offset, Sample::data() + 1);
        }
    }

    void modrm_or_sib()
    {
        load(rdi, some_data());
        switch (pick(5)) {
        case 0: // or $..ef01,(%rdi)
            put({0x81, 0x0f, 0x01, 0xef, pick(256), pick(256)});
            break;
        case 1: // movb $0xef,1(%rdi,%rcx)
            load(rcx, pick(64));
            put({0xc6, 0x44, 0x0f, 0x01, 0xef});
            break;
        case 2: // palignr $0xef,(%rcx),%mm0; emms
            load(rcx, some_data());
            put({0x0f, 0x3a, 0x0f, 0x01, 0xef, 0x0f, 0x77});
            break;
        case 3: // xor $..d0ae0f,%ebx, whose ModRM byte is F3
            put({0x81, 0xf3, 0x0f, 0xae, 0xd0 + pick(8), pick(256)});
            break;
        default: // add (%rdi),%ecx; add %ebp,%edi
            put({0x03, 0x0f, 0x01, 0xef});
        }
    }

    void rip_relative()
    {
        const unsigned reg = any_register();
        const unsigned form = pick(4);
        if (form == 0)
            put({rex(pick(2), 0, 0, 0), 0x81, modrm(0, pick(8), rbp)});
        else // MOV either way, or LEA.
            put({rex(pick(2), reg, 0, pick(16)), 0x87 + 2 * form, modrm(0, reg, rbp)});
        put_value(Sample::to_data);
        if (form == 0)
            put_value(pick(2) != 0 ? tainted() : random_());
    }

    void branch()
    {
        if (pick(4) != 0)
            put({0xe8});
        else if (pick(3) != 0)
            put({0x0f, 0x80 + pick(16)});
        else
            put({0x70 + pick(16), 5, 0xe9});
        put_value(static_cast<uint64_t>(Sample::to_callee[pick(2)]));
    }

    void indirect_branch()
    {
        switch (pick(4)) {
        case 0: // Through a register, at the end of a run of short instructions.
            load(rdi, some_data());
            load(rdx, Sample::callee());
            put({0xb0, 0x0f, 0xae, 0x28, 0xc8, 0xff, 0xd2});
            break;
        case 1: // Through the stack, with an index that cancels the displacement.
            load(rax, Sample::callee());
            put({0x50});
            load(rbx, uint64_t{0} - 0xef010f);
            put({0xff, 0x94, 0x1c, 0x0f, 0x01, 0xef, 0x00, 0x58});
            break;
        case 2: // Through a RIP-relative slot. The NOPs align it with a pointer.
            while ((position_ + code_.size() + 6) % 8 != 0)
                put({0x90});
            put({0xff, 0x15});
            put_value(0x2cae0f);
            break;
        default:
            with_memory(0, {0xff}, pick(8) != 0 ? 2 : 4, tainted(), Sample::callee_pointer());
        }
    }

    void spanning()
    {
        switch (pick(5)) {
        case 0: // rol $15,%reg; add %ebp,%edi
            put({0xc1, modrm(3, 0, pick(4)), 0x0f, 0x01, 0xef});
            break;
        case 1: // mov $0xae0f,%ax; sub %ecx,%eax
            put({0x66, 0xb8, 0x0f, 0xae, 0x29, 0xc8});
            break;
        case 2: // mov $0xae0ff3..,%eax; rol %al; cmp %ecx,%eax
            put({0xb8, pick(256), 0xf3, 0x0f, 0xae, 0xd0, 0xc0, 0x39, 0xc8});
            break;
        case 3: // mov $15,%al; scasb; test $..,%al
            load(rdi, some_data());
            filler();
            put({0xb0, 0x0f, 0xae, 0xa8, pick(256)});
            break;
        default: // mov $0xae0f,%ax; push $..; call *%rdx; pop %rax
            load(rdx, Sample::callee());
            put({0xeb, 0x00, 0x66, 0xb8, 0x0f, 0xae, 0x6a, pick(256), 0xff, 0xd2, 0x58});
        }
    }

    void stack()
    {
        const unsigned slot = 0x80 + 8 * pick(15);
        if (pick(2) != 0) { // An operation on the red zone.
            put({0x48, 0x81, modrm(1, pick(8), rsp), 0x24, slot});
            return put_value(tainted());
        }
        if (const uint64_t offset = tainted(); pick(2) != 0) {
            with_memory(0, {0xff}, 6, offset, some_data());
        } else {
            put({0x68});
            put_value(offset);
        }
        put({0x58 + pick(4)});
    }

    void filler()
    {
        if (pick(2) != 0)
            put({pick(8) << 3 | 1, modrm(3, pick(4), pick(4))});
        else
            put({0x70 + pick(16), 0}); // Makes the next instruction a branch target.
    }

    std::mt19937_64 random_;
    Bytes code_;
    size_t position_ = 0;
};

} // namespace

Bytes generate_function(const std::vector<uint64_t> &seeds)
{
    Bytes code;
    for (const uint64_t seed : seeds) {
        const Bytes part = Generator(seed).generate(code.size());
        code.insert(code.end(), part.begin(), part.end());
    }
    code.push_back(0xc3);
    return code;
}

} // namespace keywall::inspect
