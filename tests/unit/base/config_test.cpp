#include <map>

#include <gmock/gmock.h>

#include "base/config/document.hpp"
#include "base/text/nearest.hpp"
#include "base/text/quantities.hpp"
#include "tests/support/result_matchers.hpp"

namespace ferry::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

class config_file : public testing::Test {
protected:
    // The mistakes, or nothing.
    std::string read(std::string_view text) {
        const auto variable = [this](const std::string& key) {
            return outside.contains(key) ? std::optional{outside.at(key)} : std::nullopt;
        };
        const auto content = [this](const std::string& path) -> result<std::string> {
            return outside.contains(path) ? result<std::string>{outside.at(path)}
                                          : fail(error_kind::not_found, "cannot read {}", path);
        };
        const auto file = config::document::parse("etc/a.yaml", text, {variable, content});
        if (!file) {
            return file.error().message;
        }
        const config::node root = (*file)->root();
        root["name"].required().read(name);
        root["peers"].read(peers);
        root["log"]["segment"].read_size(segment, kib, 1024 * mib);
        root["log"]["retention"].read(retention, 1s, 24h);
        root["log"]["replicas"].read(replicas, 1, 9);
        root["log"]["sync"].read(sync);
        root["spare"].unused()["name"].read(spare);
        const result<> outcome = (*file)->finish();
        return outcome ? "" : outcome.error().message;
    }

    std::map<std::string, std::string> outside;
    std::string name;
    std::string spare;
    std::vector<address> peers;
    std::size_t segment = 7;
    duration retention{};
    int replicas = 0;
    bool sync = false;
};

TEST_F(config_file, values_are_read_and_defaults_stay) {
    EXPECT_EQ(read("name: a\npeers: [x:1, '[::1]:2']\nlog: {retention: 5m, replicas: 3, sync: true}"), "");
    EXPECT_THAT(peers, ElementsAre(address{"x", 1}, address{"::1", 2}));
    EXPECT_EQ(retention, 5min);
    EXPECT_EQ(replicas, 3);
    EXPECT_TRUE(sync);
    EXPECT_EQ(segment, 7);
}

TEST_F(config_file, one_value_is_a_list_of_one) {
    EXPECT_EQ(read("name: a\npeers: x:1"), "");
    EXPECT_THAT(peers, ElementsAre(address{"x", 1}));
}

TEST_F(config_file, every_mistake_is_given_with_its_file_line_and_key) {
    EXPECT_EQ(
        read("name: a\nlog:\n  segmnet: 1\n  replicas: 10\n  retention: 5\nname: b\n"),
        "etc/a.yaml:3: log.segmnet: unknown key; did you mean \"segment\"?\n"
        "etc/a.yaml:4: log.replicas: must be from 1 to 9, but is 10\n"
        "etc/a.yaml:5: log.retention: expected a duration with its unit, like 250ms, 30s, 5m, 2h or 7d, "
        "but found \"5\"\n"
        "etc/a.yaml:6: name: already set on line 1; keep one of the two");
}

TEST_F(config_file, a_key_at_the_wrong_depth_is_sent_home) {
    EXPECT_THAT(read("name: a\nlog:\n  sync: true\nreplicas: 3"),
                HasSubstr("a.yaml:4: replicas: unknown key; it belongs under log"));
}

TEST_F(config_file, a_key_without_a_value_is_not_taken_for_its_default) {
    EXPECT_THAT(read("name: a\npeers:\nlog:\n"),
                AllOf(HasSubstr(":2: peers: has no value"), HasSubstr(":3: log: has no value")));
}

TEST_F(config_file, an_empty_file_lacks_its_required_keys) {
    EXPECT_EQ(read("# nothing\n"), "etc/a.yaml:1: name: missing; it is required");
}

TEST_F(config_file, what_is_not_yaml_names_the_line) {
    EXPECT_THAT(read("name: a\npeers: [x:1\nlog: }"), HasSubstr("etc/a.yaml:3: cannot be read as YAML"));
    EXPECT_THAT(read("name: a\n---\nname: b\n"), HasSubstr("a second document"));
    EXPECT_THAT(read("name: !secret x"), HasSubstr("needs quotes"));
    EXPECT_THAT(read(","), HasSubstr("cannot be read as YAML"));
}

TEST_F(config_file, what_editors_do_to_a_file_is_read_or_named) {
    EXPECT_EQ(read("# note\rname: a\rlog: {sync: TRUE}\r"), "");
    EXPECT_TRUE(sync);
    EXPECT_EQ(read("\ufeffname: b\r\n"), "");
    EXPECT_EQ(name, "b");
    EXPECT_THAT(read("log:\n  sync: true\n\treplicas: 1\nname: a"),
                HasSubstr("Line 3 is indented with a tab"));
    EXPECT_THAT(read("log:\n  sync:\u00a0true\n  replicas: 1"), HasSubstr("Line 2 has a no-break space"));
}

