// SPDX-License-Identifier: Apache-2.0
// protobuf's own JSON would put paths in base64 and 64-bit numbers in quotes.
#include "daemon/cli/message_json.h"

#include <stdexcept>

#include <fmt/core.h>

#include "daemon/api/words.h"

namespace keywall::cli {
namespace {

using Field = google::protobuf::FieldDescriptor;
using google::protobuf::Message;

// "index" counts only for a repeated field.
void write_value(Json &json, const Message &message, const Field *field, int index)
{
    using Reflection = google::protobuf::Reflection;
    const Reflection &reflection = *message.GetReflection();
    const auto get = [&](auto single, auto repeated) -> decltype(auto) {
        return field->is_repeated() ? (reflection.*repeated)(message, field, index)
                                    : (reflection.*single)(message, field);
    };
    switch (field->cpp_type()) {
    case Field::CPPTYPE_INT32:
        json.number(get(&Reflection::GetInt32, &Reflection::GetRepeatedInt32));
        break;
    case Field::CPPTYPE_UINT32:
        json.number(get(&Reflection::GetUInt32, &Reflection::GetRepeatedUInt32));
        break;
    case Field::CPPTYPE_UINT64:
        json.number(get(&Reflection::GetUInt64, &Reflection::GetRepeatedUInt64));
        break;
    case Field::CPPTYPE_BOOL:
        json.boolean(get(&Reflection::GetBool, &Reflection::GetRepeatedBool));
        break;
    case Field::CPPTYPE_STRING:
        json.string(get(&Reflection::GetString, &Reflection::GetRepeatedString));
        break;
    case Field::CPPTYPE_ENUM: {
        const auto *value = field->enum_type()->FindValueByNumber(
            get(&Reflection::GetEnumValue, &Reflection::GetRepeatedEnumValue));
        json.string(api::word_for(value != nullptr ? value->name() : ""));
        break;
    }
    case Field::CPPTYPE_MESSAGE:
        write_fields(json.begin_object(), field->is_repeated()
                                              ? reflection.GetRepeatedMessage(message, field, index)
                                              : reflection.GetMessage(message, field))
            .end_object();
        break;
    default:
        throw std::logic_error(field->full_name() + " has a type with no form in JSON");
    }
}

// Returns whether the field is one of those where the JSON differs from the API.
bool write_exception(Json &json, const Message &message, const Field *field)
{
    using google::protobuf::DynamicCastToGenerated;
    const std::string &name = field->name();
    const auto *event = DynamicCastToGenerated<v1::Event>(&message);
    const auto *policy = DynamicCastToGenerated<v1::Policy>(&message);
    const auto *domain = DynamicCastToGenerated<v1::Domain>(&message);
    const auto *open = DynamicCastToGenerated<v1::OpenGuards>(&message);

    if (event != nullptr && name == "unix_nanos")
        json.key("time").string(api::time_of(*event));
    else if (policy != nullptr && name == "audit")
        json.key("mode").string(api::mode_of(*policy));
    else if (domain != nullptr && name == "pkey" && domain->pkey() == 0)
        json.key(name).null();
    else // Those that are left out.
        return (domain != nullptr && name == "requested" && domain->kind() != v1::KIND_SDK) ||
               (open != nullptr && name == "detail" && open->detail().empty()) ||
               (name == "kernel" && !message.GetReflection()->HasField(message, field));
    return true;
}

} // namespace

Json &write_fields(Json &json, const Message &message)
{
    const auto &type = *message.GetDescriptor();
    const auto &reflection = *message.GetReflection();
    for (int i = 0; i < type.field_count(); i++) {
        const Field *field = type.field(i);
        if (write_exception(json, message, field))
            continue;
        json.key(field->name());
        if (field->is_repeated()) {
            json.begin_array();
            for (int index = 0; index < reflection.FieldSize(message, field); index++)
                write_value(json, message, field, index);
            json.end_array();
        } else if (field->has_presence() && !reflection.HasField(message, field)) {
            json.null();
        } else {
            write_value(json, message, field, 0);
        }
    }
    return json;
}

void print_json(const Message &message)
{
    Json json;
    fmt::print("{}\n", write_fields(json.begin_object(), message).end_object().text());
}

} // namespace keywall::cli
