#include <gmock/gmock.h>

#include "schemas/schema.hpp"
#include "tests/support/result_matchers.hpp"

namespace ferry::schemas {
namespace {

// Avro's verdicts are compared with those of its Java library, in tests/interop/schemas.

struct verdicts {
    const char* earlier;
    const char* later;
    bool is_backward;
    bool is_forward;
};

void expect(format kind, const verdicts& each, const std::string& head = "") {
    const shared_schema earlier = schema::parse(kind, head + each.earlier, {}).value();
    const shared_schema later = schema::parse(kind, head + each.later, {}).value();
    EXPECT_EQ(later->check_reads(*earlier).has_value(), each.is_backward) << each.later;
    EXPECT_EQ(earlier->check_reads(*later).has_value(), each.is_forward) << each.later;
    EXPECT_THAT(later->check_reads(*later), test::succeeds());
}

TEST(compatibility, of_protobuf) {
    for (const verdicts& each : std::initializer_list<verdicts>{
             {"message A { int32 a = 1; }", "message A { int64 b = 1; string c = 2; }", true, true},
             {"message A { int32 a = 1; }", "message A { sint32 a = 1; }", false, false},
             {"message A { int32 a = 1; }", "message A { repeated int32 a = 1; }", false, false},
             {"message A { string a = 1; }", "message A { repeated bytes a = 1; }", true, true},
             {"message A { A a = 1; }", "message A { A a = 1; } message B {}", true, false},
             {"message A { A a = 1; } message B {}", "message A { B a = 1; } message B {}", false, false},
             {"message A {}", "package p; message A {}", false, false},
             {"message A { oneof o { int32 a = 1; } }", "message A { oneof o { int32 a = 1; int32 b = 2; } }",
              true, false},
             {"message A { int32 a = 1; int32 b = 2; }",
              "message A { oneof o { int32 a = 1; int32 b = 2; } }", false, true}}) {
        expect(format::protobuf, each, R"(syntax = "proto3";)");
    }
    expect(format::protobuf, {"message A {}", "message A { required int32 a = 1; }", false, false},
           R"(syntax = "proto2";)");
}

TEST(compatibility, of_json_schema) {
    for (const verdicts& each : std::initializer_list<verdicts>{
             {R"({"type":"integer"})", R"({"type":["number","null"]})", true, false},
             {R"({"maxLength":5})", R"({"maxLength":9,"title":"t"})", true, false},
             {R"({"enum":[1,2]})", R"({"const":1})", false, true},
             {R"({"properties":{}})", R"({"properties":{"a":{"type":"string"}}})", false, true},
             {R"({"additionalProperties":false})",
              R"({"properties":{"a":{"type":"string"}},"additionalProperties":false})", true, false},
             {R"({"properties":{"a":{}}})", R"({"properties":{"a":{}},"required":["a"]})", false, true},
             {R"({"properties":{"a":{}}})", R"({"properties":{"a":{"default":1}},"required":["a"]})", true,
              true},
             {R"({"type":"string"})", R"({"oneOf":[{"type":"string"},{"type":"null"}]})", true, false},
             {R"({"type":"array","items":{"$ref":"#"}})",
              R"({"type":"array","items":{"$ref":"#"},"minItems":1})", false, true},
             {R"({"pattern":"a"})", R"({"pattern":"b"})", false, false}}) {
        expect(format::json, each);
    }
}

TEST(compatibility, needs_one_format) {
    EXPECT_THAT(schema::parse(format::json, "{}", {})
                    .value()
                    ->check_reads(*schema::parse(format::avro, R"("int")", {}).value()),
                test::fails_with(error_kind::refused, "JSON cannot read AVRO"));
}

// Each type uses the one before it twice, so a walk without memory would take 2^40 steps.
TEST(compatibility, of_a_schema_that_doubles_is_quick) {
    json fields = {
        {{"name", "f0"}, {"type", {{"type", "record"}, {"name", "T0"}, {"fields", json::array()}}}}};
    for (int level = 1; level <= 40; ++level) {
        const std::string below = fmt::format("T{}", level - 1);
        const json two = {{{"name", "a"}, {"type", below}}, {{"name", "b"}, {"type", below}}};
        fields.push_back(
            {{"name", fmt::format("f{}", level)},
             {"type", {{"type", "record"}, {"name", fmt::format("T{}", level)}, {"fields", two}}}});
    }
    const shared_schema wide =
        schema::parse(format::avro, text_of({{"type", "record"}, {"name", "R"}, {"fields", fields}}), {})
            .value();

    std::string into;
    EXPECT_THAT(wide->check_reads(*wide), test::succeeds());
    EXPECT_THAT(wide->edit({}, "", into), test::fails_with(error_kind::too_large, "values for each"));
}

}  // namespace

}  // namespace ferry::schemas
