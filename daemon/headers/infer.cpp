// SPDX-License-Identifier: Apache-2.0
#include "daemon/headers/infer.h"

#include <algorithm>

#include "daemon/base/files.h"
#include "daemon/base/text.h"
#include "daemon/headers/channels.h"
#include "daemon/headers/lengths.h"
#include "daemon/headers/names.h"
#include "sdk/abi/profile.h"

namespace keywall::headers {
namespace {

using Kind = Type::Kind;

constexpr const char *no_size = "if the library writes here, give it a size: out SIZE";

const Record *record_behind(const Type &type)
{
    return type.points_to(Kind::record) ? type.target->record : nullptr;
}

bool is_named(const Slot &slot, std::string_view first, std::string_view second)
{
    const Record *record = record_behind(*slot.type);
    return record != nullptr && (record->name == first || record->name == second);
}

bool has_callbacks(const Record &record)
{
    return std::ranges::any_of(record.fields, [](const Member &field) {
        return !field.is_in_union && field.type->points_to(Kind::function);
    });
}

std::string names_of_callback(const Slot &slot)
{
    return slot.name + " " + slot.type->alias + " " + slot.type->target->alias;
}

// Where a header gives no names, the prototype must do: void *(size_t), or void (void *), each
// perhaps with a context.
bool is_unnamed_like(const Slot &slot, bool allocates)
{
    const Type &function = *slot.type->target;
    const auto sizes = std::ranges::count_if(function.parameters, [](const Member &parameter) {
        return parameter.type->alias == "size_t";
    });
    const auto pointers = std::ranges::count_if(function.parameters, [](const Member &parameter) {
        return parameter.type->points_to(Kind::nothing);
    });
    return slot.name.starts_with("argument") &&
           sizes + pointers == std::ssize(function.parameters) &&
           (allocates ? sizes == 1 : function.target->kind == Kind::nothing && pointers != 0);
}

bool is_allocator(const Slot &slot)
{
    return slot.points_to(Kind::function) && slot.type->target->target->points_to(Kind::nothing) &&
           (has_part(names_of_callback(slot), {"alloc"}) || is_unnamed_like(slot, true));
}

// A function that frees is a hook only beside one that allocates. Alone, it is a destructor.
bool is_hook(const Slot &slot, const Slots &siblings)
{
    const bool is_companion = has_part(names_of_callback(slot), {"free", "dealloc", "strdup"}) ||
                              is_unnamed_like(slot, false);
    return is_allocator(slot) || (is_companion && std::ranges::any_of(siblings, is_allocator));
}

bool is_bytes(const Slot &slot)
{
    return slot.points_to(Kind::nothing) ||
           (slot.points_to(Kind::integer) && slot.type->target->size == 1);
}

bool is_data(const Slot &slot)
{
    return is_bytes(slot) || slot.points_to(Kind::integer) || slot.points_to(Kind::floating);
}

bool is_read_only(const Slot &slot)
{
    return slot.type->target->is_const || (names_input(slot.name) && is_bytes(slot));
}

// A number or a pointer that the receiver writes.
void lend_one(Slot &slot)
{
    const Type &target = *slot.type->target;
    const std::string name = target.kind == Kind::pointer ? "pointer" : number_name(target);
    slot.rule = name.empty() ? "out" : "out " + name;
    slot.size = name.empty() ? std::to_string(target.size) : "";
}

class Inference {
public:
    explicit Inference(Draft &draft) : draft_(draft)
    {
        for (const auto &[name, type] : draft.declarations.functions)
            note_what_it_makes(*type);
    }

    Slots function(const std::string &name, const Type &type)
    {
        Slots slots = slots_of_call(type);
        for (size_t i = 0; i < std::min<size_t>(slots.size(), KW_MAX_ARGUMENTS); i++) {
            if (slots[i].type != nullptr)
                argument(name, slots, i);
        }
        // An "in" buffer matters only where it may overlap one that is written.
        const bool writes = std::ranges::any_of(
            slots, [](const Slot &slot) { return slot.rule != "in" && !slot.size.empty(); });
        for (Slot &slot : slots) {
            if (!writes && slot.rule == "in" && slot.shape.empty())
                slot.rule = slot.size = "";
        }
        if (slots.size() > KW_MAX_ARGUMENTS) {
            slots.resize(KW_MAX_ARGUMENTS);
            slots.back().doubt = "more arguments follow than a gate carries";
        } else if (type.is_variadic && slots.size() < KW_MAX_ARGUMENTS) {
            extend(slots, slots.size() + 1);
            slots.back().doubt = "variable arguments start here; add rules for any that it writes";
        }
        return slots;
    }

    void lend(Slot &slot)
    {
        const Record &record = *slot.type->target->record;
        slot.rule = "out";
        slot.doubt = slot.size = "";
        if (record.size > KW_MAX_DETAILED_SIZE)
            slot.size = std::to_string(record.size);
        else
            slot.shape = shape_of(record);
    }

private:
    // A struct that a function returns, without being given one, is in the library's own memory.
    void note_what_it_makes(const Type &function)
    {
        const Record *made = record_behind(*function.target);
        if (made != nullptr && !function.target->target->is_const &&
            std::ranges::none_of(function.parameters, [&](const Member &parameter) {
                return record_behind(*parameter.type) == made;
            }))
            made_by_library_.insert(made);
    }

