#include "schemas/json/json_schema.hpp"

#include <array>

#include "schemas/json/json_editor.hpp"

namespace ferry::schemas {
namespace {

constexpr std::array<std::string_view, 7> json_type_names{"null",   "boolean", "object", "array",
                                                          "number", "integer", "string"};

// The keywords that ferry goes by must have the shapes that the drafts give them.
result<> check_keywords(const json& declared) {
    if (!declared.is_object()) {
        return declared.is_boolean()
                   ? result<>{}
                   : fail(error_kind::malformed, "a JSON schema is an object, true or false");
    }
    for (const json& type : member(declared, "type")) {
        if (!type.is_string() || std::ranges::count(json_type_names, type.get<std::string>()) == 0) {
            return fail(error_kind::malformed, "`type` must name JSON's types");
        }
    }
    for (const char* key :
         {"properties", "patternProperties", "definitions", "$defs", "allOf", "anyOf", "oneOf"}) {
        const json& inner = member(declared, key);
        if (!inner.is_null() &&
            !(std::string_view{key}.ends_with("Of") ? inner.is_array() : inner.is_object())) {
            return fail(error_kind::malformed, "`{}` must hold schemas", key);
        }
        for (const json& each : inner) {
            TRY(check_keywords(each));
        }
    }
    for (const char* key : {"items", "additionalProperties", "not"}) {
        const json& inner = member(declared, key);
        TRY(inner.is_null() || inner.is_array() ? result<>{} : check_keywords(inner));
    }
    return {};
}

const json* find_pointer(const json& document, const std::string& pointer) {
    try {
        return &document.at(json::json_pointer{pointer});
    } catch (const json::exception&) {
        return nullptr;
    }
}

}  // namespace

result<shared_schema> json_schema::parse(const std::string& text, std::span<const dependency> dependencies) {
    auto made = std::make_shared<json_schema>();
    made->text_ = text;
    for (const dependency& each : dependencies) {
        TRY_ASSIGN(made->documents_[each.name], parse_json(each.text));
    }
    TRY_ASSIGN(made->documents_[""], parse_json(text));
    TRY(check_keywords(made->documents_[""]));
    return made;
}

std::string json_schema::identity() const {
    return text_of(documents_);
}

result<json_schema::part> json_schema::follow(const part& from) const {
    const std::string target = text_at(*from.value, "$ref").value_or("");
    const std::size_t mark = std::min(target.find('#'), target.size());
    const std::string name = mark == 0 ? from.document : target.substr(0, mark);
    const auto document = std::ranges::find_if(documents_, [&](const auto& each) {
        return each.first == name || (mark > 0 && text_at(each.second, "$id") == name);
    });
    const json* found =
        document == documents_.end()
            ? nullptr
            : find_pointer(document->second, target.substr(std::min(mark + 1, target.size())));
    if (found == nullptr) {
        return fail(error_kind::unsupported, "the $ref {} is neither in the schema nor among its references",
                    target);
    }
    return part{found, document->first};
}

result<std::size_t> json_schema::edit(const field_rule& rule, std::string_view payload,
                                      std::string& into) const {
    return edit_json(rule, payload, into);
}

result<std::string> json_schema::as_json(std::string_view payload) const {
    return std::string{payload};
}

}  // namespace ferry::schemas
