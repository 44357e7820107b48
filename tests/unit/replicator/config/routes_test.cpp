#include "replicator/selection/topic_selector.hpp"
#include "tests/unit/replicator/config/load.hpp"

namespace ferry::test {
namespace {

replicator::topic_selector selector_of(std::initializer_list<std::string_view> flows, std::size_t index = 0) {
    return replicator::topic_selector{load_flows(flows).value().flows.at(index)};
}

TEST(routes, in_a_mesh_a_flow_carries_only_its_sources_own_topics) {
    const auto b_to_c = selector_of({"from: b, to: c", "from: a, to: b", "from: a, to: c"});
    EXPECT_TRUE(b_to_c.select("orders").selected);
    EXPECT_FALSE(b_to_c.select("a.orders").selected);
    EXPECT_EQ(b_to_c.select("a.orders").reason, "its records reach c through a-to-c, as a.orders");
}

TEST(routes, a_topic_that_the_short_route_leaves_out_takes_the_long_one) {
    const auto b_to_c = selector_of({"from: b, to: c", "from: a, to: b", "from: a, to: c, topics: [urgent]"});
    EXPECT_TRUE(b_to_c.select("a.orders").selected);
    EXPECT_FALSE(b_to_c.select("a.urgent").selected);
}

TEST(routes, a_ring_carries_a_topic_to_every_cluster_but_its_own) {
    const std::initializer_list<std::string_view> ring{"from: a, to: b", "from: b, to: c", "from: c, to: a"};
    EXPECT_TRUE(selector_of(ring, 1).select("a.orders").selected);
    EXPECT_FALSE(selector_of(ring, 2).select("b.a.orders").selected);
}

TEST(routes, the_same_file_gives_equal_settings_and_another_route_does_not) {
    const auto last_hop = [](std::string_view first) {
        return load_flows({"from: b, to: c", first}).value().flows[0];
    };
    EXPECT_TRUE(last_hop("from: a, to: b") == last_hop("from: a, to: b, lanes: 4"));
    EXPECT_FALSE(last_hop("from: a, to: b") == last_hop("from: a, to: b, topics: [x]"));
}

TEST(renames, the_first_rule_that_matches_the_whole_name_applies_before_the_prefix) {
    const auto selector = selector_of(
        {R"(from: a, to: b, rename: [{from: 'prod\.(.*)', to: 'dr.\1'}, {from: 'p.*', to: other}])"});
    EXPECT_EQ(selector.target_name("prod.orders"), "a.dr.orders");
    EXPECT_EQ(selector.target_name("payments"), "a.other");
    EXPECT_EQ(selector.target_name("x.prod.orders"), "a.x.prod.orders");
}

TEST(renames, a_rule_that_cannot_give_a_usable_name_is_refused) {
    EXPECT_THAT(load_flows({R"(from: a, to: b, rename: {from: x, to: '\1'})"}), is_refused_with("rename"));
    EXPECT_THAT(load_flows({"from: a, to: b, rename: {from: '(x)', to: '$1'}"}), is_refused_with("\\1"));
    EXPECT_TRUE(selector_of({"from: a, to: b, naming: same, rename: {from: x, to: __consumer_offsets}"})
                    .select("x")
                    .impossible);
}

}  // namespace
}  // namespace ferry::test
