// SPDX-License-Identifier: Apache-2.0
#include "daemon/base/elf_file.h"

#include <algorithm>
#include <climits>
#include <span>

#include "daemon/base/open_elf.h"
#include "daemon/base/text.h"

namespace keywall {
namespace {

#if defined(__x86_64__)
constexpr int native_machine = EM_X86_64;
#elif defined(__aarch64__)
constexpr int native_machine = EM_AARCH64;
#endif

constexpr size_t most_needed = 1024;

// Goes by segments, as ld.so does: sections may have been stripped.
class Segments {
public:
    Segments(Elf *elf, std::span<const Elf64_Phdr> headers) : elf_(elf), headers_(headers) {}

    template <typename T>
    [[nodiscard]] std::span<const T> chunk(uint64_t offset, size_t size, Elf_Type type) const
    {
        const Elf_Data *data = elf_getdata_rawchunk(elf_, static_cast<int64_t>(offset), size, type);
        if (data == nullptr)
            return {};
        return {static_cast<const T *>(data->d_buf), data->d_size / sizeof(T)};
    }

    [[nodiscard]] std::string text_at(uint64_t address) const
    {
        for (const Elf64_Phdr &header : headers_) {
            const uint64_t inside = address - header.p_vaddr;
            if (header.p_type != PT_LOAD || inside >= header.p_filesz)
                continue;
            const size_t size = std::min<uint64_t>(header.p_filesz - inside, 16UL * PATH_MAX);
            return field_text(chunk<char>(header.p_offset + inside, size, ELF_T_BYTE));
        }
        return "";
    }

    void read_dynamic(const Elf64_Phdr &header, ElfFile &file) const
    {
        const auto entries = chunk<Elf64_Dyn>(header.p_offset, header.p_filesz, ELF_T_DYN);
        const auto value_of = [&](int64_t tag) -> uint64_t {
            for (const Elf64_Dyn &entry : entries) {
                if (entry.d_tag == tag || entry.d_tag == DT_NULL)
                    return entry.d_tag == tag ? entry.d_un.d_val : 0;
            }
            return 0;
        };
        const auto text_of = [&](int64_t tag) {
            return value_of(tag) == 0 ? "" : text_at(value_of(DT_STRTAB) + value_of(tag));
        };
        file.soname = text_of(DT_SONAME);
        file.run_path = text_of(value_of(DT_RUNPATH) != 0 ? DT_RUNPATH : DT_RPATH);
        for (const Elf64_Dyn &entry : entries) {
            if (entry.d_tag == DT_NEEDED && file.needed.size() < most_needed)
                file.needed.push_back(text_at(value_of(DT_STRTAB) + entry.d_un.d_val));
        }
        file.is_library =
            elf64_getehdr(elf_)->e_type == ET_DYN && (value_of(DT_FLAGS_1) & DF_1_PIE) == 0;
    }

private:
    Elf *elf_;
    std::span<const Elf64_Phdr> headers_;
};

bool has_section(Elf *elf, std::string_view wanted)
{
    size_t names = 0;
    if (elf_getshdrstrndx(elf, &names) != 0)
        return false;
    for (Elf_Scn *section = nullptr; (section = elf_nextscn(elf, section)) != nullptr;) {
        const Elf64_Shdr *header = elf64_getshdr(section);
        const char *name = header != nullptr ? elf_strptr(elf, names, header->sh_name) : nullptr;
        if (name != nullptr && name == wanted)
            return true;
    }
    return false;
}

Result<std::vector<std::string>> read_symbols(const std::string &path, const Root &root,
                                              bool (*is_wanted)(const Elf64_Sym &))
{
    const auto opened = open_elf(path, root);
    if (!opened)
        return fail(opened.error());
    Elf *elf = opened->elf.get();
    for (Elf_Scn *section = nullptr; (section = elf_nextscn(elf, section)) != nullptr;) {
        const Elf64_Shdr *header = elf64_getshdr(section);
        if (header == nullptr || header->sh_type != SHT_DYNSYM)
            continue;
        const Elf_Data *data = elf_getdata(section, nullptr);
        if (data == nullptr)
            return not_elf(path);
        std::vector<std::string> names;
        for (const Elf64_Sym &symbol : std::span(static_cast<const Elf64_Sym *>(data->d_buf),
                                                 data->d_size / sizeof(Elf64_Sym))) {
            const char *name = elf_strptr(elf, header->sh_link, symbol.st_name);
            if (name != nullptr && ELF64_ST_BIND(symbol.st_info) != STB_LOCAL && is_wanted(symbol))
                names.emplace_back(name);
        }
        std::sort(names.begin(), names.end());
        return names;
    }
    return fail("{} has no section that lists its symbols", path);
}

} // namespace

Result<ElfFile> read_elf_file(const std::string &path, const Root &root)
{
    const auto opened = open_elf(path, root);
    if (!opened)
        return fail(opened.error());
    Elf *elf = opened->elf.get();
    ElfFile file;
    const Elf64_Ehdr *start = elf64_getehdr(elf);
    file.is_native = start != nullptr && start->e_machine == native_machine;
    if (!file.is_native)
        return file;

    size_t count = 0;
    const Elf64_Phdr *first = elf64_getphdr(elf);
    if (first == nullptr || elf_getphdrnum(elf, &count) != 0)
        return not_elf(path);
    const std::span headers(first, count);
    const Segments segments(elf, headers);
    const uint64_t size = opened->size;
    for (const Elf64_Phdr &header : headers) {
        if (header.p_filesz != 0 &&
            (header.p_offset > size || header.p_filesz > size - header.p_offset))
            return not_elf(path);
        if (header.p_type == PT_INTERP)
            file.interpreter =
                field_text(segments.chunk<char>(header.p_offset, header.p_filesz, ELF_T_BYTE));
        else if (header.p_type == PT_DYNAMIC)
            segments.read_dynamic(header, file);
    }
    // Go's linker always writes this, even with no build id, and strip keeps it.
    file.has_go_runtime = has_section(elf, ".go.buildinfo");
    return file;
}

Result<std::vector<std::string>> read_exported_functions(const std::string &path, const Root &root)
{
    return read_symbols(path, root, [](const Elf64_Sym &symbol) {
        const int type = ELF64_ST_TYPE(symbol.st_info);
        return symbol.st_shndx != SHN_UNDEF && type != STT_OBJECT && type != STT_TLS;
    });
}

Result<std::vector<std::string>> read_imports(const std::string &path)
{
    return read_symbols(path, {},
                        [](const Elf64_Sym &symbol) { return symbol.st_shndx == SHN_UNDEF; });
}

} // namespace keywall
