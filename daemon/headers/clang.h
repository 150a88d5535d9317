// SPDX-License-Identifier: Apache-2.0
// libclang, loaded when it is first needed, so that the package only suggests it.
#pragma once

#include <clang-c/Index.h>

#include "daemon/base/result.h"

#define KEYWALL_CLANG_FUNCTIONS(each)                                                              \
    each(createIndex) each(disposeIndex) each(parseTranslationUnit) each(disposeTranslationUnit)   \
        each(getNumDiagnostics) each(getDiagnostic) each(getDiagnosticSeverity)                    \
            each(formatDiagnostic) each(disposeDiagnostic) each(getInclusions) each(getFileName)   \
                each(getCString) each(disposeString) each(getTranslationUnitCursor)                \
                    each(visitChildren) each(getCursorSpelling) each(getCursorType)                \
                        each(isInvalidDeclaration) each(Cursor_getMangling)                        \
                            each(Cursor_getOffsetOfField) each(Cursor_isBitField)                  \
                                each(getCanonicalType) each(getTypeDeclaration)                    \
                                    each(getTypeSpelling) each(getTypedefDeclUnderlyingType)       \
                                        each(getEnumDeclIntegerType) each(getPointeeType)          \
                                            each(getArrayElementType) each(getResultType)          \
                                                each(getNumArgTypes) each(getArgType)              \
                                                    each(isConstQualifiedType)                     \
                                                        each(isFunctionTypeVariadic)               \
                                                            each(Type_getNamedType)                \
                                                                each(Type_getSizeOf)               \
                                                                    each(Type_visitFields)

namespace keywall::headers {

// Each member is libclang's function of that name, less "clang_".
struct Clang {
#define KEYWALL_DECLARE(name) decltype(&clang_##name) name; // NOLINT(bugprone-macro-parentheses)
    KEYWALL_CLANG_FUNCTIONS(KEYWALL_DECLARE)
#undef KEYWALL_DECLARE

    // Disposes of the string.
    [[nodiscard]] std::string text(CXString string) const;
};

Result<Clang> load_clang();

} // namespace keywall::headers
