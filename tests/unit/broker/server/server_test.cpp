#include "broker/server/server.hpp"

#include <list>

#include <gmock/gmock.h>
#include <prometheus/text_serializer.h>

#include "kafka/wire/api_versions.hpp"
#include "kafka/wire/heartbeat.hpp"
#include "kafka/wire/sync_group.hpp"
#include "tests/support/simulated_environment.hpp"
#include "tests/unit/broker/server/scripted_network.hpp"

namespace ferry::broker {
namespace {

namespace wire = kafka::wire;
using test::scripted_client;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

// The handlers do what the request's fields say: group_id names a behaviour, generation_id is a delay.
struct puppet {
    event_loop& loop;
    std::vector<std::string> events;
};

task<wire::sync_group::response> act(puppet& state, request_context& context,
                                     const wire::sync_group::request& request) {
    state.events.push_back("start " + request.member_id);
    if (request.group_id == "overlap") {
        context.let_next_request_start();
    } else if (request.group_id == "silent") {
        context.omit_reply();
    } else if (request.group_id == "close") {
        context.close_connection("asked for");
    }
    co_await state.loop.sleep_for(std::chrono::milliseconds{request.generation_id});
    state.events.push_back("end " + request.member_id);
    co_return {.error_code = kafka::error_code::illegal_generation};
}

task<wire::heartbeat::response> poll(puppet& state, request_context& /*context*/,
                                     const wire::heartbeat::request& request) {
    state.events.emplace_back("poll");
    co_await state.loop.sleep_for(std::chrono::milliseconds{request.generation_id});
    state.events.emplace_back("polled");
    co_return {};
}

wire::api_versions::response no_versions(puppet& /*state*/, request_context& /*context*/,
                                         const wire::api_versions::request& /*request*/) {
    return {};
}

template <class Request>
std::string frame(const Request& request, std::int32_t correlation_id = 0, std::int16_t version = 0) {
    wire::writer out = wire::begin_request(Request::info, version, correlation_id, "test");
    write(out, request);
    out.finish_frame();
    return std::string{as_text(out.flatten().view())};
}

std::string action(const std::string& behaviour, std::int32_t number, std::int32_t delay_ms,
                   std::size_t padding = 0) {
    return frame(
        wire::sync_group::request{.group_id = behaviour,
                                  .generation_id = delay_ms,
                                  .member_id = std::to_string(number),
                                  .assignments = {{"", shared_bytes::copy_of(std::string(padding, 'x'))}}},
        number);
}

std::vector<std::int32_t> answered(const scripted_client& client) {
    std::vector<std::int32_t> ids;
    for (byte_view rest = as_bytes(client.received); !rest.empty();
         rest = rest.subspan(4 + load_big_endian<std::int32_t>(rest.data()))) {
        ids.push_back(load_big_endian<std::int32_t>(rest.data() + 4));
    }
    return ids;
}

class broker_server : public testing::Test {
protected:
    broker_server() {
        handlers.add({.oldest = 0, .newest = 1}, state, act);
        handlers.add({.oldest = 0, .newest = 0, .cancel_on_disconnect = true}, state, poll);
        handlers.add({.oldest = 0, .newest = 2}, state, no_versions);
        auto made = std::make_unique<test::scripted_listener>(loop);
        entrance = made.get();
        serving.serve(std::move(made));
    }

    scripted_client& connect_and_send(const std::string& bytes) {
        scripted_client& client = clients.emplace_back(loop);
        entrance->connect(client);
        client.send(bytes);
        loop.run_for(1ms);
        return client;
    }

    std::string metrics_page() const { return prometheus::TextSerializer{}.Serialize(metrics.Collect()); }

