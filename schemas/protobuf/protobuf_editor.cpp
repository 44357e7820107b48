#include <set>

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <google/protobuf/text_format.h>

#include "schemas/protobuf/protobuf_schema.hpp"

namespace ferry::schemas {
namespace {

using proto_field = pb::FieldDescriptor;

// One value of a field, which may be repeated.
struct proto_slot {
    pb::Message& message;
    const proto_field* field;
    int index = -1;

    [[nodiscard]] const pb::Reflection& access() const { return *message.GetReflection(); }

    [[nodiscard]] pb::Message& inner() const {
        return index < 0 ? *access().MutableMessage(&message, field)
                         : *access().MutableRepeatedMessage(&message, field, index);
    }

    [[nodiscard]] std::string text() const {
        if (field->cpp_type() == proto_field::CPPTYPE_STRING) {
            return index < 0 ? access().GetString(message, field)
                             : access().GetRepeatedString(message, field, index);
        }
        std::string shown;
        pb::TextFormat::PrintFieldValueToString(message, field, index, &shown);
        return shown;
    }

    template <class T, class Single, class Repeated>
    void set(T value, Single single, Repeated repeated) const {
        if (index < 0) {
            (access().*single)(&message, field, std::move(value));
        } else {
            (access().*repeated)(&message, field, index, std::move(value));
        }
    }

    void set_text(std::string value) const {
        set(std::move(value), &pb::Reflection::SetString, &pb::Reflection::SetRepeatedString);
    }
};

class protobuf_editor {
public:
    explicit protobuf_editor(const field_rule& rule) : rule_{rule} {}

    result<> visit(pb::Message& message, const path_tree& at) {
        const pb::Descriptor& type = *message.GetDescriptor();
        TRY(check_all_is_known(message, at));
        for (int index = 0; index < type.field_count(); ++index) {
            if (const path_tree* next = at.step(type.field(index)->name())) {
                TRY(visit_field(message, type.field(index), *next));
            }
        }
        return {};
    }

    std::size_t hits = 0;

private:
    // A value of the wrong type is kept among the unknown fields, and so is all of a type that is not known.
    [[nodiscard]] result<> check_all_is_known(const pb::Message& message, const path_tree& at) const {
        const pb::Descriptor& type = *message.GetDescriptor();
        const pb::UnknownFieldSet& unknown = message.GetReflection()->GetUnknownFields(message);
        for (int index = 0; rule_.conceals() && index < unknown.field_count(); ++index) {
            const proto_field* field = type.FindFieldByNumber(unknown.field(index).number());
            if (field == nullptr || at.step(field->name()) != nullptr) {
                return fail(error_kind::malformed,
                            "on the way to {}, it has a field that does not fit its Protobuf schema",
                            at.path);
            }
        }
        return type.full_name() == "google.protobuf.Any" && at.step("value") == nullptr
                   ? rule_.check_text_at(at)
                   : result<>{};
    }

    result<> visit_field(pb::Message& message, const proto_field* field, const path_tree& at) {
        const pb::Reflection& access = *message.GetReflection();
        const bool is_set =
            field->is_repeated() ? access.FieldSize(message, field) > 0 : access.HasField(message, field);
        // A zero is not written, but is a value all the same.
        if (!is_set &&
            (field->is_repeated() || field->has_presence() || rule_.action != field_action::match)) {
            return {};
        }
        hits += rule_.renames(&at) ? 1 : 0;
        if (rule_.drops(&at) || (at.is_end && rule_.action == field_action::mask && field->is_repeated())) {
            ++hits;
            access.ClearField(&message, field);
            return {};
        }
        if (field->is_map() && !rule_.acts_at(at)) {
            return visit_entries(message, field, at);
        }
        if (!field->is_repeated()) {
            return visit_value({message, field}, at);
        }
        for (int index = 0; index < access.FieldSize(message, field); ++index) {
            TRY(visit_value({message, field, index}, at));
        }
        return {};
    }

    result<> visit_entries(pb::Message& message, const proto_field* field, const path_tree& at) {
        const pb::Reflection& access = *message.GetReflection();
        const proto_field* keys = field->message_type()->map_key();
        std::set<std::string> names;
        for (int index = access.FieldSize(message, field) - 1; index >= 0; --index) {
            pb::Message& entry = proto_slot{message, field, index}.inner();
            const proto_slot key{entry, keys};
            const path_tree* next = at.step(key.text());
            if (rule_.drops(next)) {
                ++hits;
                access.SwapElements(&message, field, index, access.FieldSize(message, field) - 1);
                access.RemoveLast(&message, field);
                continue;
            }
            if (rule_.renames(next) && keys->cpp_type() == proto_field::CPPTYPE_STRING) {
                key.set_text(next->new_name);
            }
            if (rule_.action == field_action::rename && !names.insert(key.text()).second) {
                return field_rule::name_is_taken(next != nullptr ? *next : at);
            }
            TRY(next == nullptr ? result<>{} : visit_field(entry, field->message_type()->map_value(), *next));
        }
        return {};
    }

