#pragma once

#include <gtest/gtest.h>

#include "base/async/combinators.hpp"
#include "base/system/system_environment.hpp"
#include "broker/node/node.hpp"
#include "kafka/client/cluster.hpp"
#include "kafka/wire/create_topics.hpp"
#include "tests/support/memory_disk.hpp"
#include "tests/support/result_matchers.hpp"

namespace ferry::test {

// A broker in this process, with an empty topic "journal".
class on_a_broker : public testing::Test {
protected:
    void SetUp() override {
        broker = run(broker::node::start(env, {.data = "/data", .listen = address{"127.0.0.1", 0}})).value();
        kafka.emplace(env, kafka::cluster_settings{.alias = "west", .bootstrap = {broker->advertised()}});
        const kafka::wire::create_topics::request request{.topics = {{"journal", 6, 1}}};
        ASSERT_THAT(run(kafka->ask_controller(request)), succeeds());
        ASSERT_THAT(run(kafka->refresh({"journal"})), succeeds());
    }

    void TearDown() override { run(broker->stop()); }

    template <class T>
    value_of<T> run(task<T> work) {
        return block_on(env.loop, std::move(work));
    }

    memory_disk files;
    system_environment system;
    environment env{system.env().loop, system.env().random, system.env().net, files, system.env().workers};
    std::unique_ptr<broker::node> broker;
    std::optional<kafka::cluster> kafka;
};

}  // namespace ferry::test
