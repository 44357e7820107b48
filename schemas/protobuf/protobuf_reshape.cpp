#include <set>

#include "base/text/base64.hpp"
#include "schemas/protobuf/protobuf_schema.hpp"

namespace ferry::schemas {
namespace {

pb::DescriptorProto& declaration_of(const pb::Descriptor& type, pb::FileDescriptorProto& file) {
    return type.containing_type() == nullptr
               ? *file.mutable_message_type(type.index())
               : *declaration_of(*type.containing_type(), file).mutable_nested_type(type.index());
}

// A record has numbers and no names, so renaming changes only the schema. Dropping changes only the records,
// unless the field is required. A payload may be of any message in the file, so the paths start at each.
class protobuf_reshaper {
public:
    protobuf_reshaper(const pb::FileDescriptor& own, const field_rule& rule) : own_{own}, rule_{rule} {
        own.CopyTo(&file);
    }

    result<> visit(const pb::Descriptor& type, const path_tree& at, int depth) {
        TRY(effort_.spend(depth));
        if (!visited_.insert({&type, &at}).second) {
            return {};
        }
        for (int index = 0; index < type.field_count(); ++index) {
            const pb::FieldDescriptor& field = *type.field(index);
            if (const path_tree* next = at.step(field.name())) {
                TRY(change(field, *next));
                TRY(rule_.drops(next) ? result<>{} : visit_inside(field, *next, depth + 1));
            }
        }
        return {};
    }

    result<> visit_as_root(const pb::Descriptor& type) {
        for (int index = 0; index < type.nested_type_count(); ++index) {
            TRY(type.nested_type(index)->options().map_entry() ? result<>{}
                                                               : visit_as_root(*type.nested_type(index)));
        }
        return visit(type, rule_.paths, 0);
    }

    pb::FileDescriptorProto file;
    bool has_changes = false;

private:
    result<> visit_inside(const pb::FieldDescriptor& field, const path_tree& at, int depth) {
        if (!field.is_map()) {
            return field.message_type() == nullptr ? result<>{} : visit(*field.message_type(), at, depth);
        }
        const pb::FieldDescriptor& values = *field.message_type()->map_value();
        for (const path_tree& next : at.named) {
            TRY(visit_inside(values, next, depth));
        }
        return at.any ? visit_inside(values, *at.any, depth) : result<>{};
    }

    result<> change(const pb::FieldDescriptor& field, const path_tree& at) {
        if (!rule_.renames(&at) && !(rule_.drops(&at) && field.is_required())) {
            return {};
        }
        if (field.file() != &own_) {
            return fail(error_kind::unsupported,
                        "{} is declared in {}, which other schemas may import too. Mask it instead", at.path,
                        field.file()->name());
        }
        has_changes = true;
        pb::DescriptorProto& message = declaration_of(*field.containing_type(), file);
        pb::FieldDescriptorProto& declared = *message.mutable_field(field.index());
        if (rule_.drops(&at)) {
            declared.set_label(pb::FieldDescriptorProto::LABEL_OPTIONAL);
            return {};
        }
        if (field.containing_type()->FindFieldByName(at.new_name) != nullptr) {
            return field_rule::name_is_taken(at);
        }
        declared.set_name(at.new_name);
        declared.clear_json_name();
        if (field.is_map()) {
            rename_entries(*message.mutable_nested_type(field.message_type()->index()), declared);
        }
        return {};
    }

    // A map's type must be named after its field: by_name has ByNameEntry.
    static void rename_entries(pb::DescriptorProto& entries, pb::FieldDescriptorProto& map) {
        std::string name;
        bool starts_word = true;
        for (const char letter : map.name()) {
            if (letter != '_') {
                name += starts_word ? static_cast<char>(std::toupper(static_cast<unsigned char>(letter)))
                                    : letter;
            }
            starts_word = letter == '_';
        }
        entries.set_name(name + "Entry");
        map.set_type_name(entries.name());
    }

    const pb::FileDescriptor& own_;
    const field_rule& rule_;
    std::set<std::pair<const pb::Descriptor*, const path_tree*>> visited_;
    effort effort_;
};

}  // namespace

result<std::optional<std::string>> protobuf_schema::reshaped(const field_rule& rule) const {
    const pb::FileDescriptor& own = *files_.back();
    protobuf_reshaper reshaper{own, rule};
    for (int index = 0; index < own.message_type_count(); ++index) {
        TRY(reshaper.visit_as_root(*own.message_type(index)));
    }
    return reshaper.has_changes ? std::optional{to_base64(reshaper.file.SerializeAsString())} : std::nullopt;
}

}  // namespace ferry::schemas
