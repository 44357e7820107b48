#include <gmock/gmock.h>

#include "base/log_format.hpp"

namespace ferry::log {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

TEST(log_lines, are_text_or_json) {
    const wall_time when = wall_time_from_millis(86'400'007);
    const event once{level::info, R"(topic "a\x0a")"};
    EXPECT_EQ(line_of(once, when, format::text), "1970-01-02T00:00:00.007Z info    topic \"a\\x0a\"\n");
    EXPECT_EQ(line_of(once, when, format::json),
              R"({"time":"1970-01-02T00:00:00.007Z","level":"info","message":"topic \"a\\x0a\""})"
              "\n");
    const event counted{level::error, "full", 3};
    EXPECT_THAT(line_of(counted, when, format::text), testing::EndsWith("error   full (repeats: 3)\n"));
    EXPECT_THAT(line_of(counted, when, format::json), testing::EndsWith("\"full\",\"repeats\":3}\n"));
}

TEST(repeat_filter, says_an_error_once_and_then_its_count_each_period) {
    repeat_filter filter;
    const event full{level::error, "full"};
    const instant began;
    EXPECT_TRUE(filter.admits(full, began));
    EXPECT_FALSE(filter.admits(full, began));
    EXPECT_FALSE(filter.admits(full, began + 1s));
    EXPECT_TRUE(filter.admits({level::error, "other"}, began));
    EXPECT_THAT(filter.take_counts(began + 29s), IsEmpty());
    EXPECT_THAT(filter.take_counts(began + 30s), ElementsAre(event{level::error, "full", 2}));
    EXPECT_FALSE(filter.admits(full, began + 31s));
    EXPECT_THAT(filter.take_counts(began + 60s), ElementsAre(event{level::error, "full", 1}));

    EXPECT_THAT(filter.take_counts(began + 90s), IsEmpty());
    EXPECT_TRUE(filter.admits(full, began + 91s));
}

TEST(repeat_filter, drops_nothing_that_it_has_no_room_to_count) {
    repeat_filter filter;
    for (std::size_t number = 0; number < repeat_filter::messages_max; ++number) {
        EXPECT_TRUE(filter.admits({level::warning, std::to_string(number)}, {}));
    }
    EXPECT_TRUE(filter.admits({level::warning, "one more"}, {}));
    EXPECT_TRUE(filter.admits({level::warning, "one more"}, {}));
}

}  // namespace
}  // namespace ferry::log
