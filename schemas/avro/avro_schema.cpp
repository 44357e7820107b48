#include "schemas/avro/avro_schema.hpp"

#include <mutex>

#include <avro.h>

namespace ferry::schemas {
namespace {

// The library keeps its last error, and its primitive types' counts of references, in globals.
std::mutex avro_library_mutex;

static_assert(static_cast<int>(avro_kind::choice) == AVRO_UNION &&
              static_cast<int>(avro_kind::record) == AVRO_RECORD);

// The library's JSON reader refuses some valid defaults, such as "\u0000", and has no use for them.
json structure_of(const json& declared) {
    json kept = declared.is_object() ? json::object() : declared.is_array() ? json::array() : declared;
    if (declared.is_array()) {
        for (const json& each : declared) {
            kept.push_back(structure_of(each));
        }
    }
    for (const char* key : {"type", "name", "namespace", "fields", "items", "values", "symbols", "size"}) {
        if (declared.contains(key)) {
            kept[key] = structure_of(declared[key]);
        }
    }
    return kept;
}

json attributes_in(const json& declared, std::initializer_list<std::string_view> structural) {
    json attributes = json::object();
    for (auto each = declared.begin(); declared.is_object() && each != declared.end(); ++each) {
        if (std::ranges::count(structural, each.key()) == 0) {
            attributes[each.key()] = each.value();
        }
    }
    return attributes;
}

// Walks the library's tree beside the JSON that it was made from.
class avro_joiner {
public:
    explicit avro_joiner(std::deque<avro_type>& types) : types_{types} {}

    result<const avro_type*> join(avro_schema_t parsed, const json& declared) {
        if (is_avro_link(parsed)) {
            return named_.at(avro_schema_link_target(parsed));
        }
        avro_type& type =
            types_.emplace_back(static_cast<avro_kind>(avro_typeof(parsed)), avro_schema_type_name(parsed));
        type.attributes = attributes_in(declared, {"type", "name", "namespace", "aliases", "fields", "items",
                                                   "values", "symbols", "size"});
        if (type.is_named()) {
            take_names(type, parsed, declared);
        }
        switch (type.kind) {
            case avro_kind::record: TRY(join_fields(type, parsed, member(declared, "fields"))); break;
            case avro_kind::choice: TRY(join_branches(type, parsed, declared)); break;
            case avro_kind::array:
                TRY(join_inner(type, avro_schema_array_items(parsed), member(declared, "items")));
                break;
            case avro_kind::map:
                TRY(join_inner(type, avro_schema_map_values(parsed), member(declared, "values")));
                break;
            case avro_kind::enumeration: TRY(take_symbols(type, parsed)); break;
            case avro_kind::fixed: type.size = avro_schema_fixed_size(parsed); break;
            default: break;
        }
        if (type.size < 0) {
            return fail(error_kind::malformed, "{} has a negative size", type.name);
        }
        return &type;
    }

private:
    void take_names(avro_type& type, avro_schema_t parsed, const json& declared) {
        const char* const space = avro_schema_namespace(parsed);
        const std::string prefix = space == nullptr || *space == 0 ? "" : std::string{space} + ".";
        type.name = prefix + avro_schema_name(parsed);
        for (const json& alias : member(declared, "aliases")) {
            const std::string given = alias.is_string() ? alias.get<std::string>() : "";
            type.aliases.insert(given.contains('.') ? given.substr(given.starts_with('.') ? 1 : 0)
                                                    : prefix + given);
        }
        named_[parsed] = &type;
    }

    result<> join_inner(avro_type& type, avro_schema_t parsed, const json& declared) {
        TRY_ASSIGN(const avro_type* inner, join(parsed, declared));
        type.inner.push_back(inner);
        return {};
    }

    result<> join_fields(avro_type& type, avro_schema_t parsed, const json& declared) {
        std::set<std::string> names;
        for (const json& field : declared) {
            const int index = static_cast<int>(type.fields.size());
            const std::string name = avro_schema_record_field_name(parsed, index);
            if (!names.insert(name).second) {
                return fail(error_kind::malformed, "{} has two fields named {}", type.name, name);
            }
            TRY_ASSIGN(const avro_type* inner,
                       join(avro_schema_record_field_get_by_index(parsed, index), member(field, "type")));
            type.fields.push_back({name, inner, attributes_in(field, {"name", "type"})});
        }
        return {};
    }

