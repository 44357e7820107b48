#include <cmath>
#include <set>

#include "schemas/json/json_schema.hpp"

namespace ferry::schemas {
namespace {

using json_part = json_schema::part;

// What ferry cannot compare must stay as it is, or be left out by the reader.
constexpr std::array opaque_keywords{"pattern",
                                     "format",
                                     "not",
                                     "if",
                                     "then",
                                     "else",
                                     "contains",
                                     "dependencies",
                                     "dependentRequired",
                                     "dependentSchemas",
                                     "patternProperties",
                                     "propertyNames",
                                     "prefixItems",
                                     "additionalItems",
                                     "unevaluatedItems",
                                     "unevaluatedProperties"};
constexpr std::array lower_bounds{"minimum",  "exclusiveMinimum", "minLength",
                                  "minItems", "minProperties",    "minContains"};
constexpr std::array upper_bounds{"maximum",  "exclusiveMaximum", "maxLength",
                                  "maxItems", "maxProperties",    "maxContains"};

std::unexpected<error> narrower(std::string_view keyword) {
    return fail(error_kind::refused, "the reader's `{}` refuses what the writer allows", keyword);
}

std::set<json> elements_of(const json& one_or_many) {
    return {one_or_many.begin(), one_or_many.end()};
}

std::optional<std::set<json>> allowed_values(const json& declared) {
    if (declared.contains("const")) {
        return std::set<json>{declared["const"]};
    }
    return declared.contains("enum") ? std::optional{elements_of(declared["enum"])} : std::nullopt;
}

result<> check_values(const json& reader, const json& writer) {
    std::set<json> types = elements_of(member(reader, "type"));
    if (types.contains("number")) {
        types.insert("integer");
    }
    const std::set<json> written = elements_of(member(writer, "type"));
    if (!types.empty() &&
        (written.empty() || !std::includes(types.begin(), types.end(), written.begin(), written.end()))) {
        return narrower("type");
    }
    const auto ours = allowed_values(reader);
    const auto theirs = allowed_values(writer);
    if (ours && (!theirs || !std::includes(ours->begin(), ours->end(), theirs->begin(), theirs->end()))) {
        return narrower("enum");
    }
    return {};
}

result<> check_bounds(const json& reader, const json& writer) {
    for (const char* key : lower_bounds) {
        if (reader.contains(key) && (!writer.contains(key) || writer[key] < reader[key])) {
            return narrower(key);
        }
    }
    for (const char* key : upper_bounds) {
        if (reader.contains(key) && (!writer.contains(key) || reader[key] < writer[key])) {
            return narrower(key);
        }
    }
    for (const char* key : opaque_keywords) {
        if (reader.contains(key) && reader[key] != member(writer, key)) {
            return narrower(key);
        }
    }
    const json& step = member(reader, "multipleOf");
    const json& written_step = member(writer, "multipleOf");
    if (step.is_number() &&
        (!written_step.is_number() || std::fmod(written_step.get<double>(), step.get<double>()) != 0)) {
        return narrower("multipleOf");
    }
    if (member(reader, "uniqueItems") == true && member(writer, "uniqueItems") != true) {
        return narrower("uniqueItems");
    }
    return {};
}

// Whether every document that the writer allows is valid for the reader. In doubt it says no.
class json_inclusion {
public:
    json_inclusion(const json_schema& reader, const json_schema& writer) : reader_{reader}, writer_{writer} {}

    result<> check(const json_part& reader, const json_part& writer, int depth) {
        TRY(effort_.spend(depth));
        const auto [known, is_new] = verdicts_.try_emplace({reader.value, writer.value});
        if (is_new) {
            known->second = judge(reader, writer, depth + 1);
        }
        return known->second;
    }

private:
    static json_part inside(const json_part& outer, const json& value) { return {&value, outer.document}; }
    static json_part at_key(const json_part& outer, const std::string& key) {
        return inside(outer, member(*outer.value, key));
    }

    static const json& choices_of(const json& declared) {
        return member(declared, declared.contains("oneOf") ? "oneOf" : "anyOf");
    }

    static bool is_final(const result<>& verdict) {
        return verdict || verdict.error().kind == error_kind::too_large;
    }

