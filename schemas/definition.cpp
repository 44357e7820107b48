#include "schemas/definition.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace ferry::schemas {
namespace {

constexpr std::array<std::string_view, 3> format_names{"AVRO", "PROTOBUF", "JSON"};

}  // namespace

std::string_view name_of(format kind) {
    return format_names.at(std::to_underlying(kind));
}

result<definition> definition::read(const json& object) {
    const auto* const named = std::ranges::find(format_names, text_at(object, "schemaType").value_or("AVRO"));
    if (named == format_names.end()) {
        return fail(error_kind::unsupported, "schemaType is none of AVRO, PROTOBUF and JSON");
    }
    definition found{static_cast<format>(named - format_names.begin()),
                     text_at(object, "schema").value_or("")};
    if (found.text.empty()) {
        return fail(error_kind::malformed, "there is no text in `schema`");
    }
    for (const json& entry : member(object, "references")) {
        const auto name = text_at(entry, "name");
        const auto subject = text_at(entry, "subject");
        const auto version = number_at(entry, "version");
        if (!name || !subject || !version) {
            return fail(error_kind::malformed, "a reference needs a name, a subject and a version");
        }
        if (found.references.size() >= dependencies_max) {
            return fail(error_kind::too_large, "a schema has at most {} references", dependencies_max);
        }
        found.references.push_back({*name, *subject, *version});
    }
    for (const char* key : {"metadata", "ruleSet"}) {
        if (!member(object, key).empty()) {
            found.contract[key] = object[key];
        }
    }
    return found;
}

void add_dependency(std::vector<dependency>& list, dependency next) {
    if (std::ranges::count(list, next.name, &dependency::name) == 0) {
        list.push_back(std::move(next));
    }
}

json definition::to_json() const {
    json object = contract;
    object["schema"] = text;
    if (kind != format::avro) {
        object["schemaType"] = name_of(kind);
    }
    for (const reference& each : references) {
        object["references"].push_back(
            {{"name", each.name}, {"subject", each.subject}, {"version", each.version}});
    }
    return object;
}

}  // namespace ferry::schemas
