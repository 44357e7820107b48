#include <set>

#include "schemas/protobuf/protobuf_schema.hpp"

namespace ferry::schemas {
namespace {

// Types of one family are written alike.
int wire_family(const pb::FieldDescriptor& field) {
    using enum pb::FieldDescriptor::Type;
    switch (field.type()) {
        case TYPE_INT64:
        case TYPE_UINT32:
        case TYPE_UINT64:
        case TYPE_BOOL:
        case TYPE_ENUM: return TYPE_INT32;
        case TYPE_SINT64: return TYPE_SINT32;
        case TYPE_BYTES: return TYPE_STRING;
        case TYPE_SFIXED32: return TYPE_FIXED32;
        case TYPE_SFIXED64: return TYPE_FIXED64;
        default: return field.type();
    }
}

// The rules of Confluent's registry: fields go by their numbers, and messages and oneofs by their names.
class message_comparison {
public:
    result<> check(const pb::Descriptor* reader, const pb::Descriptor& writer, int depth) {
        TRY(effort_.spend(depth));
        if (reader == nullptr) {
            return fail(error_kind::refused, "the reader lacks the message {}", writer.full_name());
        }
        if (!compared_.insert({reader, &writer}).second) {
            return {};
        }
        for (int index = 0; index < writer.nested_type_count(); ++index) {
            const pb::Descriptor& nested = *writer.nested_type(index);
            TRY(nested.options().map_entry()
                    ? result<>{}
                    : check(reader->FindNestedTypeByName(nested.name()), nested, depth + 1));
        }
        for (int index = 0; index < writer.field_count(); ++index) {
            TRY(check_field(reader->FindFieldByNumber(writer.field(index)->number()), *writer.field(index),
                            *reader, depth + 1));
        }
        for (int index = 0; index < reader->field_count(); ++index) {
            const pb::FieldDescriptor& field = *reader->field(index);
            const pb::FieldDescriptor* written = writer.FindFieldByNumber(field.number());
            if (field.is_required() && (written == nullptr || !written->is_required())) {
                return fail(error_kind::refused, "only the reader requires {}", field.full_name());
            }
        }
        for (int index = 0; index < reader->real_oneof_decl_count(); ++index) {
            TRY(check_oneof(*reader->oneof_decl(index), writer));
        }
        return {};
    }

private:
    result<> check_field(const pb::FieldDescriptor* read, const pb::FieldDescriptor& written,
                         const pb::Descriptor& reader, int depth) {
        if (read == nullptr) {
            const pb::OneofDescriptor* group = written.real_containing_oneof();
            const bool is_needed = written.is_required() ||
                                   (group != nullptr && reader.FindOneofByName(group->name()) != nullptr);
            return is_needed ? fail(error_kind::refused,
                                    "the reader lacks {}, which is required or part of a oneof",
                                    written.full_name())
                             : result<>{};
        }
        const pb::Descriptor* ours = read->message_type();
        const pb::Descriptor* theirs = written.message_type();
        const bool is_alike =
            wire_family(*read) == wire_family(written) && read->is_map() == written.is_map() &&
            (ours == nullptr || read->is_map() || ours->full_name() == theirs->full_name()) &&
            written.is_packable() == read->is_packable();
        if (!is_alike) {
            return fail(error_kind::refused, "field {} of {} has another type", written.number(),
                        reader.full_name());
        }
        return ours == nullptr ? result<>{} : check(ours, *theirs, depth);
    }

    // The reader would keep only one of two fields that the writer may both set.
    static result<> check_oneof(const pb::OneofDescriptor& group, const pb::Descriptor& writer) {
        std::set<const void*> independent;
        for (int index = 0; index < group.field_count(); ++index) {
            if (const pb::FieldDescriptor* written = writer.FindFieldByNumber(group.field(index)->number())) {
                const void* const its_group = written->real_containing_oneof();
                independent.insert(its_group != nullptr ? its_group : written);
            }
        }
        if (independent.size() > 1) {
            return fail(error_kind::refused, "the oneof {} joins fields that the writer has apart",
                        group.full_name());
        }
        return {};
    }

    effort effort_;
    std::set<std::pair<const pb::Descriptor*, const pb::Descriptor*>> compared_;
};

}  // namespace

result<> protobuf_schema::check_reads_its_kind(const schema& writer) const {
    const pb::FileDescriptor& ours = *files_.back();
    const pb::FileDescriptor& theirs = *static_cast<const protobuf_schema&>(writer).files_.back();
    if (ours.package() != theirs.package()) {
        return fail(error_kind::refused, "the packages differ");
    }
    message_comparison comparison;
    for (int index = 0; index < theirs.message_type_count(); ++index) {
        const pb::Descriptor& written = *theirs.message_type(index);
        TRY(comparison.check(ours.FindMessageTypeByName(written.name()), written, 0));
    }
    return {};
}

}  // namespace ferry::schemas
