#include <gmock/gmock.h>

#include "base/io/address.hpp"
#include "base/text/printable.hpp"
#include "tests/support/result_matchers.hpp"

namespace ferry::test {
namespace {

TEST(printable_text, keeps_utf8_and_escapes_controls_and_stray_bytes) {
    EXPECT_EQ(printable("zürich 東京 🚢"), "zürich 東京 🚢");
    EXPECT_EQ(printable("a\nb\x1b[2J"), "a\\x0ab\\x1b[2J");
    EXPECT_EQ(printable("\xc2\x9b \xc0\xaf \xed\xa0\x80 \xe6"),
              "\\xc2\\x9b \\xc0\\xaf \\xed\\xa0\\x80 \\xe6");
}

TEST(addresses, are_read_and_written_with_names_and_ipv6) {
    EXPECT_EQ(address::parse("kafka-1:9092").value(), (address{"kafka-1", 9092}));
    EXPECT_EQ(address::parse("[::1]:0").value(), (address{"::1", 0}));
    EXPECT_EQ((address{"::1", 9092}).text(), "[::1]:9092");
}

TEST(addresses, that_are_wrong_are_quoted_in_the_error) {
    for (const char* text : {"kafka", ":9092", "kafka:", "kafka:99999", "kafka:1x", "::1:9092", "a:1,b:2"}) {
        EXPECT_THAT(address::parse(text), fails_with(error_kind::invalid, text));
    }
}

}  // namespace
}  // namespace ferry::test
