#include "schemas/avro/avro_schema.hpp"

namespace ferry::schemas {
namespace {

class avro_type_writer {
public:
    explicit avro_type_writer(const avro_changes& changes) : changes_{changes} {}

    result<json> write(const avro_type& type, int depth) {
        TRY(effort_.spend(depth));
        json written = type.attributes;
        if (type.is_named() && !defined_.insert(&type).second) {
            return as_result(type.name);
        }
        json inner = json::array();
        for (const avro_type* each : type.inner) {
            TRY_ASSIGN(json one, write(*each, depth + 1));
            inner.push_back(std::move(one));
        }
        switch (type.kind) {
            case avro_kind::choice: return as_result(std::move(inner));
            case avro_kind::array: written.update({{"type", "array"}, {"items", std::move(inner[0])}}); break;
            case avro_kind::map: written.update({{"type", "map"}, {"values", std::move(inner[0])}}); break;
            case avro_kind::fixed: written.update({{"type", "fixed"}, {"size", type.size}}); break;
            case avro_kind::enumeration: written.update({{"type", "enum"}, {"symbols", type.symbols}}); break;
            case avro_kind::record: TRY(write_fields(type, written, depth + 1)); break;
            default: written["type"] = type.name;
        }
        if (type.is_named()) {
            write_names(type, written);
        }
        return as_result(written.size() == 1 ? json(type.name) : std::move(written));
    }

private:
    static result<json> as_result(json value) { return result<json>{std::in_place, std::move(value)}; }

    static void write_names(const avro_type& type, json& into) {
        const std::size_t dot = type.name.rfind('.');
        into["name"] = type.name.substr(dot + 1);
        into["namespace"] = dot == std::string::npos ? "" : type.name.substr(0, dot);
        if (!type.aliases.empty()) {
            into["aliases"] = type.aliases;
        }
    }

    result<> write_fields(const avro_type& type, json& into, int depth) {
        into.update({{"type", "record"}, {"fields", json::array()}});
        for (const avro_field& field : type.fields) {
            const auto change = changes_.find(&field);
            if (const auto name = change == changes_.end() ? field.name : change->second) {
                json written = field.attributes;
                written["name"] = *name;
                TRY_ASSIGN(written["type"], write(*field.type, depth));
                into["fields"].push_back(std::move(written));
            }
        }
        return {};
    }

    const avro_changes& changes_;
    std::set<const avro_type*> defined_;
    effort effort_;
};

// Finds what a rule makes of each field. A record type has one shape, wherever it is used.
class avro_change_finder {
public:
    explicit avro_change_finder(const field_rule& rule) : rule_{rule} {}

    result<> visit(const avro_type& type, const path_tree* at, int depth) {
        TRY(effort_.spend(depth));
        if (!visited_.insert({&type, at}).second) {
            return {};
        }
        if (type.kind == avro_kind::map) {
            return visit_values(*type.inner.front(), at, depth + 1);
        }
        for (const avro_type* inner : type.inner) {
            TRY(visit(*inner, at, depth + 1));
        }
        std::map<std::string, const path_tree*> names;
        for (const avro_field& field : type.fields) {
            const path_tree* next = at == nullptr ? nullptr : at->step(field.name);
            std::optional<std::string> name = rule_.renames(next) ? next->new_name : field.name;
            name = rule_.drops(next) ? std::nullopt : name;
            if (changes.try_emplace(&field, name).first->second != name) {
                return fail(error_kind::unsupported,
                            "its schema uses {} in several places, which cannot differ. Give the path of its "
                            "field {} in each",
                            type.name, field.name);
            }
            has_changes = has_changes || name != field.name;
            if (!name) {
                continue;
            }
            if (const auto [first, is_new] = names.try_emplace(*name, next); !is_new) {
                return field_rule::name_is_taken(rule_.renames(next) ? *next : *first->second);
            }
            TRY(visit(*field.type, next, depth + 1));
        }
        return {};
    }

    avro_changes changes;
    bool has_changes = false;

private:
    // A map's keys are data, so every way on from here may be taken.
    result<> visit_values(const avro_type& values, const path_tree* at, int depth) {
        const path_tree* others = at == nullptr ? nullptr : at->any.get();
        for (const path_tree& next : at == nullptr ? std::span<const path_tree>{} : at->named) {
            TRY(rule_.drops(&next) ? result<>{} : visit(values, &next, depth));
        }
        return rule_.drops(others) ? result<>{} : visit(values, others, depth);
    }

    const field_rule& rule_;
    std::set<std::pair<const avro_type*, const path_tree*>> visited_;
    effort effort_;
};

}  // namespace

result<json> write_avro_type(const avro_type& root, const avro_changes& changes) {
    return avro_type_writer{changes}.write(root, 0);
}

result<std::optional<std::string>> avro_schema::reshaped(const field_rule& rule) const {
    avro_change_finder finder{rule};
    TRY(finder.visit(*root_, &rule.paths, 0));
    if (!finder.has_changes) {
        return std::nullopt;
    }
    TRY_ASSIGN(const json written, write_avro_type(*root_, finder.changes));
    return text_of(written);
}

}  // namespace ferry::schemas
