#include <gmock/gmock.h>
#include <google/protobuf/util/json_util.h>

#include "schemas/json/json_editor.hpp"
#include "schemas/protobuf/protobuf_schema.hpp"
#include "tests/support/result_matchers.hpp"

namespace ferry::schemas {
namespace {

using enum field_action;
using namespace std::string_literals;
using test::fails_with;

field_rule rule_for(field_action action, const std::string& path, const std::string& new_name = "") {
    return {action, path_tree::of({{path, new_name}}).value(), "*", "key"};
}

result<std::string> edited_json(const field_rule& rule, std::string_view text) {
    std::string into;
    TRY(edit_json(rule, text, into));
    return into;
}

TEST(json_editor, masks_every_type_and_keeps_all_else_as_it_is) {
    for (const auto& [before, after] : std::initializer_list<std::pair<const char*, const char*>>{
             {R"({ "a" : "x" ,"n":1e999, "m":123456789012345678901234567890 })",
              R"({ "a" : "*" ,"n":1e999, "m":123456789012345678901234567890 })"},
             {R"({"a":-1.5,"a":true,"a":null,"\u0061":"\""})", R"({"a":0,"a":false,"a":null,"\u0061":"*"})"},
             {R"({"a":{"b":[{}]} ,"b":{"a":"kept"},"a":[1,[2]] })", R"({"a":{} ,"b":{"a":"kept"},"a":[] })"},
             {R"([{"a":1},[{"a":2}],3])", R"([{"a":0},[{"a":0}],3])"},
             {R"({"b":1})", R"({"b":1})"}}) {
        EXPECT_EQ(edited_json(rule_for(mask, "a"), before).value_or("refused"), after);
    }
}

TEST(json_editor, drops_a_field_with_one_comma) {
    for (const auto& [before, after] : std::initializer_list<std::pair<const char*, const char*>>{
             {R"({"a":1})", "{}"},
             {R"({"a":[1] , "b":2})", R"({ "b":2})"},
             {R"({"b":",", "a":{"c":1}})", R"({"b":","})"},
             {R"({"a":1,"a":2,"b":3,"a":4,"a":5,"c":6})", R"({"b":3,"c":6})"}}) {
        EXPECT_EQ(edited_json(rule_for(drop, "a"), before).value_or("refused"), after);
    }
}

TEST(json_editor, follows_wildcards_beside_names) {
    const field_rule both{mask, path_tree::of({{"*.x", ""}, {"a.y", ""}, {R"(b\.c)", ""}}).value(), "*"};

    EXPECT_EQ(edited_json(both, R"({"a":{"x":1,"y":2},"b":{"x":3,"y":4},"b.c":5,"d":"text"})").value(),
              R"({"a":{"x":0,"y":0},"b":{"x":0,"y":4},"b.c":0,"d":"text"})");
}

TEST(json_editor, renames_unless_the_name_is_taken) {
    const field_rule rule = rule_for(rename, "a.b", "c\"");

    EXPECT_EQ(edited_json(rule, R"({"a":{"b" : "x"}})").value(), R"({"a":{"c\"" : "x"}})");
    EXPECT_THAT(edited_json(rule, R"({"a":{"b":1,"c\"":2}})"),
                fails_with(error_kind::malformed, "is there already"));
}

TEST(json_editor, refuses_whatever_could_hide_the_field) {
    for (const std::string& text :
         {""s, "4111"s, R"("4111")"s, R"({"a":"{\"b\":4111}"})"s, R"({}{"a":{"b":4111}})"s,
          R"({"a":{"b":4111})"s, R"({"x":1 "a":{"b":4111}})"s, R"({"a":{"b":nope}})"s, R"({'a':{'b':4111}})"s,
          "\xff\xfe{\0}\0"s, R"({"a":)" + std::string(100'000, '[') + std::string(100'000, ']') + "}"}) {
        const result<std::string> outcome = edited_json(rule_for(mask, "a.b"), text);
        ASSERT_FALSE(outcome) << text.substr(0, 40);
        EXPECT_FALSE(outcome.error().message.contains("4111"));
    }
}

shared_schema parsed(format kind, const std::string& text) {
    const result<shared_schema> made = schema::parse(kind, text, {});
    EXPECT_THAT(made, test::succeeds());
    return made.value();
}

// The edited payload, as its new schema reads it.
result<json> edited(const shared_schema& given, const field_rule& rule, const std::string& payload) {
    std::string into;
    TRY(given->edit(rule, payload, into));
    TRY_ASSIGN(const auto text,
               rule.action == drop || rule.action == rename ? given->reshaped(rule) : std::nullopt);
    TRY_ASSIGN(const std::string shown, (text ? parsed(given->kind(), *text) : given)->as_json(into));
    return parse_json(shown);
}

