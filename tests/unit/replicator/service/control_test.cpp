#include <future>

#include <gmock/gmock.h>

#include "base/async/combinators.hpp"
#include "base/async/cross_thread.hpp"
#include "base/system/system_environment.hpp"
#include "replicator/service/control_client.hpp"
#include "replicator/service/control_server.hpp"
#include "tests/support/result_matchers.hpp"
#include "tests/support/simulated_loop.hpp"

namespace ferry::test {
namespace {

using namespace replicator;

class scripted_flow final : public flow_control {
public:
    explicit scripted_flow(event_loop& loop) : loop_{loop} {}

    [[nodiscard]] const std::string& name() const override { return name_; }

    task<flow_status> status() override {
        co_await loop_.sleep_for(delay);
        co_return flow_status{.name = name_, .state = flow_state::running};
    }

    task<result<>> pause(std::optional<std::string> topic) override {
        return note("pause", std::move(topic));
    }
    task<result<>> resume(std::optional<std::string> topic) override {
        return note("resume", std::move(topic));
    }
    task<> stop(instant /*deadline*/) override { co_await loop_.sleep_for(delay); }

    task<result<translation>> translate(std::string topic, std::int32_t partition, std::int64_t offset,
                                        direction towards) override {
        CO_TRY(co_await note("translate", fmt::format("{}/{}", topic, partition)));
        co_return translation{towards == direction::to_target ? offset + 1 : offset - 1};
    }
    task<result<group_status>> move_group(std::string group, instant /*deadline*/) override {
        CO_TRY(co_await note("move", group));
        co_return group_status{group, group_state::moved};
    }
    task<result<group_status>> follow_group(std::string group, instant /*deadline*/) override {
        CO_TRY(co_await note("follow", group));
        co_return group_status{group};
    }
    task<result<step_list>> reseed(std::string topic, bool dry_run) override {
        CO_TRY(co_await note(dry_run ? "plan reseed" : "reseed", topic));
        co_return step_list{};
    }
    task<result<step_list>> retire(std::optional<std::string> topic, bool dry_run) override {
        CO_TRY(co_await note(dry_run ? "plan retire" : "retire", topic));
        co_return step_list{};
    }

    duration delay{};
    result<> outcome;
    std::vector<std::string> calls;

private:
    task<result<>> note(const char* call, std::optional<std::string> topic) {
        calls.push_back(fmt::format("{} {}", call, topic.value_or("all")));
        co_await loop_.sleep_for(delay);
        co_return outcome;
    }

    event_loop& loop_;
    std::string name_ = "east-to-west";
};

scripted_flow& add_scripted(event_loop& loop, flow_set& flows) {
    auto flow = std::make_unique<scripted_flow>(loop);
    scripted_flow& added = *flow;
    flows.add(std::move(flow));
    return added;
}

class control_service : public testing::Test {
protected:
    template <class Request>
    static Request request_for(const char* name, const char* topic = nullptr) {
        Request request;
        request.set_flow(name);
        if (topic != nullptr) {
            request.set_topic(topic);
        }
        return request;
    }

    template <class Request>
    auto call(const Request& request, duration timeout = 60s) {
        return block_on(loop,
                        run_blocking(loop, [&] { return control_client{where, timeout}.call(request); }));
    }

    system_environment system;
    event_loop& loop = system.env().loop;
    flow_set flows{loop};
    scripted_flow& flow = add_scripted(loop, flows);
    std::unique_ptr<control_server> server = control_server::start(loop, flows, {"127.0.0.1", 0}).value();
    address where = server->local();
};

TEST_F(control_service, calls_reach_the_flow) {
    EXPECT_EQ(call(v1::GetStatusRequest{}).value().flows(0).state(), "running");
    EXPECT_THAT(call(request_for<v1::PauseRequest>("east-to-west", "orders")), succeeds());
    EXPECT_THAT(call(request_for<v1::ResumeRequest>("east-to-west")), succeeds());
    EXPECT_THAT(flow.calls, testing::ElementsAre("pause orders", "resume all"));
}

TEST_F(control_service, a_wrong_flow_or_an_empty_topic_changes_nothing) {
    EXPECT_THAT(call(request_for<v1::PauseRequest>("east-to-wets")),
                fails_with(error_kind::not_found, "did you mean \"east-to-west\"?"));
    EXPECT_THAT(call(request_for<v1::PauseRequest>("east-to-west", "")),
                fails_with(error_kind::invalid, "empty"));
    EXPECT_THAT(flow.calls, testing::IsEmpty());
}

TEST_F(control_service, a_dead_cluster_is_not_mistaken_for_a_dead_daemon) {
    flow.outcome = fail(error_kind::unreachable, "west does not answer");
    const auto request = request_for<v1::PauseRequest>("east-to-west");
    EXPECT_THAT(call(request), fails_with(error_kind::unreachable, "west does not answer"));
    server.reset();
    EXPECT_THAT(call(request), fails_with(error_kind::unreachable, "no ferry answers at 127.0.0.1"));
}

TEST_F(control_service, a_call_that_hangs_ends_at_its_deadline) {
    flow.delay = 1h;
    EXPECT_THAT(call(request_for<v1::PauseRequest>("east-to-west"), 200ms),
                fails_with(error_kind::timed_out, ""));
}

TEST_F(control_service, a_call_that_hangs_does_not_keep_the_server_from_ending) {
    flow.delay = 1h;
    auto pending = std::async(std::launch::async, [this] {
        return control_client{where, 1h}.call(request_for<v1::PauseRequest>("east-to-west"));
    });
    while (flow.calls.empty()) {
        loop.turn();
    }
    server.reset();
    EXPECT_FALSE(pending.get());
}

TEST_F(control_service, a_second_server_cannot_share_the_port) {
    EXPECT_THAT(control_server::start(loop, flows, where), fails_with(error_kind::in_use, where.text()));
}

TEST(flow_set, a_flow_that_hangs_is_reported_as_stalled_and_not_waited_for) {
    simulated_loop loop;
    flow_set flows{loop};
    add_scripted(loop, flows).delay = 1h;
    EXPECT_EQ(block_on(loop, flows.statuses()).at(0).state, flow_state::stalled);
    const instant deadline = loop.now() + 4s;
    EXPECT_FALSE(block_on(loop, flows.stop(deadline)));
    EXPECT_EQ(loop.now(), deadline);
}

}  // namespace
}  // namespace ferry::test
