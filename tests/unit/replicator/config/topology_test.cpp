#include "tests/unit/replicator/config/load.hpp"

namespace ferry::test {
namespace {

TEST(topology, a_mesh_with_prefixes_has_no_loop) {
    EXPECT_THAT(load_flows({"from: a, to: b", "from: b, to: a", "from: b, to: c", "from: c, to: b",
                            "from: a, to: c", "from: c, to: a"}),
                succeeds());
}

TEST(topology, unchanged_names_may_go_both_ways_between_two_clusters_only) {
    EXPECT_THAT(load_flows({"from: a, to: b, naming: same", "from: b, to: a, naming: same"}), succeeds());
    EXPECT_THAT(
        load_flows(
            {"from: a, to: b, naming: same", "from: b, to: c, naming: same", "from: c, to: a, naming: same"}),
        is_refused_with(
            "ferry.yaml:5: flows[2]: records could return to a through a-to-b and b-to-c and c-to-a"));
}

TEST(topology, unchanged_names_may_not_take_two_routes_to_one_cluster) {
    EXPECT_THAT(load_flows({"from: a, to: b, naming: same", "from: b, to: c, naming: same",
                            "from: a, to: c, naming: same"}),
                is_refused_with("would both write"));
}

TEST(topology, one_flow_with_unchanged_names_is_enough_to_open_a_ring) {
    EXPECT_THAT(load_flows({"from: a, to: b, naming: same", "from: b, to: a"}),
                is_refused_with("could return"));
    EXPECT_THAT(load_flows({"from: a, to: b", "from: b, to: c", "from: c, to: a, naming: same"}),
                is_refused_with("could return"));
}

TEST(topology, unchanged_names_may_form_a_ring_if_the_topics_cannot_meet) {
    for (const auto& [forth, back] : std::initializer_list<std::pair<const char*, const char*>>{
             {"topics: [orders]", "topics: [payments]"},
             {"topics: ['us-.*']", "topics: ['eu-[0-9]+']"},
             {"topics: ['us-.*']", "exclude_topics: ['us-.*']"},
             {"topics: [orders]", "exclude_topics: [orders]"},
         }) {
        EXPECT_THAT(load_flows({fmt::format("from: a, to: b, naming: same, {}", forth),
                                "from: b, to: c, naming: same",
                                fmt::format("from: c, to: a, naming: same, {}", back)}),
                    succeeds());
    }
}

TEST(topology, patterns_that_only_look_different_are_refused) {
    for (const char* back : {"'.*-orders'", "'(?i)US-.*'", "'eu-.*|us-1'", "us-orders"}) {
        EXPECT_THAT(
            load_flows({"from: a, to: b, naming: same, topics: ['us-.*']", "from: b, to: c, naming: same",
                        fmt::format("from: c, to: a, naming: same, topics: [{}]", back)}),
            is_refused_with("could return"))
            << back;
    }
}

TEST(topology, a_second_alias_hides_no_loop) {
    EXPECT_THAT(load_flows({"from: a, to: b", "from: b, to: a2"}), is_refused_with("could return"));
}

TEST(topology, one_cluster_may_be_both_sides_only_if_no_copy_is_copied) {
    EXPECT_THAT(load_flows({"from: a, to: a, naming: same"}), is_refused_with("its own copies"));
    EXPECT_THAT(load_flows({"from: a, to: a2, naming: same, topics: [x]"}),
                is_refused_with("its own copies"));
    EXPECT_THAT(load_flows({"from: a, to: a2"}), is_refused_with("its own copies"));
    EXPECT_THAT(load_flows({"from: a, to: a2, topics: ['orders.*']"}), succeeds());
}

TEST(topology, two_flows_may_not_share_a_name_a_journal_or_a_copy) {
    EXPECT_THAT(load_flows({"from: a, to: b, topics: [x]", "from: a, to: b, topics: [y]"}),
                is_refused_with("also called a-to-b"));
    EXPECT_THAT(load_flows({"from: a, to: c, journal_topic: j", "from: b, to: c, journal_topic: j"}),
                is_refused_with("its own `journal_topic`"));
    EXPECT_THAT(load_flows({"from: a, to: b", "from: a, to: b, name: again"}),
                is_refused_with("would both write"));
    EXPECT_THAT(load_flows({"from: a, to: b", "from: a, to: b, name: urgent, topics: [x]"}),
                is_refused_with("would both write \"a.x\" on b"));
    EXPECT_THAT(load_flows({"from: a, to: c, naming: same, topics: [x]",
                            "from: b, to: c, naming: same, topics: [x]"}),
                is_refused_with("would both write"));
}

TEST(topology, flows_may_share_out_a_clusters_topics) {
    EXPECT_THAT(
        load_flows({"from: a, to: b, exclude_topics: [x]", "from: a, to: b, name: urgent, topics: [x]"}),
        succeeds());
}

TEST(topology, a_clash_that_depends_on_the_topics_is_a_notice) {
    EXPECT_THAT(load_flows({"from: a, to: c, naming: same", "from: b, to: c, naming: same"}).value().notices,
                testing::Contains(testing::HasSubstr("might both write")));
}

}  // namespace
}  // namespace ferry::test
