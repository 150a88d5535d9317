// SPDX-License-Identifier: Apache-2.0
#include "daemon/cli/scan_input.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "daemon/base/fd.h"
#include "daemon/base/text.h"
#include "sdk/inspect/output.h"
#include "sdk/inspect/zydis.h"

namespace keywall::cli {

namespace {
constexpr kw_zydis zydis = KW_ZYDIS_LINKED;
}

void Inspector::Unmap::operator()(void *start) const
{
    ::munmap(start, size);
}

Inspector::Inspector() : scratch_(std::make_unique_for_overwrite<char[]>(KW_PLAN_SCRATCH_SIZE))
{
    options_.zydis = &zydis;
    options_.scanner = kw_best_scanner();
    options_.inspect = true;
}

Result<> Inspector::open(const std::string &path)
{
    path_ = path;
    image_.reset();
    // Without O_NONBLOCK, opening a FIFO would wait for a writer.
    const Fd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
    struct stat status {};
    if (!file || ::fstat(file.get(), &status) != 0)
        return fail_errno("{}: can't read it", path);
    if (!S_ISREG(status.st_mode))
        return fail("{}: not a regular file", path);
    mode_ = status.st_mode;

    const auto size = static_cast<size_t>(status.st_size);
    if (size != 0) {
        void *start = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.get(), 0);
        if (start == MAP_FAILED)
            return fail_errno("{}: can't map it", path);
        image_ = {start, Unmap{size}};
    }
    if (const char *error = kw_elf_open(&elf_, image_.get(), size))
        return fail("{}: {}", path, error);
    return {};
}

Result<kw_plan> Inspector::survey()
{
    kw_plan plan;
    if (const char *error =
            kw_plan_survey(&plan, &elf_, &options_, scratch_.get(), KW_PLAN_SCRATCH_SIZE))
        return fail("{}: {}", path_, error);
    return plan;
}

Result<kw_plan> Inspector::plan()
{
    const uint64_t address = kw_output_trampoline_address(&elf_);
    kw_plan plan;
    const char *error =
        kw_plan_prepare(&plan, &elf_, &options_, scratch_.get(), KW_PLAN_SCRATCH_SIZE);
    if (error == nullptr)
        error = kw_plan_finish(&plan, address, address);
    if (error != nullptr)
        return fail("{}: {}", path_, error);
    return plan;
}

std::string describe(const std::string &path, const kw_site &site)
{
    return fmt::format("{}: offset {:#x}: {} ({})", printable(path), site.offset,
                       kw_sequence_name(site.sequence), kw_site_kind_name(site.kind));
}

Json &write_site(Json &json, const std::string &path, const kw_site &site)
{
    json.key("file").string(path).key("offset").number(site.offset);
    json.key("instruction").string(kw_sequence_name(site.sequence));
    return json.key("kind").string(kw_site_kind_name(site.kind));
}

} // namespace keywall::cli
