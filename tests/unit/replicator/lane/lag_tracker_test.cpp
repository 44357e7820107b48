#include "replicator/lane/lag_tracker.hpp"

#include <cmath>

#include <gtest/gtest.h>

namespace ferry::replicator {
namespace {

wall_time at_second(std::int64_t second) {
    return wall_time_from_millis(1'800'000'000'000 + second * 1000);
}

source_ends ends_at(std::int64_t second, std::int64_t end) {
    return {at_second(second), {end}, {end}};
}

TEST(lag_tracker, an_idle_partition_has_no_lag_until_the_source_falls_silent) {
    lag_tracker lag;
    EXPECT_EQ(lag.lag_seconds(at_second(0)), std::nullopt);
    lag.observe(ends_at(100, 0));
    EXPECT_EQ(lag.lag_seconds(at_second(100)), 0);
    EXPECT_EQ(lag.lag_seconds(at_second(160)), 60);
}

TEST(lag_tracker, the_lag_is_the_age_of_the_latest_moment_that_is_wholly_committed) {
    lag_tracker lag;
    lag.observe(ends_at(10, 100));
    lag.observe(ends_at(20, 200));
    lag.observe(ends_at(30, 200));
    lag.advance({199});
    EXPECT_EQ(lag.lag_seconds(at_second(31)), 21);
    lag.advance({200});
    EXPECT_EQ(lag.lag_seconds(at_second(31)), 1);
}

TEST(lag_tracker, records_behind_an_open_transaction_count) {
    lag_tracker lag;
    lag.observe(ends_at(0, 0));
    lag.observe({at_second(40), {0}, {5}});
    EXPECT_EQ(lag.lag_seconds(at_second(40)), 40);
}

TEST(lag_tracker, a_restart_goes_on_from_the_journals_time) {
    lag_tracker lag;
    lag.follow({.position = {7}, .caught_up = at_second(5)});
    EXPECT_EQ(lag.lag_seconds(at_second(3605)), 3600);
}

TEST(lag_tracker, a_copy_that_was_lost_is_not_caught_up) {
    lag_tracker lag;
    lag.follow({.position = {7}, .caught_up = at_second(5)});
    lag.follow({.history = 1});
    EXPECT_EQ(lag.caught_up(), std::nullopt);
}

TEST(lag_tracker, a_backlog_is_dated_by_its_records_unless_they_claim_the_future) {
    lag_tracker lag;
    lag.observe(ends_at(1000, 500));
    lag.observe_timestamp(to_millis(at_second(100)));
    lag.observe_timestamp(to_millis(at_second(5000)));
    EXPECT_EQ(lag.lag_seconds(at_second(1000)), 900);
}

TEST(lag_tracker, a_backlog_that_is_not_dated_yet_does_not_read_as_fresh) {
    lag_tracker lag;
    lag.observe(ends_at(1000, 500));
    EXPECT_EQ(lag.lag_seconds(at_second(1001)), std::nullopt);
    EXPECT_EQ(lag.lag_seconds(at_second(1060)), std::nullopt);
}

TEST(lag_tracker, a_long_backlog_never_reads_lower_than_it_is) {
    lag_tracker lag;
    for (std::int64_t second = 1; second <= 10'000; ++second) {
        lag.observe(ends_at(second, second));
    }
    lag.advance({9990});
    EXPECT_GE(lag.lag_seconds(at_second(10'000)), 10);
    EXPECT_LE(lag.lag_seconds(at_second(10'000)), 100);
}

TEST(lag_tracker, headroom_is_the_nearer_of_the_time_and_the_size_limit) {
    lag_tracker lag;
    lag.observe(ends_at(0, 0));
    lag.observe(ends_at(100, 1000));
    lag.observe_fetch(10, 1000);
    const wall_time now = at_second(100);

    EXPECT_TRUE(std::isinf(*lag.headroom_seconds({}, now)));
    EXPECT_EQ(lag.headroom_seconds({.time = 1h}, now), 3500);
    EXPECT_EQ(lag.headroom_seconds({.time = 1h, .bytes = 300'000}, now), 200);
    EXPECT_EQ(lag.headroom_seconds({.time = 1min}, now), 0);
}

TEST(trusted_clock, confirms_the_last_ends_only_while_it_is_trusted) {
    const auto clock = std::make_shared<wall_time>(wall_time{10s});
    lag_tracker tracker;
    tracker.observe({wall_time{10s}, {5}, {5}});
    tracker.trust(clock);

    *clock = wall_time{20s};
    EXPECT_EQ(tracker.caught_up(), std::nullopt);
    tracker.advance({5});
    EXPECT_EQ(tracker.caught_up(), wall_time{20s});

    tracker.end_trust();
    *clock = wall_time{30s};
    EXPECT_EQ(tracker.caught_up(), wall_time{20s});
    EXPECT_EQ(tracker.ends()->time, wall_time{20s});
}

}  // namespace
}  // namespace ferry::replicator
