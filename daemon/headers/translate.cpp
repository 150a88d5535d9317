// SPDX-License-Identifier: Apache-2.0
#include "daemon/headers/translate.h"

#include <algorithm>

namespace keywall::headers {
namespace {

using Kind = Type::Kind;
using Cursors = std::vector<CXCursor>;

class Translator {
public:
    Translator(const Clang &clang, Declarations &declarations) : clang_(clang), out_(declarations)
    {
    }

    [[nodiscard]] Cursors children(CXCursor parent, CXCursorKind kind) const
    {
        Cursors all;
        clang_.visitChildren(
            parent,
            [](CXCursor child, CXCursor, CXClientData list) {
                static_cast<Cursors *>(list)->push_back(child);
                return CXChildVisit_Continue;
            },
            &all);
        std::erase_if(all, [&](const CXCursor &child) { return child.kind != kind; });
        return all;
    }

    // "owner" is the declaration that spells the type out, and so names any parameters in it.
    const Type *convert(CXType written, CXCursor owner)
    {
        Type &type = out_.types.emplace_back();
        const CXType canonical = clang_.getCanonicalType(written);
        type.is_const = clang_.isConstQualifiedType(canonical) != 0;
        while (written.kind == CXType_Typedef || written.kind == CXType_Elaborated) {
            if (written.kind == CXType_Elaborated) {
                written = clang_.Type_getNamedType(written);
                continue;
            }
            owner = clang_.getTypeDeclaration(written);
            if (type.alias.empty())
                type.alias = name_of(owner);
            written = clang_.getTypedefDeclUnderlyingType(owner);
        }
        if (written.kind != canonical.kind)
            written = canonical;
        if (written.kind == CXType_Enum)
            written = clang_.getCanonicalType(
                clang_.getEnumDeclIntegerType(clang_.getTypeDeclaration(written)));
        type.size = size_of(canonical);
        fill(type, written, owner);
        return &type;
    }

private:
    [[nodiscard]] std::string name_of(CXCursor cursor) const
    {
        return clang_.text(clang_.getCursorSpelling(cursor));
    }

    [[nodiscard]] uint64_t size_of(CXType type) const
    {
        return std::max(clang_.Type_getSizeOf(type), 0LL);
    }

    void fill(Type &type, CXType written, CXCursor owner)
    {
        switch (written.kind) {
        case CXType_Void:
            break;
        case CXType_Float:
        case CXType_Double:
        case CXType_LongDouble:
        case CXType_Complex:
        case CXType_Vector:
            type.kind = Kind::floating;
            break;
        case CXType_Pointer:
            type.kind = Kind::pointer;
            type.target = convert(clang_.getPointeeType(written), owner);
            break;
        case CXType_ConstantArray:
        case CXType_IncompleteArray:
        case CXType_VariableArray:
            type.kind = Kind::array;
            type.target = convert(clang_.getArrayElementType(written), owner);
            break;
        case CXType_Record:
            type.kind = Kind::record;
            type.record = record_of(written, type.alias);
            break;
        case CXType_FunctionProto:
        case CXType_FunctionNoProto:
            fill_function(type, written, owner);
            break;
        default:
            type.kind = Kind::integer;
            type.is_signed = written.kind >= CXType_Char_S && written.kind <= CXType_Int128;
        }
    }

    void fill_function(Type &type, CXType written, CXCursor owner)
    {
        type.kind = Kind::function;
        type.is_variadic = clang_.isFunctionTypeVariadic(written) != 0;
        type.target = convert(clang_.getResultType(written), owner);
        const Cursors named = children(owner, CXCursor_ParmDecl);
        const size_t count = std::max(clang_.getNumArgTypes(written), 0);
        for (unsigned i = 0; i < count; i++) {
            const bool has_name = named.size() == count;
            const Type *parameter =
                convert(clang_.getArgType(written, i), has_name ? named[i] : owner);
            type.parameters.push_back({has_name ? name_of(named[i]) : "", decayed(parameter)});
        }
    }

    // An array parameter becomes a pointer. One of a known length points to the whole array.
    const Type *decayed(const Type *type)
    {
        if (type->kind != Kind::array && type->kind != Kind::function)
            return type;
        const bool is_whole = type->kind == Kind::function || type->size > type->target->size;
        Type &target = out_.types.emplace_back(is_whole ? *type : *type->target);
        target.is_const |= type->is_const;
        Type &pointer = out_.types.emplace_back();
        pointer.kind = Kind::pointer;
        pointer.size = sizeof(void *);
        pointer.target = &target;
        return &pointer;
    }

    const Record *record_of(CXType written, const std::string &alias)
    {
        const CXCursor declaration = clang_.getTypeDeclaration(written);
        Record &record =
            out_.records[clang_.text(clang_.getTypeSpelling(clang_.getCursorType(declaration)))];
        if (record.name.empty())
            record.name = alias.empty() ? name_of(declaration) : alias;
        if (record.size == 0 && size_of(written) != 0 &&
            clang_.isInvalidDeclaration(declaration) == 0) {
            record.size = size_of(written);
            add_fields(record, written, {});
        }
        return &record;
    }

    void add_fields(Record &record, CXType written, const Member &outer)
    {
        Cursors fields;
        clang_.Type_visitFields(
            written,
            [](CXCursor field, CXClientData list) {
                static_cast<Cursors *>(list)->push_back(field);
                return CXVisit_Continue;
            },
            &fields);
        const bool is_union = clang_.getTypeDeclaration(written).kind == CXCursor_UnionDecl;
        for (const CXCursor &field : fields) {
            const long long bits = clang_.Cursor_getOffsetOfField(field);
            if (bits < 0 || clang_.Cursor_isBitField(field) != 0)
                continue;
            Member member{name_of(field), nullptr, outer.offset + bits / 8,
                          outer.is_in_union || is_union};
            const CXType type = clang_.getCursorType(field);
            const CXType canonical = clang_.getCanonicalType(type);
            // Newer versions of libclang describe an anonymous member in words.
            if (member.name.empty() || member.name.find(' ') != std::string::npos)
                member.name = outer.name;
            else if (!outer.name.empty())
                member.name = outer.name + "_" + member.name;
            if (canonical.kind == CXType_Record) {
                add_fields(record, canonical, member);
            } else {
                member.type = convert(type, field);
                record.fields.push_back(member);
            }
        }
    }

    const Clang &clang_;
    Declarations &out_;
};

} // namespace

void translate(const Clang &clang, CXTranslationUnit unit, const std::set<std::string> &wanted,
               Declarations &declarations)
{
    Translator translator(clang, declarations);
    for (const CXCursor &function :
         translator.children(clang.getTranslationUnitCursor(unit), CXCursor_FunctionDecl)) {
        if (clang.isInvalidDeclaration(function) != 0)
            continue;
        const std::string symbol = clang.text(clang.Cursor_getMangling(function));
        if (wanted.contains(symbol) && !declarations.functions.contains(symbol))
            declarations.functions[symbol] =
                translator.convert(clang.getCursorType(function), function);
    }
}

} // namespace keywall::headers