    // An absent schema is null here, and allows anything.
    result<> judge(const json_part& reader, const json_part& writer, int depth) {
        if (*writer.value == false) {
            return {};
        }
        if (writer.value->contains("$ref")) {
            const result<json_part> target = writer_.follow(writer);
            if (!target) {
                return *reader.value == *writer.value ? result<>{} : fail(target.error());
            }
            return check(reader, *target, depth);
        }
        if (reader.value->contains("$ref")) {
            TRY_ASSIGN(const json_part target, reader_.follow(reader));
            return check(target, writer, depth);
        }
        if (*reader.value == false) {
            return fail(error_kind::refused, "the reader forbids it");
        }
        // It is enough that one of the writer's conditions keeps within the reader's.
        result<> verdict = judge_whole(reader, writer, depth);
        for (const json& condition : member(*writer.value, "allOf")) {
            verdict = is_final(verdict) ? verdict : check(reader, inside(writer, condition), depth);
        }
        if (is_final(verdict) || choices_of(*writer.value).empty()) {
            return verdict;
        }
        for (const json& choice : choices_of(*writer.value)) {
            TRY(check(reader, inside(writer, choice), depth));
        }
        return {};
    }

    result<> judge_whole(const json_part& reader, const json_part& writer, int depth) {
        TRY(check_values(*reader.value, *writer.value));
        TRY(check_bounds(*reader.value, *writer.value));
        TRY(judge_properties(reader, writer, depth));
        TRY(judge_items(at_key(reader, "items"), at_key(writer, "items"), depth));
        for (const json& condition : member(*reader.value, "allOf")) {
            TRY(check(inside(reader, condition), writer, depth));
        }
        return choices_of(*reader.value).empty() ? result<>{} : judge_choices(reader, writer, depth);
    }

    result<> judge_choices(const json_part& reader, const json_part& writer, int depth) {
        const auto one_takes = [&](const json_part& written) {
            result<> verdict = narrower("oneOf or anyOf");
            for (const json& choice : choices_of(*reader.value)) {
                verdict = is_final(verdict) ? verdict : check(inside(reader, choice), written, depth);
            }
            return verdict;
        };
        for (const json& choice : choices_of(*writer.value)) {
            TRY(one_takes(inside(writer, choice)));
        }
        return choices_of(*writer.value).empty() ? one_takes(writer) : result<>{};
    }

    result<> judge_items(const json_part& reader, const json_part& writer, int depth) {
        if (reader.value->is_array() || writer.value->is_array()) {
            return reader.value->is_null() || *reader.value == *writer.value ? result<>{} : narrower("items");
        }
        return reader.value->is_null() ? result<>{} : check(reader, writer, depth);
    }

    static json_part property_of(const json_part& object, const std::string& name) {
        const json& declared = member(member(*object.value, "properties"), name);
        return declared.is_null() ? at_key(object, "additionalProperties") : inside(object, declared);
    }

    result<> judge_properties(const json_part& reader, const json_part& writer, int depth) {
        const std::set<json> always_written = elements_of(member(*writer.value, "required"));
        for (const json& name : member(*reader.value, "required")) {
            if (name.is_string() && !always_written.contains(name) &&
                !property_of(reader, name).value->contains("default")) {
                return fail(error_kind::refused, "the reader requires {}, which the writer does not",
                            name.get<std::string>());
            }
        }
        for (const json* side : {reader.value, writer.value}) {
            for (const auto& each : member(*side, "properties").items()) {
                const json_part read = property_of(reader, each.key());
                if (const result<> verdict = read.value->is_null()
                                                 ? result<>{}
                                                 : check(read, property_of(writer, each.key()), depth);
                    !verdict) {
                    return fail(verdict.error().within(each.key()));
                }
            }
        }
        const json_part others = at_key(reader, "additionalProperties");
        if (const result<> verdict = others.value->is_null()
                                         ? result<>{}
                                         : check(others, at_key(writer, "additionalProperties"), depth);
            !verdict) {
            return fail(verdict.error().within("additionalProperties"));
        }
        return {};
    }

    const json_schema& reader_;
    const json_schema& writer_;
    effort effort_;
    std::map<std::pair<const json*, const json*>, result<>> verdicts_;
};

}  // namespace

result<> json_schema::check_reads_its_kind(const schema& writer) const {
    const auto& other = static_cast<const json_schema&>(writer);
    return json_inclusion{*this, other}.check(root(), other.root(), 0);
}

}  // namespace ferry::schemas
