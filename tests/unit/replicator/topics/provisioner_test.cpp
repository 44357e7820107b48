#include <gmock/gmock.h>

#include "base/async/combinators.hpp"
#include "replicator/topics/topic_provisioner.hpp"
#include "tests/support/result_matchers.hpp"
#include "tests/support/simulated_loop.hpp"
#include "tests/unit/replicator/topics/fake_admin.hpp"

namespace ferry::test {
namespace {

using namespace replicator;
using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Key;
using testing::Not;
using testing::Pair;
using testing::SizeIs;
using testing::UnorderedElementsAre;

constexpr auto open_window = "9223372036854775807";

class provisioner : public testing::Test {
protected:
    // Made at its first use, so that a test can change the flow before.
    topic_provisioner& subject() {
        if (!subject_) {
            subject_.emplace(loop, std::move(owned_east_), std::move(owned_west_), flow);
        }
        return *subject_;
    }

    result<> ensure_journal() { return block_on(loop, subject().ensure_journal(2)); }

    provisioning provision(duration later = 0s) {
        if (!subject_) {
            EXPECT_THAT(ensure_journal(), succeeds());
        }
        loop.run_for(later);
        east.requests.clear();
        west.requests.clear();
        return block_on(loop, subject().provision());
    }

    static auto blocked_with(const char* words) {
        return ElementsAre(testing::Field(&blocked_topic::explanation, HasSubstr(words)));
    }

    config_values& copy_configs() { return west.configs.at("east.orders"); }