    void argument(const std::string &function, Slots &slots, size_t index)
    {
        Slot &slot = slots[index];
        if (slot.is(Kind::integer) && slot.type->size == 4 && slot.type->is_signed &&
            names_descriptor(slot.name)) {
            slot.rule = "descriptor";
        } else if (!slot.is(Kind::pointer) || common(slots, index)) {
            return;
        } else if (is_named(slot, "__va_list_tag", "va_list")) {
            slot.rule = "out";
            slot.size = std::to_string(slot.type->target->size);
            slot.doubt = "a va_list; no rule can lend what its arguments point to";
        } else if (slot.points_to(Kind::record)) {
            struct_argument(function, slot);
        } else if (slot.points_to(Kind::integer) && is_bytes(slot) && names_path(slot.name) &&
                   (slot.type->target->is_const || length_of(slots, index).empty())) {
            const bool writes = has_part(function, {"write", "save", "dump", "encoder", "to_file"});
            slot.rule = writes || names_output(slot.name) ? "written path" : "path";
        } else if (is_data(slot)) {
            data_argument(slots, index);
        } else if (slot.points_to(Kind::pointer) && !slot.type->target->is_const) {
            pointer_argument(slots, index);
        } else if (slot.points_to(Kind::array) && !slot.type->target->is_const &&
                   slot.type->target->size != 0) {
            lend_one(slot);
        }
    }

    // What is the same for an argument and a field.
    bool common(Slots &slots, size_t index)
    {
        Slot &slot = slots[index];
        if (is_named(slot, "FILE", "_IO_FILE")) {
            slot.rule = "stream";
        } else if (slot.points_to(Kind::function) && is_hook(slot, slots)) {
            slot.rule = "hook";
        } else if (slot.points_to(Kind::function)) {
            slot.rule = "callback";
            slot.shape = callback_of(slot);
        }
        return !slot.rule.empty();
    }

    void struct_argument(const std::string &function, Slot &slot)
    {
        const Record &record = *slot.type->target->record;
        if (record.size == 0 || (made_by_library_.contains(&record) && !has_callbacks(record)))
            return;
        if (slot.type->target->is_const) {
            read_struct(slot);
            return;
        }
        lend(slot);
        if (slot.shape.empty() || !has_part(function, {"init", "create"}))
            return;
        // Its buffers, and the structs that it points to, aren't set yet.
        for (const Slot &field : draft_.structs.at(slot.shape).fields) {
            if (!field.size.empty() || draft_.structs.contains(field.shape))
                slot.options += (slot.options.empty() ? "without " : " ") + field.name;
        }
    }

    void read_struct(Slot &slot)
    {
        const Record &record = *slot.type->target->record;
        if (!has_callbacks(record))
            return;
        if (record.size > KW_MAX_STRUCT_SIZE) {
            slot.doubt = "it holds callbacks, and is too large for a rule";
        } else {
            slot.rule = "in";
            slot.shape = shape_of(record);
        }
    }

    static void data_argument(Slots &slots, size_t index)
    {
        Slot &slot = slots[index];
        const bool beside_callback = std::ranges::any_of(
            slots, [](const Slot &other) { return other.points_to(Kind::function); });
        if (slot.points_to(Kind::nothing) && names_context(slot.name))
            return;
        std::string length = is_length(slot) ? "" : length_of(slots, index);
        if (slot.points_to(Kind::nothing) && beside_callback && !has_part(slot.name, {"buf"}))
            return;
        // Two pointers to numbers are more often two results than an array and its length.
        if (!is_bytes(slot) && length.starts_with('*') && !names_length_of(length, slot.name))
            length.clear();
        if (!length.empty()) {
            slot.rule = is_read_only(slot) ? "in" : "out";
            slot.size = scaled(length, element_size(slot));
        } else if (!is_read_only(slot) && is_bytes(slot)) {
            slot.doubt = no_size;
        } else if (!is_read_only(slot)) {
            lend_one(slot);
        }
    }

    static void pointer_argument(Slots &slots, size_t index)
    {
        Slot &slot = slots[index];
        const Type &inner = *slot.type->target->target;
        const std::string length = length_of(slots, index);
        lend_one(slot);
        if (inner.is_const || inner.kind != Kind::integer || length.empty())
            return;
        if (length.starts_with('*') && has_word(slot.name, {"next"})) {
            slot.rule = "pointer to out";
            slot.size = scaled(length, inner.size);
        } else if (!length.starts_with('*')) {
            slot.doubt = "if this is an array of buffers to write: rows COUNT of SIZE";
        }
    }