    result<> visit_value(const proto_slot& slot, const path_tree& at) {
        const bool is_message = slot.field->cpp_type() == proto_field::CPPTYPE_MESSAGE;
        if (!rule_.acts_at(at)) {
            const bool is_text = slot.field->cpp_type() == proto_field::CPPTYPE_STRING;
            return is_message ? visit(slot.inner(), at) : is_text ? rule_.check_text_at(at) : result<>{};
        }
        if (is_message) {
            return act_on_message(slot.inner(), at);
        }
        if (rule_.action == field_action::match) {
            hits += rule_.accepts(slot.text()) ? 1 : 0;
            return {};
        }
        ++hits;
        return replace(slot, at);
    }

    result<> act_on_message(pb::Message& message, const path_tree& at) {
        const pb::Descriptor& type = *message.GetDescriptor();
        // StringValue and its like stand for the one value in them.
        const bool is_wrapper = type.file()->name() == "google/protobuf/wrappers.proto";
        if (rule_.action != field_action::mask && !is_wrapper) {
            return rule_.action == field_action::hash ? field_rule::cannot_hash(at) : result<>{};
        }
        if (rule_.conceals()) {
            message.GetReflection()->MutableUnknownFields(&message)->Clear();
        }
        for (int index = 0; index < type.field_count(); ++index) {
            TRY(visit_field(message, type.field(index), at));
        }
        return {};
    }

    result<> replace(const proto_slot& slot, const path_tree& at) const {
        using enum proto_field::CppType;
        using access = pb::Reflection;
        const auto narrow = [&] { return rule_.number_for(slot.text(), field_rule::int_bits); };
        const auto wide = [&] { return rule_.number_for(slot.text(), field_rule::long_bits); };
        switch (slot.field->cpp_type()) {
            case CPPTYPE_STRING: slot.set_text(rule_.text_for(slot.text())); return {};
            case CPPTYPE_INT32:
                slot.set(static_cast<std::int32_t>(narrow()), &access::SetInt32, &access::SetRepeatedInt32);
                return {};
            case CPPTYPE_UINT32:
                slot.set(static_cast<std::uint32_t>(narrow()), &access::SetUInt32,
                         &access::SetRepeatedUInt32);
                return {};
            case CPPTYPE_INT64: slot.set(wide(), &access::SetInt64, &access::SetRepeatedInt64); return {};
            case CPPTYPE_UINT64:
                slot.set(static_cast<std::uint64_t>(wide()), &access::SetUInt64, &access::SetRepeatedUInt64);
                return {};
            default: break;
        }
        if (rule_.action == field_action::hash) {
            return field_rule::cannot_hash(at);
        }
        // Set and not cleared, since it may be required, or choose a oneof.
        switch (slot.field->cpp_type()) {
            case CPPTYPE_DOUBLE: slot.access().SetDouble(&slot.message, slot.field, 0); break;
            case CPPTYPE_FLOAT: slot.access().SetFloat(&slot.message, slot.field, 0); break;
            case CPPTYPE_BOOL: slot.access().SetBool(&slot.message, slot.field, false); break;
            default: slot.access().SetEnum(&slot.message, slot.field, slot.field->enum_type()->value(0));
        }
        return {};
    }

    const field_rule& rule_;
};

}  // namespace

result<std::size_t> protobuf_schema::edit(const field_rule& rule, std::string_view payload,
                                          std::string& into) const {
    std::string_view body = payload;
    TRY_ASSIGN(const auto message, take_message(body));
    protobuf_editor editor{rule};
    TRY(editor.visit(*message, rule.paths));

    // Written afresh even without a hit: a field that occurs twice has a first value that nothing has seen.
    into += payload.substr(0, payload.size() - body.size());
    const pb::LogSilencer quiet;
    pb::io::StringOutputStream sink{&into};
    pb::io::CodedOutputStream output{&sink};
    output.SetSerializationDeterministic(true);
    message->SerializePartialToCodedStream(&output);
    return editor.hits;
}

}  // namespace ferry::schemas
