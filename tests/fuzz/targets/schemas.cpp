#include "base/invariant.hpp"
#include "schemas/schema.hpp"
#include "tests/fuzz/targets/targets.hpp"

namespace ferry::fuzz {

// A format's number, a schema, a line break and a payload.

bool run_schemas(byte_view input) {
    const std::string_view text = as_text(input);
    const std::size_t end = text.find('\n');
    if (end == std::string_view::npos || end == 0) {
        return false;
    }
    const auto kind = static_cast<schemas::format>(input[0] % 3);
    const auto given = schemas::schema::parse(kind, std::string{text.substr(1, end - 1)}, {});
    if (!given) {
        return false;
    }
    std::ignore = (*given)->check_reads(**given);
    bool is_read = false;
    using enum schemas::field_action;
    for (const schemas::field_action action : {mask, hash, drop, rename}) {
        const schemas::field_rule rule{action, schemas::path_tree::of({{"a", "x"}, {"b.c", "y"}}).value(),
                                       "*"};
        const auto reshaped = action == drop || action == rename ? (*given)->reshaped(rule) : std::nullopt;
        std::string edited;
        if (!(*given)->edit(rule, text.substr(end + 1), edited) || !reshaped) {
            continue;
        }
        is_read = true;
        const auto after = *reshaped ? schemas::schema::parse(kind, **reshaped, {}) : given;
        // JSON is checked in full only along the paths, so the edited text may fail where it always would.
        const bool was_whole = kind != schemas::format::json || schemas::parse_json(text.substr(end + 1));
        std::string again;
        const auto reread = after && was_whole ? (*after)->edit({.action = match}, edited, again) : 0;
        // Avro's limit on values goes by the payload's size, which may have shrunk.
        INVARIANT(reread || reread.error().kind == error_kind::too_large,
                  "an edited payload does not fit its schema");
        INVARIANT(kind != schemas::format::json || !was_whole || schemas::parse_json(edited),
                  "an edit has broken the JSON");
    }
    return is_read;
}

seed_list schema_seeds() {
    using namespace std::string_literals;
    return {
        R"(0{"type":"record","name":"R","fields":[{"name":"a","type":["null","string","R"]},)"
        R"({"name":"b","type":{"type":"map","values":{"type":"array","items":"long"}}}]})"
        "\n\2\2s\2\2c\2\4\0\0"s,
        R"(1syntax="proto3";message M{string a=1;M b=2;repeated int64 c=3;map<string,M> d=4;})"
        "\n\0\x0a\1s\x12\2\x18\7"s,
        R"(2{"properties":{"a":{"type":"string"},"b":{"$ref":"#"}},"required":["a"]})"
        "\n"
        R"({"a":"s","b":[{"c":1,"d":[true]}]})",
    };
}

}  // namespace ferry::fuzz
