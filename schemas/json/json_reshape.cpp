#include "schemas/json/json_schema.hpp"

namespace ferry::schemas {
namespace {

// So that a part of another document means the same in this one.
void rebase_references(json& value, const std::string& document) {
    if (const auto target = text_at(value, "$ref"); target && target->starts_with('#')) {
        value["$ref"] = document + *target;
    }
    for (auto each = value.begin(); value.is_structured() && each != value.end(); ++each) {
        rebase_references(*each, document);
    }
}

// Drops and renames properties. What a `$ref` leads to may be used elsewhere too, so a copy of it is changed.
class json_reshaper {
public:
    json_reshaper(const json_schema& whole, const field_rule& rule) : whole_{whole}, rule_{rule} {}

    result<> visit(json& declared, const path_tree& at, int depth) {
        TRY(effort_.spend(depth));
        if (!declared.is_object() || (at.named.empty() && !at.any)) {
            return {};
        }
        for (const char* key : {"items", "prefixItems", "allOf", "anyOf", "oneOf", "if", "then", "else"}) {
            if (declared.contains(key)) {
                TRY(visit_each(declared[key], at, depth + 1));
            }
        }
        if (at.any && declared.contains("additionalProperties")) {
            TRY(visit(declared["additionalProperties"], *at.any, depth + 1));
        }
        TRY(visit_properties(declared, at, depth + 1));
        follow_required(declared, at);
        return declared.contains("$ref") ? visit_reference(declared, at, depth + 1) : result<>{};
    }

    std::size_t changes = 0;

private:
    result<> visit_each(json& schemas, const path_tree& at, int depth) {
        for (std::size_t index = 0; schemas.is_array() && index < schemas.size(); ++index) {
            TRY(visit(schemas[index], at, depth));
        }
        return visit(schemas, at, depth);
    }

    result<> visit_properties(json& declared, const path_tree& at, int depth) {
        if (!member(declared, "properties").is_object()) {
            return {};
        }
        json kept = json::object();
        std::map<std::string, const path_tree*> names;
        for (const auto& [name, property] : declared["properties"].items()) {
            const path_tree* next = at.step(name);
            changes += rule_.drops(next) || rule_.renames(next) ? 1 : 0;
            if (rule_.drops(next)) {
                continue;
            }
            const auto [first, is_new] = names.try_emplace(rule_.renames(next) ? next->new_name : name, next);
            if (!is_new) {
                return field_rule::name_is_taken(rule_.renames(next) ? *next : *first->second);
            }
            TRY(next == nullptr ? result<>{} : visit(property, *next, depth));
            kept[first->first] = std::move(property);
        }
        declared["properties"] = std::move(kept);
        return {};
    }

    void follow_required(json& declared, const path_tree& at) {
        if (!member(declared, "required").is_array()) {
            return;
        }
        json kept = json::array();
        for (const json& name : declared["required"]) {
            const path_tree* next = name.is_string() ? at.step(name.get<std::string>()) : nullptr;
            changes += rule_.drops(next) || rule_.renames(next) ? 1 : 0;
            if (!rule_.drops(next)) {
                kept.push_back(rule_.renames(next) ? json(next->new_name) : name);
            }
        }
        declared["required"] = std::move(kept);
        if (declared["required"].empty()) {
            declared.erase("required");  // Draft 4 forbids an empty one.
        }
    }

    result<> visit_reference(json& declared, const path_tree& at, int depth) {
        TRY_ASSIGN(const json_schema::part target, whole_.follow({&declared}));
        copied_bytes_ += text_of(*target.value).size();
        if (copied_bytes_ > dependency_bytes_max) {
            return fail(error_kind::too_large, "its schema refers to itself too often along that path");
        }
        json copy = *target.value;
        rebase_references(copy, target.document);
        const std::size_t before = changes;
        TRY(visit(copy, at, depth));
        if (changes > before) {
            copy.erase("$id");
            copy.erase("$schema");
            declared.erase("$ref");
            declared["allOf"] = member(declared, "allOf").is_array() ? declared["allOf"] : json::array();
            declared["allOf"].push_back(std::move(copy));
        }
        return {};
    }

    const json_schema& whole_;
    const field_rule& rule_;
    effort effort_;
    std::size_t copied_bytes_ = 0;
};

}  // namespace

result<std::optional<std::string>> json_schema::reshaped(const field_rule& rule) const {
    json declared = *root().value;
    json_reshaper reshaper{*this, rule};
    TRY(reshaper.visit(declared, rule.paths, 0));
    return reshaper.changes == 0 ? std::nullopt : std::optional{text_of(declared)};
}

}  // namespace ferry::schemas