    const error denied = kafka::to_error(kafka::error_code::topic_authorization_failed);
    const error dropped{error_kind::unreachable, "connection reset"};
    simulated_loop loop;
    flow_settings flow{.name = "f", .source = {"east"}, .target = {"west"}, .journal_topic = "journal"};

private:
    std::unique_ptr<fake_admin> owned_east_ = std::make_unique<fake_admin>("east");
    std::unique_ptr<fake_admin> owned_west_ = std::make_unique<fake_admin>("west");
    std::optional<topic_provisioner> subject_;

protected:
    fake_admin& east = *owned_east_;
    fake_admin& west = *owned_west_;
};

TEST_F(provisioner, the_journal_is_created_to_keep_everything) {
    ASSERT_THAT(ensure_journal(), succeeds());
    EXPECT_THAT(west.view().topic("journal")->partitions, SizeIs(2));
    EXPECT_THAT(
        west.configs.at("journal"),
        UnorderedElementsAre(Pair("cleanup.policy", "delete"), Pair("retention.ms", "-1"),
                             Pair("retention.bytes", "-1"), Pair("message.timestamp.type", "CreateTime"),
                             Pair("unclean.leader.election.enable", "false")));
}

TEST_F(provisioner, a_journal_that_drops_records_is_refused_until_it_is_mended) {
    west.add("journal", 1);
    EXPECT_THAT(ensure_journal(), fails_with(error_kind::invalid, "has retention.ms=604800000"));
    west.configs["journal"] = {{"retention.ms", "-1"}, {"retention.bytes", "5"}};
    EXPECT_THAT(ensure_journal(), fails_with(error_kind::invalid, "has retention.bytes=5"));
    west.configs["journal"] = {{"cleanup.policy", "compact"}};
    EXPECT_THAT(ensure_journal(), fails_with(error_kind::invalid, "has cleanup.policy=compact"));
    west.configs["journal"] = {{"retention.ms", "-1"}};
    EXPECT_THAT(ensure_journal(), succeeds());
    EXPECT_THAT(west.view().topic("journal")->partitions, SizeIs(2));
}

TEST_F(provisioner, a_journal_that_may_not_be_created_is_spelt_out) {
    west.failures["create"] = denied;
    EXPECT_THAT(ensure_journal(),
                AllOf(fails_with(error_kind::invalid, "Grant ferry Create"),
                      fails_with(error_kind::invalid, "2 partitions and cleanup.policy=delete")));
    west.failures["create"] = dropped;
    EXPECT_THAT(ensure_journal(), fails_with(error_kind::unreachable, "connection reset"));
}

TEST_F(provisioner, a_factor_below_the_minimum_in_sync_is_refused_naming_both) {
    flow.replication_factor = 1;
    west.defaults["min.insync.replicas"] = "2";
    EXPECT_THAT(ensure_journal(),
                fails_with(error_kind::invalid, "replication_factor is 1, below min.insync.replicas of 2"));
    EXPECT_THAT(west.view().topics, IsEmpty());
}

TEST_F(provisioner, a_copy_gets_what_decides_its_contents_and_nothing_that_alters_records) {
    east.defaults["retention.ms"] = "1000";
    east.add("orders", 3,
             {{"cleanup.policy", "compact,delete"},
              {"segment.bytes", "2000000"},
              {"compression.type", "gzip"},
              {"message.timestamp.type", "LogAppendTime"},
              {"min.insync.replicas", "3"},
              {"max.message.bytes", "5000000"},
              {"vendor.feature", "on"}});
    const provisioning report = provision();
    EXPECT_THAT(
        copy_configs(),
        UnorderedElementsAre(Pair("cleanup.policy", "compact,delete"), Pair("segment.bytes", "2000000"),
                             Pair("retention.ms", "1000"), Pair("retention.bytes", "-1"),
                             Pair("compression.type", "producer"), Pair("max.message.bytes", "5000000"),
                             Pair("message.timestamp.type", "CreateTime"),
                             Pair("message.timestamp.before.max.ms", open_window),
                             Pair("message.timestamp.after.max.ms", open_window)));
    ASSERT_THAT(report.ready, SizeIs(1));
    EXPECT_THAT(report.ready[0],
                testing::FieldsAre("orders", "east.orders", 3, 5000000, testing::_, std::nullopt, 1));
    EXPECT_EQ(report.ready[0].retention->time, 1s);
    EXPECT_THAT(report.notices, ElementsAre(HasSubstr("orders: vendor.feature is not copied")));
}

TEST_F(provisioner, an_older_target_gets_the_timestamp_key_that_it_has) {
    std::erase_if(west.defaults, [](const auto& each) { return each.first.ends_with(".max.ms"); });
    west.defaults["message.timestamp.difference.max.ms"] = "1000";
    east.add("orders", 1);
    provision();
    EXPECT_THAT(copy_configs(), AllOf(Contains(Pair("message.timestamp.difference.max.ms", open_window)),
                                      Not(Contains(Key("message.timestamp.after.max.ms")))));
}

TEST_F(provisioner, nothing_is_sent_while_nothing_changes_but_a_periodic_read) {
    east.add("orders", 1);
    provision();
    provision(1s);
    EXPECT_THAT(east.requests, IsEmpty());
    EXPECT_THAT(west.requests, IsEmpty());
    provision(10s);
    EXPECT_THAT(west.requests, ElementsAre("describe journal", "describe east.orders"));
    subject().recheck("orders");
    provision();
    EXPECT_THAT(east.requests, ElementsAre("describe orders"));
}

TEST_F(provisioner, sync_follows_the_source_but_keeps_overrides_exclusions_and_a_higher_limit) {
    flow.target_configs = {{"retention.ms", "-1"}};
    flow.exclude_configs = {"retention.bytes"};
    east.add("orders", 1, {{"segment.bytes", "2000000"}, {"max.message.bytes", "5000000"}});
    provision();
    east.configs["orders"] = {
        {"cleanup.policy", "compact"}, {"retention.ms", "5"}, {"max.message.bytes", "78"}};
    copy_configs()["retention.bytes"] = "9";
    copy_configs()["leader.replication.throttled.replicas"] = "0:1";
    provision(10s);
    EXPECT_THAT(
        copy_configs(),
        AllOf(testing::IsSupersetOf({Pair("cleanup.policy", "compact"), Pair("retention.ms", "-1"),
                                     Pair("retention.bytes", "9"), Pair("max.message.bytes", "5000000"),
                                     Pair("leader.replication.throttled.replicas", "0:1")}),
              Not(Contains(Key("segment.bytes")))));
}

TEST_F(provisioner, another_spelling_of_a_value_is_no_difference) {
    flow.target_configs = {{"min.cleanable.dirty.ratio", "0.50"}, {"preallocate", "True"}};
    east.add("orders", 1, {{"cleanup.policy", "compact,delete"}});
    provision();
    copy_configs()["min.cleanable.dirty.ratio"] = "0.5";
    copy_configs()["preallocate"] = "true";
    copy_configs()["cleanup.policy"] = "delete,compact";
    provision(10s);
    EXPECT_THAT(west.requests, ElementsAre("describe journal", "describe east.orders"));
}

TEST_F(provisioner, a_copy_grows_with_its_source_and_is_made_again_if_deleted) {
    east.add("orders", 1);
    provision();
    east.resize("orders", 4);
    EXPECT_EQ(provision().ready.at(0).partitions, 4);
    west.remove("east.orders");
    EXPECT_EQ(provision().ready.at(0).partitions, 4);
    EXPECT_THAT(west.requests, Contains("create east.orders"));
}

TEST_F(provisioner, a_copy_that_may_not_grow_goes_on_with_the_partitions_that_it_has) {
    east.add("orders", 1);
    provision();
    west.failures["grow"] = denied;
    east.resize("orders", 4);
    const provisioning report = provision();
    EXPECT_EQ(report.ready.at(0).partitions, 1);
    EXPECT_THAT(report.blocked, blocked_with("Grant ferry Alter on it, or give it 4 partitions"));
}

TEST_F(provisioner, a_topic_that_was_already_there_is_left_alone_until_it_is_claimed) {
    east.add("orders", 2, {{"retention.ms", "5"}});
    west.add("east.orders", 1, {{"message.timestamp.type", "LogAppendTime"}});
    EXPECT_THAT(provision().ready.at(0).halt_reason.value(),
                HasSubstr("message.timestamp.type=LogAppendTime"));
    EXPECT_THAT(west.requests, ElementsAre("describe east.orders"));

    subject().claim("orders");
    const ready_topic ready = provision().ready.at(0);
    EXPECT_EQ(ready.halt_reason, std::nullopt);
    EXPECT_EQ(ready.partitions, 2);
    EXPECT_THAT(copy_configs(), Contains(Pair("retention.ms", "5")));
}

TEST_F(provisioner, without_the_right_to_create_it_waits_for_topics_made_by_hand) {
    provision();
    west.failures["create"] = denied;
    east.add("orders", 3, {{"cleanup.policy", "compact"}});
    EXPECT_THAT(provision().blocked, blocked_with("with 3 partitions and cleanup.policy=compact"));
    west.add("east.orders", 3);
    const provisioning report = provision();
    EXPECT_THAT(report.ready, SizeIs(1));
    EXPECT_THAT(report.blocked, IsEmpty());
}

TEST_F(provisioner, a_missing_api_or_right_turns_off_that_feature_alone) {
    east.failures["describe"] = denied;
    west.failures["describe"] = {error_kind::unsupported, "no DescribeConfigs"};
    for (const char* name : {"a", "b", "c", "d", "e"}) {
        east.add(name, 1);
    }
    const provisioning report = provision();
    ASSERT_THAT(report.ready, SizeIs(5));
    EXPECT_FALSE(report.ready[0].retention);
    EXPECT_FALSE(report.ready[0].max_message_bytes);
    EXPECT_THAT(report.notices,
                UnorderedElementsAre(HasSubstr("a, b, c and 2 more: configs cannot be read on east"),
                                     HasSubstr("the copy's configs cannot be read on west"),
                                     HasSubstr("the configs of the journal")));
}

TEST_F(provisioner, a_passing_failure_creates_no_copy_blindly_and_stops_no_running_one) {
    east.add("orders", 1);
    provision();
    east.add("table", 1, {{"cleanup.policy", "compact"}});
    east.failures["describe"] = dropped;
    west.failures["describe"] = dropped;
    const provisioning report = provision(10s);
    EXPECT_EQ(report.ready.at(0).max_message_bytes, 1048588);
    EXPECT_TRUE(report.ready.at(0).retention);
    EXPECT_THAT(report.blocked, blocked_with("waits for its configs"));

    east.failures.clear();
    west.failures.clear();
    EXPECT_THAT(provision().ready, SizeIs(2));
    EXPECT_THAT(west.configs.at("east.table"), Contains(Pair("cleanup.policy", "compact")));
}

TEST_F(provisioner, one_forbidden_key_costs_only_that_key) {
    west.forbidden_key = "segment.bytes";
    east.add("orders", 1,
             {{"segment.bytes", "2000000"}, {"retention.bytes", "7"}, {"cleanup.policy", "compact"}});
    const provisioning report = provision();
    EXPECT_THAT(report.ready, SizeIs(1));
    EXPECT_THAT(copy_configs(),
                testing::IsSupersetOf({Pair("retention.bytes", "7"), Pair("cleanup.policy", "compact")}));
    EXPECT_THAT(report.notices, ElementsAre(HasSubstr("segment.bytes=2000000 cannot be set")));
}

TEST_F(provisioner, what_was_asked_for_and_cannot_be_had_is_said) {
    flow.topics = {"orders", "x+"};
    east.add(std::string(249, 'x'), 1);
    const provisioning report = provision();
    EXPECT_THAT(report.blocked, blocked_with("Kafka allows 249"));
    EXPECT_THAT(report.notices, ElementsAre(HasSubstr("orders: named in topics, but missing on east")));
}

}  // namespace
}  // namespace ferry::test
