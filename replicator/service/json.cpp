#include "replicator/service/json.hpp"

#include <cmath>

#include <fmt/core.h>
#include <google/protobuf/util/time_util.h>

#include "base/text/printable.hpp"

namespace ferry::replicator {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

std::string json_string(std::string_view text) {
    std::string quoted = "\"";
    for (const char each : printable(text)) {
        quoted += each == '"' || each == '\\' ? "\\" : "";
        quoted += each;
    }
    return quoted + '"';
}

std::string json_number(double value) {
    return std::isfinite(value) ? fmt::format("{}", value) : "null";
}

// `index` counts only in a repeated field.
std::string json_value(const Message& message, const FieldDescriptor* field, int index) {
    using google::protobuf::Reflection;
    const auto get = [&](auto single, auto repeated) -> decltype(auto) {
        const Reflection& reflection = *message.GetReflection();
        return field->is_repeated() ? (reflection.*repeated)(message, field, index)
                                    : (reflection.*single)(message, field);
    };
    switch (field->cpp_type()) {
        case FieldDescriptor::CPPTYPE_BOOL:
            return get(&Reflection::GetBool, &Reflection::GetRepeatedBool) ? "true" : "false";
        case FieldDescriptor::CPPTYPE_INT32:
            return std::to_string(get(&Reflection::GetInt32, &Reflection::GetRepeatedInt32));
        case FieldDescriptor::CPPTYPE_INT64:
            return std::to_string(get(&Reflection::GetInt64, &Reflection::GetRepeatedInt64));
        case FieldDescriptor::CPPTYPE_UINT32:
            return std::to_string(get(&Reflection::GetUInt32, &Reflection::GetRepeatedUInt32));
        case FieldDescriptor::CPPTYPE_UINT64:
            return std::to_string(get(&Reflection::GetUInt64, &Reflection::GetRepeatedUInt64));
        case FieldDescriptor::CPPTYPE_FLOAT:
            return json_number(get(&Reflection::GetFloat, &Reflection::GetRepeatedFloat));
        case FieldDescriptor::CPPTYPE_DOUBLE:
            return json_number(get(&Reflection::GetDouble, &Reflection::GetRepeatedDouble));
        case FieldDescriptor::CPPTYPE_ENUM:
            return json_string(get(&Reflection::GetEnum, &Reflection::GetRepeatedEnum)->name());
        case FieldDescriptor::CPPTYPE_STRING:
            return json_string(get(&Reflection::GetString, &Reflection::GetRepeatedString));
        case FieldDescriptor::CPPTYPE_MESSAGE: break;
    }
    return json_text(field->is_repeated() ? message.GetReflection()->GetRepeatedMessage(message, field, index)
                                          : message.GetReflection()->GetMessage(message, field));
}

std::string json_field(const Message& message, const FieldDescriptor* field) {
    if (!field->is_repeated()) {
        const bool absent = field->has_presence() && !message.GetReflection()->HasField(message, field);
        return absent ? "null" : json_value(message, field, 0);
    }
    std::string text = "[";
    for (int i = 0; i < message.GetReflection()->FieldSize(message, field); ++i) {
        text += (i == 0 ? "" : ",") + json_value(message, field, i);
    }
    return text + "]";
}

}  // namespace

std::string json_text(const Message& message) {
    if (const auto* const moment = dynamic_cast<const google::protobuf::Timestamp*>(&message)) {
        return json_string(google::protobuf::util::TimeUtil::ToString(*moment));
    }
    std::string text = "{";
    for (int i = 0; i < message.GetDescriptor()->field_count(); ++i) {
        const FieldDescriptor* const field = message.GetDescriptor()->field(i);
        text += fmt::format("{}\"{}\":{}", i == 0 ? "" : ",", field->name(), json_field(message, field));
    }
    return text + "}";
}

}  // namespace ferry::replicator
