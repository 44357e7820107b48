#include "tests/simulation/world/world.hpp"

#include <set>

#include <gmock/gmock.h>

#include "base/async/combinators.hpp"

namespace ferry::simulation {
namespace {

class two_hosts : public testing::Test {
protected:
    static void say(stream& to, event_loop& loop, std::string_view text) {
        const std::array pieces{as_bytes(text)};
        ASSERT_TRUE(block_on(loop, to.write(pieces)));
    }

    // The next four bytes, or what happened instead.
    std::string hear(stream& from, duration patience = 1min) {
        std::array<std::uint8_t, 4> bytes{};
        const auto read =
            block_on(loop, with_deadline(loop, loop.now() + patience, from.read_exactly(bytes)));
        if (!read) {
            return "silence";
        }
        return *read ? std::string{as_text(bytes)} : "closed";
    }

    void arm(mishap what) {
        while (around.net.arm("a", what) == 0) {
        }
    }

    world around{1};
    host a{"a"};
    host b{"b"};
    simulated_thread on_a{around, a};
    simulated_thread on_b{around, b};
    event_loop& loop = on_a.env().loop;
    std::unique_ptr<listener> door = on_b.env().net.listen({"b", 1}).value();
    std::unique_ptr<stream> client = block_on(loop, on_a.env().net.connect({"b", 1})).value();
    std::unique_ptr<stream> server = block_on(loop, door->accept()).value();
};

TEST_F(two_hosts, a_partition_holds_bytes_one_way_until_it_heals) {
    around.net.block("a", "b");
    say(*client, loop, "ping");
    say(*server, loop, "pong");
    EXPECT_EQ(hear(*server), "silence");
    EXPECT_EQ(hear(*client), "pong");

    around.net.unblock("a", "b");
    EXPECT_EQ(hear(*server), "ping");
}

TEST_F(two_hosts, a_lost_reply_comes_after_its_request_has_arrived) {
    arm(mishap::lost_reply);
    say(*client, loop, "ping");
    EXPECT_EQ(hear(*server), "ping");
    say(*server, loop, "pong");
    EXPECT_EQ(hear(*client), "closed");
}

TEST_F(two_hosts, a_late_request_arrives_after_its_sender_has_given_up) {
    arm(mishap::late_request);
    say(*client, loop, "ping");
    EXPECT_EQ(hear(*client), "closed");
    client.reset();
    EXPECT_EQ(hear(*server, 50ms), "silence");
    EXPECT_EQ(hear(*server), "ping");
}

TEST_F(two_hosts, a_frozen_host_runs_nothing_until_it_wakes) {
    bool has_run = false;
    b.is_frozen = true;
    on_b.env().loop.post([&] { has_run = true; });
    hear(*client);
    EXPECT_FALSE(has_run);

    b.is_frozen = false;
    hear(*client);
    EXPECT_TRUE(has_run);
}

TEST(power_cut, keeps_what_was_synced_and_any_first_part_of_the_rest) {
    dice chance{1};
    std::set<std::string> outcomes;
    for (int round = 0; round < 50; ++round) {
        test::memory_disk disk;
        const auto log = disk.open("/log", open_mode::create_empty).value();
        disk.contents("/log") = "old";
        ASSERT_TRUE(log->sync() && disk.sync_directory(""));
        disk.contents("/log") += "xy";
        disk.cut_power(&chance);
        outcomes.insert(disk.contents("/log"));
    }
    EXPECT_THAT(outcomes, testing::ElementsAre("old", "oldx", "oldxy"));
}

}  // namespace
}  // namespace ferry::simulation