TEST_F(config_file, references_are_replaced_once) {
    outside = {{"USER", "${env:OTHER}"}, {"etc/secret", "s3cret\r\n"}};
    EXPECT_EQ(read(R"(name: "${env:USER}/${file:secret}/$${x}")"), "");
    EXPECT_EQ(name, "${env:OTHER}/s3cret/${x}");
}

TEST_F(config_file, a_missing_reference_is_a_mistake_unless_that_part_is_unused) {
    EXPECT_THAT(read("name: ${env:GONE}"), HasSubstr(":1: name: the environment variable GONE is not set"));
    EXPECT_THAT(read("name: ${GONE}"), HasSubstr("a reference is ${env:NAME}, ${file:PATH} or"));
    EXPECT_THAT(read("name: ${env:GONE"), HasSubstr("a reference is"));
    EXPECT_EQ(read("name: a\nspare:\n  name: ${env:GONE}"), "");
}

TEST_F(config_file, a_mistake_never_shows_what_a_reference_stood_for) {
    outside = {{"S", "s3cret"}};
    EXPECT_THAT(
        read("name: a\npeers: ${env:S}\nlog:\n  replicas: ${env:S}\n  sync: ${env:S}"),
        AllOf(HasSubstr("peers"), HasSubstr("replicas"), HasSubstr("sync"), Not(HasSubstr("s3cret"))));
}

TEST_F(config_file, merged_keys_give_way_to_a_maps_own) {
    EXPECT_EQ(read("name: a\nlog:\n  <<: {replicas: 2, sync: true}\n  replicas: 3"), "");
    EXPECT_EQ(replicas, 3);
    EXPECT_TRUE(sync);
}

TEST_F(config_file, aliases_and_nesting_are_bounded) {
    std::string doubling = "a0: &a0 [x, x]\n";
    for (int i = 1; i < 30; ++i) {
        doubling += fmt::format("a{0}: &a{0} [*a{1}, *a{1}]\n", i, i - 1);
    }
    EXPECT_THAT(read(doubling), HasSubstr("aliases included"));
    EXPECT_THAT(read("name: &self [*self]"), HasSubstr("inside the value that it names"));
    EXPECT_THAT(read(std::string(1000, '[') + std::string(1000, ']')), HasSubstr("nested more than 32 deep"));
}

TEST(quantities, durations_and_sizes_read_back_as_written) {
    for (const char* text : {"0ms", "250ms", "90s", "5m", "36h", "7d"}) {
        EXPECT_EQ(duration_text(parse_duration(text).value()), text);
    }
    for (const char* text : {"0", "1000", "512KiB", "64MiB", "3GiB"}) {
        EXPECT_EQ(size_text(parse_size(text).value()), text);
    }
    EXPECT_EQ(parse_size("2 MB"), 2'000'000);
}

TEST(quantities, what_is_ambiguous_or_overflows_is_refused) {
    for (const char* text : {"", "5", "-1s", "1.5s", "s", "1M", "99999999999d"}) {
        EXPECT_FALSE(parse_duration(text)) << text;
    }
    for (const char* text : {"", "64M", "1,000", "-1", "99999999999TiB"}) {
        EXPECT_FALSE(parse_size(text)) << text;
    }
}

TEST(quantities, a_time_needs_its_zone) {
    EXPECT_EQ(to_millis(parse_time("2024-02-29T10:00:00.25+02:00").value()), 1'709'193'600'250);
    EXPECT_EQ(time_text(parse_time("2024-02-29 03:00-05:00").value()), "2024-02-29T08:00:00Z");
    EXPECT_EQ(time_text(parse_time("2024-02-29").value()), "2024-02-29T00:00:00Z");
    for (const char* text : {"2024-02-29T10:00:00", "2023-02-29", "1969-12-31", "01/02/2024", "1709193600"}) {
        EXPECT_FALSE(parse_time(text)) << text;
    }
}

TEST(nearest_word, forgives_case_separators_and_slips_but_does_not_guess) {
    const std::vector<std::string> keys{"bootstrap", "exclude_topics", "topics", "to"};
    EXPECT_EQ(nearest("Exclude.Topics", keys), "exclude_topics");
    EXPECT_EQ(nearest("bootstrap.servers", keys), "bootstrap");
    EXPECT_EQ(nearest("tpoics", keys), "topics");
    EXPECT_EQ(nearest("colour", keys), std::nullopt);
}

}  // namespace
}  // namespace ferry::test