    void field(Slots &slots, size_t index)
    {
        Slot &slot = slots[index];
        if (!slot.is(Kind::pointer) || common(slots, index))
            return;
        if (const Record *record = record_behind(*slot.type)) {
            if (!has_callbacks(*record) || std::ranges::count(open_, record) != 0 ||
                open_.size() > 1)
                return;
            slot.type->target->is_const ? read_struct(slot) : lend(slot);
            return;
        }
        if (!is_data(slot) || names_context(slot.name))
            return;
        // Most pointers in a struct are the library's own, so only a clear name earns a rule.
        const std::string length = length_of(slots, index);
        const bool is_cursor = has_word(slot.name, {"next"});
        const bool is_output = !is_read_only(slot) && (is_cursor || names_output(slot.name));
        if (!length.empty() && !length.starts_with('*') && (is_output || is_cursor)) {
            slot.rule = !is_output ? "in" : is_cursor ? "cursor" : "out";
            slot.size = scaled(length, element_size(slot));
        } else if (!is_read_only(slot) && is_bytes(slot)) {
            slot.doubt = "if the program points this at a buffer to write: out SIZE";
        }
    }

    std::string shape_of(const Record &record)
    {
        std::set<std::string> taken;
        std::string name = unique_name(record.name.empty() ? "unnamed" : record.name, taken);
        while (draft_.callbacks.contains(name) ||
               (draft_.structs.contains(name) && draft_.structs.at(name).record != &record))
            name = unique_name(name, taken);
        if (!draft_.structs.try_emplace(name, Struct{&record}).second)
            return name;
        Slots fields = slots_of_struct(record);
        open_.push_back(&record);
        for (size_t i = 0; i < fields.size(); i++)
            field(fields, i);
        open_.pop_back();
        Struct &shape = draft_.structs.at(name);
        shape.fields = fields;
        if (std::ranges::any_of(fields, [](const Slot &slot) { return !slot.size.empty(); }))
            shape.state = "unknown";
        return name;
    }

    // Empty if it needs no rules. Only one that fetches data is taken to write its buffer.
    std::string callback_of(const Slot &pointer)
    {
        Slots slots = slots_of_call(*pointer.type->target);
        slots.resize(std::min<size_t>(slots.size(), KW_MAX_ARGUMENTS));
        const bool fetches =
            has_part(names_of_callback(pointer), {"read", "input", "fill", "recv"});
        for (size_t i = 0; i < slots.size(); i++) {
            Slot &slot = slots[i];
            if (!is_data(slot) || slot.type->target->is_const || names_context(slot.name))
                continue;
            const std::string length = is_length(slot) ? "" : length_of(slots, i);
            if (fetches && !length.empty()) {
                slot.rule = "out";
                slot.size = scaled(length, element_size(slot));
            } else if (!is_bytes(slot) && length.empty()) {
                lend_one(slot);
            }
        }
        if (std::ranges::all_of(slots, &std::string::empty, &Slot::rule))
            return "";
        const std::string &alias =
            pointer.type->alias.empty() ? pointer.type->target->alias : pointer.type->alias;
        const auto signature = [](const Slot &slot) { return slot.name + slot.rule + slot.size; };
        for (std::set<std::string> taken;;) {
            std::string name = unique_name(alias.empty() ? pointer.name : alias, taken);
            if (!draft_.structs.contains(name) &&
                std::ranges::equal(draft_.callbacks.try_emplace(name, slots).first->second, slots,
                                   {}, signature, signature))
                return name;
        }
    }

    Draft &draft_;
    std::set<const Record *> made_by_library_;
    std::vector<const Record *> open_; // The structs whose fields are being drafted.
};

// A layout may change with the minor version: "libz.so.1.2.13" gives "1.2".
std::string version_of(const policy::Library &library)
{
    const std::string name = base_name(library.path);
    const size_t at = name.find(".so.");
    if (at == std::string::npos)
        return "";
    const std::string version = name.substr(at + 4);
    return version.substr(0, version.find('.', version.find('.') + 1));
}

// A library uses these when its input is bad, which a run on good input doesn't show.
std::set<std::string> lent_for_errors(const policy::Library &library)
{
    std::set<std::string> lends;
    for (const std::string &name :
         read_imports(library.path).value_or(std::vector<std::string>())) {
        if (name == "stderr" || name == "perror")
            lends.insert("stderr");
        else if (name == "exit")
            lends.insert("exit");
    }
    return lends;
}

} // namespace

Result<Draft> draft_from_headers(const policy::Library &library, const Headers &headers)
{
    const auto exported = read_exported_functions(library.path);
    if (!exported)
        return fail(exported.error());
    auto declarations = read_headers(headers, {exported->begin(), exported->end()});
    if (!declarations)
        return fail(declarations.error());
    Draft draft;
    draft.declarations = std::move(*declarations);
    draft.soname = library.soname;
    draft.fits = version_of(library);
    draft.lends = lent_for_errors(library);
    for (const std::string &name : *exported)
        draft.functions[name] = {};
    // The linker's own symbols.
    for (const char *name : {"__bss_start", "_edata", "_end", "_fini", "_init"})
        draft.functions.erase(name);
    Inference inference(draft);
    for (const auto &[name, type] : draft.declarations.functions)
        draft.functions[name] = {inference.function(name, *type), type};
    count_channels(draft);
    return draft;
}

void lend_struct(Draft &draft, Slot &slot)
{
    Inference(draft).lend(slot);
}

} // namespace keywall::headers
