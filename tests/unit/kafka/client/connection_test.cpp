#include "kafka/client/connection.hpp"

#include <gmock/gmock.h>

#include "base/async/combinators.hpp"
#include "kafka/client/cluster_view.hpp"
#include "kafka/wire/produce.hpp"
#include "tests/support/result_matchers.hpp"
#include "tests/support/simulated_loop.hpp"

namespace ferry::kafka {
namespace {

using test::fails_with;
using test::succeeds;

// The broker's end of a connection. The test puts in what it says.
struct scripted_peer {
    explicit scripted_peer(event_loop& loop) : spoke{loop} {}

    void say(std::string_view bytes) {
        unread += bytes;
        spoke.notify_all();
    }

    std::string unread;
    std::size_t bytes_heard = 0;
    condition spoke;
};

class scripted_stream final : public stream {
public:
    explicit scripted_stream(scripted_peer& peer) : peer_{peer} {}

    task<result<std::size_t>> read_some(byte_span into) override {
        while (peer_.unread.empty()) {
            co_await peer_.spoke.wait();
        }
        const std::size_t count = peer_.unread.copy(reinterpret_cast<char*>(into.data()), into.size());
        peer_.unread.erase(0, count);
        co_return count;
    }

    task<result<>> write(std::span<const byte_view> pieces) override {
        for (const byte_view piece : pieces) {
            peer_.bytes_heard += piece.size();
        }
        co_return {};
    }

    [[nodiscard]] address peer() const override { return {}; }

private:
    scripted_peer& peer_;
};

template <class Reply>
std::string frame_of(const Reply& reply, std::int16_t version, std::int32_t correlation_id) {
    wire::writer out = wire::begin_response(Reply::info, version, correlation_id);
    write(out, reply);
    out.finish_frame();
    return std::string{as_text(out.flatten().view())};
}

class connection_test : public testing::Test {
protected:
    // The broker is too old for ferry's first greeting.
    void SetUp() override {
        task_group greeting{loop};
        std::optional<result<>> agreed;
        greeting.spawn(detail::store_outcome(link.negotiate_versions(), agreed));
        loop.run_for(1ms);
        peer.say(frame_of(wire::api_versions::response{error_code::unsupported_version}, 0, 0));
        loop.run_for(1ms);
        peer.say(
            frame_of(wire::api_versions::response{.api_keys = {{3, 0, 9}, {0, 0, 99}, {18, 0, 2}}}, 0, 1));
        loop.run_for(1ms);
        ASSERT_THAT(agreed.value(), succeeds());
    }

    connection::ticket ask() { return *link.submit(wire::metadata::request{}); }

    result<wire::metadata::response> reply_to(connection::ticket sent) {
        return block_on(loop, link.reply_to<wire::metadata::request>(std::move(sent)));
    }

    static std::string answer(const connection::ticket& sent, std::int32_t throttle_ms = 0) {
        return frame_of(wire::metadata::response{throttle_ms}, sent->version, sent->correlation_id);
    }

