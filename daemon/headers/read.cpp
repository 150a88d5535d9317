// SPDX-License-Identifier: Apache-2.0
#include "daemon/headers/read.h"

#include <memory>

#include "daemon/base/files.h"
#include "daemon/base/text.h"
#include "daemon/headers/translate.h"

namespace keywall::headers {
namespace {

// Many headers expect their user to have included these.
constexpr const char *prelude = "#include <stdarg.h>\n#include <stddef.h>\n#include <stdint.h>\n"
                                "#include <stdio.h>\n#include <sys/types.h>\n";

class Unit {
public:
    Unit(const Clang &clang, const std::vector<std::string> &files,
         const std::vector<std::string> &flags)
        : clang_(clang), index_(clang.createIndex(0, 0), clang.disposeIndex),
          unit_(nullptr, clang.disposeTranslationUnit)
    {
        std::string source = prelude;
        for (const std::string &file : files)
            source += fmt::format("#include \"{}\"\n", file);
        std::vector<const char *> words{"-xc", "-D_GNU_SOURCE", "-ferror-limit=0", "-w"};
        for (const std::string &flag : flags)
            words.push_back(flag.c_str());
        CXUnsavedFile main{"headers.c", source.c_str(), source.size()};
        unit_.reset(clang.parseTranslationUnit(
            index_.get(), main.Filename, words.data(), static_cast<int>(words.size()), &main, 1,
            CXTranslationUnit_KeepGoing | CXTranslationUnit_SkipFunctionBodies));
    }

    // Empty if there is none.
    [[nodiscard]] std::string first_error() const
    {
        std::string error = unit_ ? "" : "libclang didn't accept the options";
        for (unsigned i = 0; error.empty() && i < clang_.getNumDiagnostics(unit_.get()); i++) {
            CXDiagnostic diagnostic = clang_.getDiagnostic(unit_.get(), i);
            if (clang_.getDiagnosticSeverity(diagnostic) >= CXDiagnostic_Error)
                error = clang_.text(clang_.formatDiagnostic(
                    diagnostic, CXDiagnostic_DisplaySourceLocation | CXDiagnostic_DisplayColumn));
            clang_.disposeDiagnostic(diagnostic);
        }
        return error;
    }

    void add_to(Declarations &declarations, const std::set<std::string> &exported,
                std::set<std::string> &included) const
    {
        if (!unit_)
            return;
        translate(clang_, unit_.get(), exported, declarations);
        std::vector<CXFile> files;
        clang_.getInclusions(
            unit_.get(),
            [](CXFile file, CXSourceLocation *, unsigned, CXClientData list) {
                static_cast<std::vector<CXFile> *>(list)->push_back(file);
            },
            &files);
        for (CXFile file : files)
            included.insert(real_path(clang_.text(clang_.getFileName(file))).value_or(""));
    }

private:
    const Clang &clang_;
    std::unique_ptr<void, void (*)(CXIndex)> index_;
    std::unique_ptr<CXTranslationUnitImpl, void (*)(CXTranslationUnit)> unit_;
};

// Each alone, since two may clash. One that fails so gets a second try after all that didn't, and
// then gives those of its declarations that are sound.
void read_each(const Clang &clang, const Headers &headers, const std::set<std::string> &exported,
               Declarations &declarations)
{
    std::set<std::string> included;
    const auto is_needed = [&](const std::string &file) {
        return !included.contains(file) && declarations.functions.size() < exported.size();
    };
    std::vector<std::string> sound;
    std::vector<std::string> failed;
    for (const std::string &file : headers.files) {
        if (!is_needed(file))
            continue;
        const Unit unit(clang, {file}, headers.flags);
        const bool is_sound = unit.first_error().empty();
        (is_sound ? sound : failed).push_back(file);
        if (is_sound)
            unit.add_to(declarations, exported, included);
    }
    for (const std::string &file : failed) {
        if (!is_needed(file))
            continue;
        std::vector<std::string> files = sound;
        files.push_back(file);
        const Unit unit(clang, files, headers.flags);
        unit.add_to(declarations, exported, included);
        if (const std::string error = unit.first_error(); !error.empty())
            declarations.errors.push_back(error);
    }
}

} // namespace

Result<Declarations> read_headers(const Headers &headers, const std::set<std::string> &exported)
{
    Headers real = headers;
    for (std::string &file : real.files) {
        const auto path = real_path(file);
        if (!path)
            return fail(path.error());
        if (path->find_first_of("\"\n") != std::string::npos)
            return fail("C can't include a file named {}", quote(*path));
        file = *path;
    }
    const auto clang = load_clang();
    if (!clang)
        return fail(clang.error());

    Declarations declarations;
    if (real.were_found) {
        read_each(*clang, real, exported, declarations);
    } else {
        const Unit unit(*clang, real.files, real.flags);
        if (const std::string error = unit.first_error(); !error.empty())
            return fail("{}; the header may need -I, -D, or another --header before it", error);
        std::set<std::string> included;
        unit.add_to(declarations, exported, included);
    }
    if (declarations.functions.empty())
        return fail("{} declares no C function that the library exports{}",
                    real.files.size() == 1 ? real.files.front() : "the set of headers",
                    declarations.errors.empty() ? "" : ": " + declarations.errors.front());
    return declarations;
}

} // namespace keywall::headers
