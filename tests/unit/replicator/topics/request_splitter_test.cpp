#include "replicator/topics/request_splitter.hpp"

#include <functional>

#include <gmock/gmock.h>

#include "base/async/combinators.hpp"
#include "tests/support/result_matchers.hpp"
#include "tests/support/simulated_loop.hpp"

namespace ferry::test {
namespace {

class splitting : public testing::Test {
protected:
    using outcomes = replicator::by_topic<>;
    using names = std::span<const std::string>;
    using reply = result<outcomes>;

    static outcomes all(names asked, kafka::error_code code) {
        outcomes each;
        for (const std::string& name : asked) {
            each[name] = kafka::check(code);
        }
        return each;
    }

    task<reply> send(names asked) {
        sizes.push_back(asked.size());
        co_return asked.size() > cap ? over_cap(asked) : all(asked, kafka::error_code::none);
    }

    outcomes ask_about_eight() {
        sizes.clear();
        return block_on(loop, splitter.run<void>({"a", "b", "c", "d", "e", "f", "g", "h"},
                                                 [this](names asked) { return send(asked); }));
    }

    simulated_loop loop;
    replicator::request_splitter splitter{loop};
    std::size_t cap = 3;
    std::function<reply(names)> over_cap;
    std::vector<std::size_t> sizes;
};

TEST_F(splitting, every_way_of_showing_a_cap_halves_the_request) {
    const std::vector<std::function<reply(names)>> ways{
        [](names asked) { return all(asked, kafka::error_code::invalid_request); },
        [](names asked) { return all(asked.first(3), kafka::error_code::none); },
        [](names) { return fail(error_kind::unreachable, "closed"); },
    };
    for (const auto& way : ways) {
        over_cap = way;
        EXPECT_THAT(ask_about_eight(),
                    testing::AllOf(testing::SizeIs(8), testing::Each(testing::Pair(testing::_, succeeds()))));
        EXPECT_THAT(sizes, testing::ElementsAre(8, 4, 2, 2, 2, 2));
        ask_about_eight();
        EXPECT_THAT(sizes, testing::ElementsAre(2, 2, 2, 2));
        loop.run_for(replicator::request_splitter::cap_remembered);
    }
}

TEST_F(splitting, a_dead_cluster_is_not_asked_topic_by_topic_nor_taken_for_a_capped_one) {
    cap = 0;
    over_cap = [](names) { return fail(error_kind::unreachable, "refused"); };
    EXPECT_THAT(ask_about_eight().at("h"), fails_with(error_kind::unreachable, "refused"));
    EXPECT_THAT(sizes, testing::ElementsAre(8, 4, 2, 1));
    EXPECT_EQ(splitter.cap(), std::nullopt);
}

TEST_F(splitting, a_missing_right_is_no_cap) {
    over_cap = [](names asked) { return all(asked, kafka::error_code::topic_authorization_failed); };
    EXPECT_THAT(ask_about_eight().at("a"), fails_with(error_kind::denied, ""));
    EXPECT_THAT(sizes, testing::ElementsAre(8));
}

}  // namespace
}  // namespace ferry::test
