#include "replicator/failover/fence/fence_rules.hpp"

#include <gmock/gmock.h>

#include "replicator/failover/reverse_flow.hpp"

namespace ferry::replicator {
namespace {

using checkpoint::fence_kind;
using kafka::acl;
using testing::ElementsAre;

acl writer(std::string principal, std::string name = "orders",
           kafka::acl_pattern pattern = kafka::acl_pattern::literal) {
    return {.name = std::move(name),
            .pattern = pattern,
            .principal = std::move(principal),
            .operation = kafka::acl_operation::write};
}

// The principals that the fence denies, or "size".
std::vector<std::string> denied(const std::vector<acl>& entries, bool ferry_writes,
                                std::optional<std::string> ferry = "User:ferry") {
    const checkpoint::topic_fence fence = choose_fence({.topic = "orders",
                                                        .ferry_writes = ferry_writes,
                                                        .principal = std::move(ferry),
                                                        .acls = entries,
                                                        .configs = topic_configs{}})
                                              .value();
    std::vector<std::string> principals;
    std::ranges::transform(fence.acls, std::back_inserter(principals), &acl::principal);
    return fence.kind == fence_kind::size ? std::vector<std::string>{"size"} : principals;
}

TEST(fence_rules, an_acl_fence_denies_every_writer_but_ferry) {
    const std::vector entries{writer("User:ann"), writer("User:bob", "ord", kafka::acl_pattern::prefixed),
                              writer("User:cy", "*"), writer("User:dee", "payments"), writer("User:ferry")};

    EXPECT_THAT(denied(entries, true), ElementsAre("User:ann", "User:bob", "User:cy"));
    EXPECT_THAT(denied(entries, false), ElementsAre("User:*"));
}

TEST(fence_rules, size_is_used_where_an_acl_would_trap_ferry_or_change_who_may_read) {
    EXPECT_THAT(denied({writer("User:*")}, true), ElementsAre("size"));
    EXPECT_THAT(denied({writer("User:ann")}, true, std::nullopt), ElementsAre("size"));
    EXPECT_THAT(denied({writer("User:ferry")}, true), ElementsAre("size"));
    EXPECT_THAT(denied({writer("User:ann", "payments")}, false), ElementsAre("size"));
}

TEST(fence_rules, a_denial_that_was_there_before_is_not_part_of_the_fence) {
    acl denial = writer("User:ann");
    denial.permission = kafka::acl_permission::deny;

    EXPECT_THAT(denied({writer("User:ann"), writer("User:bob"), denial}, true), ElementsAre("User:bob"));
}

TEST(fence_rules, a_flow_that_allows_only_acls_gets_no_size_fence) {
    const auto fence = choose_fence({.topic = "orders",
                                     .choice = fence_choice::acl,
                                     .acls = std::span<const acl>{},
                                     .configs = topic_configs{}});

    EXPECT_THAT(fence.error().message, testing::HasSubstr("`fence: acl`"));
}

TEST(fence_rules, lifting_leaves_a_setting_that_somebody_has_changed_since) {
    const checkpoint::topic_fence fence{.settings = {{"compression.type", "zstd"}}};

    EXPECT_EQ(without_size_fence(fence, {{{"max.message.bytes", {"78"}}, {"compression.type", {"gzip"}}}}),
              (config_changes{{"compression.type", "zstd"}, {"max.message.bytes", std::nullopt}}));
    EXPECT_EQ(without_size_fence(fence, {{{"max.message.bytes", {"5000"}}, {"compression.type", {"lz4"}}}}),
              config_changes{});
}

TEST(reverse_flow, nothing_that_was_meant_for_the_standby_reaches_the_originals) {
    const flow_settings reverse = reverse_of({.name = "east-to-west",
                                              .source = {.alias = "east"},
                                              .target = {.alias = "west"},
                                              .start = start_latest{},
                                              .journal_topic = "__ferry.east-to-west",
                                              .target_configs = {{"retention.ms", "1000"}},
                                              .follow_deleted_records = true,
                                              .follow_deleted_topics = true});

    EXPECT_EQ(reverse.name, "west-to-east");
    EXPECT_EQ(reverse.journal_topic, "__ferry.west-to-east");
    EXPECT_TRUE(reverse.target_configs.empty());
    EXPECT_THAT(reverse.exclude_configs, ElementsAre("retention\\.ms"));
    EXPECT_FALSE(reverse.follow_deleted_records || reverse.follow_deleted_topics);
    EXPECT_TRUE(std::holds_alternative<start_earliest>(reverse.start));
}

}  // namespace
}  // namespace ferry::replicator