    test::simulated_loop loop;
    scripted_peer peer{loop};
    connection link{loop, std::make_unique<scripted_stream>(peer), "east:9092", "ferry", 30s};
};

TEST_F(connection_test, the_version_is_the_newest_that_both_sides_know) {
    EXPECT_EQ(*link.apis().choose(wire::metadata::definition), 9);
    EXPECT_EQ(*link.apis().choose(wire::produce::definition), 11);
    EXPECT_THAT(link.apis().choose(wire::produce::definition, 2),
                fails_with(error_kind::unsupported, "0 to 99"));
    EXPECT_THAT(link.apis().choose({"fetch", 1}), fails_with(error_kind::unsupported, "the Fetch API"));
}

TEST_F(connection_test, silence_fails_every_waiting_request) {
    const auto first = ask();
    const auto second = ask();
    EXPECT_THAT(reply_to(second), fails_with(error_kind::timed_out, "east:9092: no reply for 30 s"));
    EXPECT_FALSE(reply_to(first));
    EXPECT_FALSE(link.is_open());
}

TEST_F(connection_test, held_requests_follow_the_one_that_passes_them) {
    const auto earlier = ask();
    link.hold_requests();
    const auto held = ask();
    const auto passing = *link.submit(wire::metadata::request{}, {.passes_hold = true});
    peer.say(answer(earlier) + answer(passing));
    ASSERT_THAT(reply_to(passing), succeeds());
    const std::size_t heard = peer.bytes_heard;

    link.release_requests();
    loop.run_for(1ms);
    EXPECT_GT(peer.bytes_heard, heard);
    peer.say(answer(held));
    EXPECT_THAT(reply_to(held), succeeds());
}

TEST_F(connection_test, a_close_fails_held_requests_too) {
    link.hold_requests();
    const auto held = ask();
    link.close({error_kind::denied, "the token expired"});
    EXPECT_THAT(reply_to(held), fails_with(error_kind::denied, "the token expired"));
}

TEST_F(connection_test, a_slow_reply_is_not_cut_off_while_it_keeps_coming) {
    const auto sent = ask();
    for (const char byte : answer(sent)) {
        loop.run_for(20s);
        peer.say({&byte, 1});
    }
    EXPECT_THAT(reply_to(sent), succeeds());
}

TEST_F(connection_test, a_throttled_connection_waits_and_does_not_time_out) {
    const auto first = ask();
    peer.say(answer(first, 45'000));
    ASSERT_THAT(reply_to(first), succeeds());
    loop.run_for(1ms);
    const std::size_t heard = peer.bytes_heard;

    const auto second = ask();
    loop.run_for(44s);
    EXPECT_EQ(peer.bytes_heard, heard);
    loop.run_for(2s);
    EXPECT_GT(peer.bytes_heard, heard);
    peer.say(answer(second));
    EXPECT_THAT(reply_to(second), succeeds());
}

TEST_F(connection_test, an_oversized_reply_closes_it) {
    const auto sent = ask();
    peer.say("HTTP/1.1 400 Bad Request");
    EXPECT_THAT(reply_to(sent), fails_with(error_kind::too_large, "over the limit"));
    EXPECT_FALSE(link.is_open());
}

TEST_F(connection_test, a_reply_to_another_request_closes_it) {
    const auto first = ask();
    peer.say(answer(ask()));
    EXPECT_THAT(reply_to(first), fails_with(error_kind::malformed, "not for the request"));
}

TEST_F(connection_test, a_reply_that_does_not_parse_closes_it) {
    const auto sent = ask();
    peer.say(frame_of(wire::api_versions::response{}, 0, sent->correlation_id));
    EXPECT_THAT(reply_to(sent), fails_with(error_kind::malformed, "metadata"));
    EXPECT_FALSE(link.is_open());
}

wire::metadata::response metadata_with(std::string cluster_id, std::uint8_t topic_id, node_id leader,
                                       std::int32_t epoch) {
    return {.brokers = {{0, "a", 1}, {1, "b", 1}},
            .cluster_id = std::move(cluster_id),
            .topics = {{.name = "orders", .topic_id = {{topic_id}}, .partitions = {{{}, 0, leader, epoch}}}}};
}

TEST(cluster_view, a_late_reply_brings_no_old_leader_back_but_a_new_topic_does) {
    cluster_view view;
    ASSERT_THAT(view.apply(metadata_with("east", 1, 1, 5), false), succeeds());
    ASSERT_THAT(view.apply(metadata_with("east", 1, 0, 4), false), succeeds());
    EXPECT_EQ(view.leader_of({"orders", 0}), 1);
    ASSERT_THAT(view.apply(metadata_with("east", 2, 0, 0), false), succeeds());
    EXPECT_EQ(view.leader_of({"orders", 0}), 0);
}

TEST(cluster_view, another_cluster_replaces_all_that_was_known) {
    cluster_view view;
    ASSERT_THAT(view.apply(metadata_with("east", 1, 1, 5), false), succeeds());
    ASSERT_THAT(view.apply({.brokers = {{0, "a", 1}}, .cluster_id = "east"}, false), succeeds());
    EXPECT_NE(view.topic("orders"), nullptr);
    ASSERT_THAT(view.apply({.brokers = {{0, "a", 1}}, .cluster_id = "rebuilt"}, false), succeeds());
    EXPECT_EQ(view.topic("orders"), nullptr);
}

TEST(cluster_view, a_partition_number_out_of_range_is_refused) {
    wire::metadata::response reply = metadata_with("east", 1, 1, 5);
    reply.topics[0].partitions[0].partition_index = INT32_MAX;
    EXPECT_THAT(cluster_view{}.apply(reply, false), fails_with(error_kind::malformed, "partition"));
}

}  // namespace
}  // namespace ferry::kafka