class avro_editor : public testing::Test {
protected:
    const shared_schema order = parsed(format::avro, R"({"type": "record", "name": "Order", "fields": [
        {"name": "id", "type": "long"},
        {"name": "home", "type": {"type": "record", "name": "Place", "fields": [{"name": "street", "type": "string"}]}},
        {"name": "past", "type": {"type": "array", "items": "Place"}},
        {"name": "tags", "type": {"type": "map", "values": ["null", "boolean"]}}]})");
    // The list is one block with its size in bytes, and one without.
    const std::string payload =
        "\x54"
        "\2a"
        "\1\4\2b\2\2c\0"
        "\4\2x\2\1\2y\0\0"s;
};

TEST_F(avro_editor, masks_inside_lists_and_maps) {
    EXPECT_EQ(edited(order, rule_for(mask, "past.street"), payload).value()["past"],
              json::parse(R"([{"street":"*"},{"street":"*"}])"));
    EXPECT_EQ(edited(order, rule_for(mask, "*"), payload).value(),
              json::parse(R"({"id":0,"home":{"street":"*"},"past":[],"tags":{}})"));
    EXPECT_EQ(edited(order, rule_for(drop, "tags.x"), payload).value()["tags"], json::parse(R"({"y":null})"));
}

TEST_F(avro_editor, gives_a_number_the_hash_that_it_has_in_json) {
    EXPECT_EQ(edited(order, rule_for(hash, "id"), payload).value()["id"],
              json::parse(edited_json(rule_for(hash, "id"), R"({"id":42})").value())["id"]);
    EXPECT_THAT(edited(order, rule_for(hash, "tags.x"), payload),
                fails_with(error_kind::malformed, "cannot be hashed"));
}

TEST_F(avro_editor, keeps_one_shape_for_a_type) {
    EXPECT_THAT(edited(order, rule_for(drop, "home.street"), payload),
                fails_with(error_kind::unsupported, "Place in several places"));
    // The type is then declared where it is still used.
    EXPECT_EQ(edited(order, rule_for(drop, "home"), payload).value()["past"][1]["street"], "c");
    const field_rule both{rename, path_tree::of({{"home.street", "s"}, {"past.street", "s"}}).value()};
    EXPECT_EQ(edited(order, both, payload).value()["home"], json::parse(R"({"s":"a"})"));
}

TEST_F(avro_editor, refuses_a_payload_of_another_length) {
    for (std::size_t size = 0; size <= payload.size() + 1; ++size) {
        EXPECT_EQ(edited(order, rule_for(mask, "id"), (payload + "x").substr(0, size)).has_value(),
                  size == payload.size());
    }
}

class protobuf_editor : public testing::Test {
protected:
    const shared_schema order = parsed(format::protobuf, R"(
        syntax = "proto3";
        import "google/protobuf/wrappers.proto";
        message Unused {}
        message Order {
            message Card { string number = 1; }
            repeated Card cards = 1;
            map<string, string> tags = 2;
            google.protobuf.StringValue email = 3;
        })");
    const std::string place = "\2\2";
    const std::string payload = place +
                                "\x0a\3\x0a\1a"
                                "\x12\6\x0a\1k\x12\1v"
                                "\x1a\3\x0a\1e";
};

TEST_F(protobuf_editor, edits_lists_maps_and_wrappers) {
    EXPECT_EQ(edited(order, rule_for(mask, "cards.number"), payload).value()["cards"][0]["number"], "*");
    EXPECT_EQ(edited(order, rule_for(mask, "tags.k"), payload).value()["tags"]["k"], "*");
    EXPECT_EQ(edited(order, rule_for(hash, "email"), payload).value()["email"],
              rule_for(hash, "email").text_for("e"));
    EXPECT_FALSE(edited(order, rule_for(drop, "tags.k"), payload).value().contains("tags"));
    EXPECT_EQ(edited(order, rule_for(rename, "tags", "my_labels"), payload).value()["my_labels"]["k"], "v");
}

TEST_F(protobuf_editor, leaves_no_earlier_value_of_a_repeated_tag) {
    std::string into;
    ASSERT_THAT(order->edit(rule_for(mask, "cards.number"),
                            place + "\x0a\x08\x0a\4"
                                    "4111"
                                    "\x0a\0"s,
                            into),
                test::succeeds());
    EXPECT_FALSE(into.contains("4111"));
}

TEST_F(protobuf_editor, refuses_what_its_schema_does_not_explain) {
    for (const std::string& bad : {place + "\x0a\2\x08\7", place + "\x4a\1x", "\2\x08"s, place + "\x0a\7"}) {
        EXPECT_FALSE(edited(order, rule_for(mask, "cards.number"), bad));
    }
}

}  // namespace

}  // namespace ferry::schemas