    test::simulated_environment world;
    test::simulated_loop& loop = world.loop;
    puppet state{loop};
    handler_registry handlers;
    prometheus::Registry metrics;
    std::list<scripted_client> clients;
    test::scripted_listener* entrance;
    cluster_image cluster;
    node_security security{world.env, cluster, {cluster, 0, {}}, {}, false};
    server serving{loop,
                   handlers,
                   security,
                   {.request_bytes_max = 200 * kib, .connections_max = 3, .buffered_bytes_max = 100 * kib},
                   metrics};
};

TEST_F(broker_server, handles_one_request_at_a_time) {
    const scripted_client& client = connect_and_send(action("", 1, 50) + action("", 2, 0));
    loop.run_for(1s);
    EXPECT_THAT(state.events, ElementsAre("start 1", "end 1", "start 2", "end 2"));
    EXPECT_THAT(answered(client), ElementsAre(1, 2));
}

TEST_F(broker_server, overlapping_requests_are_answered_in_order_and_another_api_waits_for_them) {
    const scripted_client& client = connect_and_send(action("overlap", 1, 50) + action("overlap", 2, 10) +
                                                     frame(wire::heartbeat::request{}, 3));
    loop.run_for(1s);
    EXPECT_THAT(state.events, ElementsAre("start 1", "start 2", "end 2", "end 1", "poll", "polled"));
    EXPECT_THAT(answered(client), ElementsAre(1, 2, 3));
}

TEST_F(broker_server, only_so_many_requests_are_in_flight) {
    std::string requests;
    for (std::int32_t number = 0; number < 100; ++number) {
        requests += action("overlap", number, 1000);
    }
    const scripted_client& client = connect_and_send(requests);
    EXPECT_EQ(state.events.size(), requests_in_flight_max);
    loop.run_for(10s);
    EXPECT_EQ(answered(client).size(), 100);
}

TEST_F(broker_server, a_handler_may_omit_its_reply_or_close_instead) {
    const scripted_client& client = connect_and_send(action("silent", 1, 0) + action("", 2, 0) +
                                                     action("close", 3, 0) + action("", 4, 0));
    loop.run_for(1s);
    EXPECT_THAT(answered(client), ElementsAre(2));
    EXPECT_TRUE(client.closed_by_server);
}

TEST_F(broker_server, a_handler_outlives_its_client_unless_it_is_a_long_poll) {
    connect_and_send(action("", 1, 50)).hang_up();
    connect_and_send(frame(wire::heartbeat::request{.generation_id = 50})).hang_up();
    loop.run_for(1s);
    EXPECT_THAT(state.events, ElementsAre("start 1", "poll", "end 1"));
    EXPECT_THAT(metrics_page(), HasSubstr("ferry_broker_connections 0"));
}

TEST_F(broker_server, bad_requests_close_the_connection_at_once) {
    std::string unknown_api = action("", 1, 0);
    unknown_api[5] = 99;
    std::string cut_short = action("", 1, 0).substr(0, 24);
    cut_short[3] = 20;
    for (const std::string& bytes : {std::string{"GET / HTTP/1.1\r\n"}, std::string(4, '\0'), unknown_api,
                                     cut_short, frame(wire::sync_group::request{}, 1, 2)}) {
        const scripted_client& client = connect_and_send(bytes);
        EXPECT_TRUE(client.closed_by_server);
        EXPECT_THAT(client.received, IsEmpty());
    }
    EXPECT_THAT(metrics_page(), HasSubstr(R"(dropped_connections_total{cause="request_too_large"} 1)"));
    EXPECT_THAT(metrics_page(), HasSubstr(R"(dropped_connections_total{cause="malformed_request"} 2)"));
    EXPECT_THAT(metrics_page(), HasSubstr(R"(dropped_connections_total{cause="unsupported_request"} 2)"));
}

TEST_F(broker_server, a_newer_api_versions_is_refused_in_version_0) {
    const scripted_client& client = connect_and_send(frame(wire::api_versions::request{}, 7, 4));
    const auto reply =
        wire::decode<wire::api_versions::response>(shared_bytes::copy_of(client.received).slice(8), 0);
    EXPECT_EQ(reply->error_code, kafka::error_code::unsupported_version);
    EXPECT_THAT(reply->api_keys, ElementsAre(wire::api_versions::response_api{18, 0, 2}));
    EXPECT_FALSE(client.closed_by_server);
}

TEST_F(broker_server, connections_past_the_limit_are_closed_until_one_ends) {
    scripted_client& first = connect_and_send("");
    connect_and_send("");
    connect_and_send("");
    EXPECT_TRUE(connect_and_send("").closed_by_server);
    first.hang_up();
    loop.run_for(1ms);
    EXPECT_FALSE(connect_and_send("").closed_by_server);
}

TEST_F(broker_server, without_memory_large_requests_wait_and_small_ones_pass) {
    connect_and_send(action("", 1, 100, 150 * kib));
    connect_and_send(action("", 2, 0, 50 * kib));
    connect_and_send(action("", 3, 0));
    loop.run_for(1s);
    EXPECT_THAT(state.events, ElementsAre("start 1", "start 3", "end 3", "end 1", "start 2", "end 2"));
}

TEST_F(broker_server, a_request_counts_with_its_size_once_decoded) {
    const wire::sync_group::request bulky{
        .generation_id = 100,
        .member_id = "1",
        .assignments = std::vector<wire::sync_group::request_assignment>(2000)};
    ASSERT_LT(frame(bulky).size(), small_request_bytes_max);
    connect_and_send(frame(bulky));
    connect_and_send(action("", 2, 0, 50 * kib));
    loop.run_for(1s);
    EXPECT_THAT(state.events, ElementsAre("start 1", "end 1", "start 2", "end 2"));
}

TEST_F(broker_server, a_client_that_stalls_is_cut_off_and_its_memory_freed) {
    const scripted_client& half_sent = connect_and_send(action("", 1, 0, 150 * kib).substr(0, 100));
    const scripted_client& waiting = connect_and_send(action("", 2, 0, 50 * kib));
    scripted_client& deaf = connect_and_send(action("", 3, 10));
    deaf.reads_replies = false;
    loop.run_for(2min);
    EXPECT_TRUE(half_sent.closed_by_server);
    EXPECT_TRUE(deaf.closed_by_server);
    EXPECT_THAT(answered(waiting), ElementsAre(2));
}

TEST_F(broker_server, an_idle_connection_is_closed_but_not_one_that_waits_for_us) {
    const scripted_client& idle = connect_and_send("");
    const scripted_client& patient = connect_and_send(action("", 1, 3'600'000));
    scripted_client& gone = connect_and_send(action("", 1, 3'600'000) + action("", 2, 0));
    gone.hang_up();
    loop.run_for(11min);
    EXPECT_TRUE(gone.closed_by_server);
    EXPECT_TRUE(idle.closed_by_server);
    EXPECT_FALSE(patient.closed_by_server);
}

TEST_F(broker_server, counts_latency_and_errors_by_api) {
    connect_and_send(action("", 1, 2000));
    loop.run_for(3s);
    EXPECT_THAT(metrics_page(), HasSubstr(R"(ferry_broker_request_seconds_sum{api="sync_group"} 2)"));
    EXPECT_THAT(metrics_page(), HasSubstr(R"(errors_total{api="sync_group",error="ILLEGAL_GENERATION"} 1)"));
}

}  // namespace
}  // namespace ferry::broker