    result<> join_branches(avro_type& type, avro_schema_t parsed, const json& declared) {
        std::set<std::string> names;
        for (const json& branch : declared) {
            TRY(join_inner(type, avro_schema_union_branch(parsed, static_cast<int>(type.inner.size())),
                           branch));
            const avro_type& added = *type.inner.back();
            if (added.kind == avro_kind::choice || !names.insert(added.name).second) {
                return fail(error_kind::malformed, "a union holds another union, or {} twice", added.name);
            }
        }
        return {};
    }

    static result<> take_symbols(avro_type& type, avro_schema_t parsed) {
        for (int index = 0; index < avro_schema_enum_number_of_symbols(parsed); ++index) {
            type.symbols.emplace_back(avro_schema_enum_get(parsed, index));
        }
        if (std::set(type.symbols.begin(), type.symbols.end()).size() != type.symbols.size()) {
            return fail(error_kind::malformed, "{} has a symbol twice", type.name);
        }
        return {};
    }

    std::deque<avro_type>& types_;
    std::map<avro_schema_t, const avro_type*> named_;
};

using library_tree = std::unique_ptr<avro_obj_t, decltype(&avro_schema_decref)>;

result<library_tree> parse_with_library(const json& declared) {
    const std::string structure = text_of(structure_of(declared));
    avro_schema_t parsed = nullptr;
    if (avro_schema_from_json_length(structure.data(), structure.size(), &parsed) != 0) {
        return fail(error_kind::malformed, "it is no valid Avro schema: {}", avro_strerror());
    }
    return library_tree{parsed, avro_schema_decref};
}

}  // namespace

result<shared_schema> avro_schema::parse(const std::string& text, std::span<const dependency> dependencies) {
    // The library knows no references, but a record's fields may use what earlier ones have defined.
    json wrapper{{"type", "record"}, {"name", "_with_dependencies_"}};
    for (std::size_t index = 0; index <= dependencies.size(); ++index) {
        TRY_ASSIGN(json declared, parse_json(index < dependencies.size() ? dependencies[index].text : text));
        wrapper["fields"].push_back({{"name", fmt::format("_{}", index)}, {"type", std::move(declared)}});
    }

    auto made = std::make_shared<avro_schema>();
    made->text_ = text;
    const std::lock_guard alone{avro_library_mutex};
    TRY_ASSIGN(const library_tree parsed, parse_with_library(wrapper));
    TRY_ASSIGN(const avro_type* whole, avro_joiner{made->types_}.join(parsed.get(), wrapper));
    made->root_ = whole->fields.back().type;
    TRY_ASSIGN(const json written, write_avro_type(*made->root_));
    made->identity_ = text_of(written);
    return made;
}

std::string avro_schema::identity() const {
    return identity_;
}

result<std::string> avro_schema::as_json(std::string_view payload) const {
    // The library believes every length and count, so it gets only what the editor has been through.
    std::string unchanged;
    TRY(edit({.action = field_action::match}, payload, unchanged));

    const std::lock_guard alone{avro_library_mutex};
    TRY_ASSIGN(const json whole, write_avro_type(*root_));
    TRY_ASSIGN(const library_tree parsed, parse_with_library(whole));
    avro_value_iface_t* const kind = avro_generic_class_from_schema(parsed.get());
    avro_reader_t reader = avro_reader_memory(std::to_address(payload.begin()), std::ssize(payload));
    avro_value_t value;
    char* written = nullptr;
    if (kind != nullptr && avro_generic_value_new(kind, &value) == 0) {
        if (avro_value_read(reader, &value) == 0) {
            avro_value_to_json(&value, 1, &written);
        }
        avro_value_decref(&value);
    }
    avro_reader_free(reader);
    if (kind != nullptr) {
        avro_value_iface_decref(kind);
    }
    const std::unique_ptr<char, decltype(&std::free)> owned{written, std::free};
    if (!owned) {
        return fail(error_kind::malformed, "it cannot be shown as JSON");
    }
    return std::string{owned.get()};
}

}  // namespace ferry::schemas
