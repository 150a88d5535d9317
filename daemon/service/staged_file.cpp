// SPDX-License-Identifier: Apache-2.0
#include "daemon/service/staged_file.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <cstdio>

#include "daemon/base/fd.h"
#include "daemon/base/files.h"
#include "daemon/policy/policy_files.h"

namespace keywall::service {

StagedFile::~StagedFile()
{
    ::unlink(aside().c_str());
}

Result<> StagedFile::stage(std::string_view contents, mode_t mode)
{
    if (const auto present = policy::read_trusted_file(path_, contents.size());
        present && *present == contents)
        return {};
    const Fd file(
        ::open(aside().c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, mode));
    is_staged_ = file && write_all(file.get(), contents) && ::fchmod(file.get(), mode) == 0 &&
                 ::fsync(file.get()) == 0;
    return is_staged_ ? Result<>() : fail_errno("can't write {}", path_);
}

Result<> StagedFile::publish()
{
    if (!std::exchange(is_staged_, false))
        return {};
    const Fd directory(::open(directory_name(path_).c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    if (!directory || ::rename(aside().c_str(), path_.c_str()) != 0 ||
        ::fsync(directory.get()) != 0)
        return fail_errno("can't write {}", path_);
    return {};
}

} // namespace keywall::service
