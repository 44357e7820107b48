#include "replicator/acls/acl_rules.hpp"

#include <gmock/gmock.h>

#include "replicator/acls/acl_text.hpp"

namespace ferry::test {
namespace {

using namespace replicator;
using enum kafka::acl_operation;
using kafka::acl;
using kafka::acl_resource;
using testing::Contains;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::UnorderedElementsAre;

// A name that ends in * is a prefix, unless that is all of it.
acl allow(const std::string& user, kafka::acl_operation operation, const std::string& name,
          acl_resource resource = acl_resource::topic) {
    const bool is_prefix = name.size() > 1 && name.ends_with('*');
    return {.resource = resource,
            .name = name.substr(0, name.size() - (is_prefix ? 1 : 0)),
            .pattern = is_prefix ? kafka::acl_pattern::prefixed : kafka::acl_pattern::literal,
            .principal = "User:" + user,
            .operation = operation};
}

acl deny(const std::string& user, kafka::acl_operation operation, const std::string& name,
         acl_resource resource = acl_resource::topic) {
    acl entry = allow(user, operation, name, resource);
    entry.permission = kafka::acl_permission::deny;
    return entry;
}

class acl_scenario : public testing::Test {
protected:
    void source_has(std::initializer_list<acl> entries) {
        seen.source_entries.clear();
        for (const acl& entry : entries) {
            seen.source_entries[entry] = {"east-id"};
        }
    }

    void mirror(std::initializer_list<std::string> topics) {
        for (const std::string& topic : topics) {
            seen.copies[topic] = topic_selector{flow}.target_name(topic);
            seen.target.topics.insert(seen.copies[topic]);
        }
    }

    // Gives the target's entries afterwards.
    std::vector<std::string> carry_out(const acl_plan& plan) {
        ledger.apply(plan.note);
        for (const acl& entry : plan.create) {
            EXPECT_TRUE(ledger.added.contains(entry)) << text_of(entry);
            seen.target.entries.insert(entry);
        }
        for (const acl& entry : plan.remove) {
            seen.target.entries.erase(entry);
        }
        std::vector<std::string> texts;
        std::ranges::transform(seen.target.entries, std::back_inserter(texts), text_of);
        return texts;
    }

    std::vector<std::string> sync() { return carry_out(acl_rules{flow}.follow(seen, ledger)); }

    std::vector<std::string> promote(const std::vector<std::string>& topics, bool is_whole_flow) {
        std::vector<checkpoint::scoped_topic> promoted;
        for (const std::string& topic : topics) {
            promoted.push_back({topic, seen.copies.at(topic), topic});
            seen.target.topics.insert(topic);
            seen.untouchable.insert({topic, seen.copies.at(topic)});
            seen.copies.erase(topic);
        }
        seen.has_promoted = true;
        return carry_out(acl_rules{flow}.promote(promoted, is_whole_flow, seen.target, ledger));
    }

    flow_settings flow{.source = {.alias = "east", .principal = "User:ferry"},
                       .target = {.alias = "west"},
                       .journal_topic = "__ferry.f"};
    acl_survey seen{.target = {.cluster_id = "west-id", .topics = {"__ferry.f"}}};
    checkpoint::acl_ledger ledger;
};

TEST_F(acl_scenario, reading_is_copied_under_the_copies_names_and_writing_is_not) {
    mirror({"orders", "payments"});
    source_has({allow("ann", read, "orders"), allow("bob", describe, "pay*"), allow("cat", read, "*"),
                allow("dan", write, "orders"), allow("eve", all, "orders"), allow("fay", read, "unmirrored"),
                allow("ann", read, "billing", acl_resource::group),
                allow("ann", remove, "billing", acl_resource::group),
                allow("ann", alter, "kafka-cluster", acl_resource::cluster)});

    EXPECT_THAT(sync(), UnorderedElementsAre("allow User:ann Read on topic east.orders",
                                             "allow User:bob Describe on topic east.pay*",
                                             "allow User:cat Read on topic east.*",
                                             "allow User:eve Read on topic east.orders",
                                             "allow User:eve Describe on topic east.orders",
                                             "allow User:eve DescribeConfigs on topic east.orders",
                                             "allow User:ann Read on group billing"));
}

TEST_F(acl_scenario, an_excluded_principals_denial_goes_with_the_allowance_for_everyone) {
    flow.exclude_principals = {"User:bob"};
    mirror({"orders"});
    source_has({allow("*", read, "orders"), deny("bob", read, "orders"), allow("bob", describe, "orders")});

    EXPECT_THAT(sync(), UnorderedElementsAre("allow User:* Read on topic east.orders",
                                             "deny User:bob Read on topic east.orders"));
}

TEST_F(acl_scenario, a_right_on_all_groups_reaches_neither_ferrys_nor_an_excluded_one) {
    flow.exclude_groups = {"billing-private"};
    seen.source_groups = {"billing", "billing-private"};
    source_has(
        {allow("ann", read, "*", acl_resource::group), allow("bob", read, "bill*", acl_resource::group)});

    EXPECT_THAT(sync(), UnorderedElementsAre("allow User:ann Read on group billing",
                                             "allow User:bob Read on group billing"));
}

TEST_F(acl_scenario, a_right_on_all_transactional_ids_is_granted_without_ferrys) {
    mirror({"orders"});
    source_has({allow("*", write, "orders"), allow("ann", write, "*", acl_resource::transactional_id),
                allow("bob", write, "__ferry.f.1", acl_resource::transactional_id)});
    sync();
    promote({"orders"}, true);

    EXPECT_THAT(seen.target.entries,
                UnorderedElementsAre(allow("*", write, "orders"),
                                     allow("ann", write, "*", acl_resource::transactional_id),
                                     deny("ann", write, "__ferry.f.*", acl_resource::transactional_id)));
}

TEST_F(acl_scenario, a_round_that_surveyed_the_target_before_a_promotion_disowns_none_of_its_grants) {
    mirror({"orders"});
    source_has({allow("ann", write, "orders")});
    sync();
    const std::set<acl> before = seen.target.entries;
    promote({"orders"}, false);
    seen.target.entries = before;

    sync();

    EXPECT_TRUE(ledger.added.contains(allow("ann", write, "orders")));
}

TEST_F(acl_scenario, a_round_without_news_writes_nothing) {
    mirror({"orders"});
    source_has({allow("ann", all, "or*"), deny("ann", read, "orders-secret")});
    sync();

    const acl_plan plan = acl_rules{flow}.follow(seen, ledger);

    EXPECT_THAT(plan, testing::FieldsAre(testing::FieldsAre(IsEmpty(), IsEmpty(), IsEmpty(), IsEmpty()),
                                         IsEmpty(), IsEmpty()));
}

TEST_F(acl_scenario, a_revocation_removes_only_what_ferry_added) {
    mirror({"orders"});
    seen.target.entries = {allow("ann", read, "east.orders"), allow("zed", write, "east.orders")};
    source_has({allow("ann", read, "orders"), allow("bob", read, "orders")});
    EXPECT_THAT(sync(), Contains("allow User:bob Read on topic east.orders"));

    source_has({});

    EXPECT_THAT(sync(), ElementsAre("allow User:ann Read on topic east.orders",
                                    "allow User:zed Write on topic east.orders"));
    sync();
    EXPECT_THAT(ledger.added, IsEmpty());
    EXPECT_THAT(ledger.held, IsEmpty());
}

TEST_F(acl_scenario, a_prefix_that_would_reach_anothers_topic_is_spelt_out) {
    flow.naming = topic_naming::same;
    mirror({"orders", "origins"});
    source_has({allow("ann", read, "or*"), allow("bob", read, "*")});
    EXPECT_THAT(sync(), UnorderedElementsAre("allow User:ann Read on topic or*",
                                             "allow User:bob Read on topic orders",
                                             "allow User:bob Read on topic origins"));

    seen.target.topics.insert("organs");
    source_has({allow("ann", read, "or*")});

    EXPECT_THAT(sync(),
                ElementsAre("allow User:ann Read on topic orders", "allow User:ann Read on topic origins"));
}

TEST_F(acl_scenario, a_prefix_that_is_wider_than_the_flow_is_spelt_out) {
    flow.topics = {"orders"};
    flow.groups = {"app-[0-9]+"};
    mirror({"orders"});
    seen.source_groups = {"app-1", "app-x"};
    source_has({allow("ann", read, "o*"), allow("ann", read, "app*", acl_resource::group)});

    EXPECT_THAT(sync(), ElementsAre("allow User:ann Read on topic east.orders",
                                    "allow User:ann Read on group app-1"));
}

TEST_F(acl_scenario, rights_follow_a_renamed_topic_and_do_not_reach_one_renamed_into_their_prefix) {
    flow.renames = {{"prod\\.(.*)", "dr.\\1"}};
    mirror({"prod.orders", "dr.notes"});
    source_has({allow("ann", read, "prod.*"), allow("bob", read, "dr.*")});

    EXPECT_THAT(sync(), UnorderedElementsAre("allow User:ann Read on topic east.dr.orders",
                                             "allow User:bob Read on topic east.dr.notes"));
}

TEST_F(acl_scenario, denials_cover_all_that_a_copied_prefix_will) {
    flow.naming = topic_naming::same;
    mirror({"orders"});
    source_has({allow("*", read, "or*"), deny("ann", read, "*"), deny("bob", read, "orders-to-come"),
                deny("cat", read, "organ*"), deny("dan", read, "unrelated")});

    EXPECT_THAT(sync(),
                UnorderedElementsAre("allow User:* Read on topic or*", "deny User:ann Read on topic or*",
                                     "deny User:ann Read on topic orders",
                                     "deny User:bob Read on topic orders-to-come",
                                     "deny User:cat Read on topic organ*"));
}

TEST_F(acl_scenario, a_right_on_every_group_reaches_only_the_selected_ones) {
    mirror({"orders"});
    seen.source_groups = {"billing", "console-consumer-1"};
    source_has({allow("*", read, "*", acl_resource::group)});

    EXPECT_THAT(sync(), ElementsAre("allow User:* Read on group billing"));
}

TEST_F(acl_scenario, ferrys_own_and_excluded_principals_are_left_out) {
    flow.exclude_principals = {"User:test-.*"};
    mirror({"orders"});
    source_has({deny("ferry", read, "*", acl_resource::group), deny("ferry", write, "orders"),
                allow("test-1", read, "orders")});

    EXPECT_THAT(sync(), IsEmpty());
    EXPECT_THAT(ledger.held, IsEmpty());
}

TEST_F(acl_scenario, what_came_from_the_target_does_not_go_back) {
    flow.naming = topic_naming::same;
    mirror({"orders"});
    seen.source_entries = {{allow("ann", all, "orders"), {"east-id", "west-id"}},
                           {allow("ann", read, "billing", acl_resource::group), {"east-id", "west-id"}},
                           {allow("bob", read, "orders"), {"east-id", "north-id"}}};

    EXPECT_THAT(sync(), ElementsAre("allow User:bob Read on topic orders"));
    EXPECT_THAT(ledger.added.begin()->second, ElementsAre("east-id", "north-id"));
}

TEST_F(acl_scenario, a_promotion_grants_from_the_journal_on_the_names_that_applications_write) {
    mirror({"orders"});
    source_has({allow("ann", write, "or*"), allow("bob", read, "orders"),
                allow("ann", write, "ann-*", acl_resource::transactional_id),
                allow("ann", write, "*", acl_resource::transactional_id),
                allow("zed", write, "zed", acl_resource::transactional_id)});
    EXPECT_THAT(sync(), ElementsAre("allow User:bob Read on topic east.orders"));
    source_has({});

    EXPECT_THAT(promote({"orders"}, true),
                UnorderedElementsAre(
                    "allow User:bob Read on topic east.orders", "allow User:bob Read on topic orders",
                    "allow User:ann Write on topic or*", "allow User:ann Write on transactional-id ann-*",
                    "allow User:ann Write on transactional-id *",
                    "deny User:ann Write on transactional-id __ferry.f.*"));
}

TEST_F(acl_scenario, a_failed_over_topic_keeps_its_rights_until_the_failback) {
    flow.naming = topic_naming::same;
    mirror({"orders", "origins"});
    source_has({allow("ann", write, "or*"), allow("bob", read, "or*")});
    sync();
    EXPECT_THAT(promote({"orders"}, false), UnorderedElementsAre("allow User:bob Read on topic or*",
                                                                 "allow User:bob Read on topic orders",
                                                                 "allow User:ann Write on topic orders"));

    source_has({allow("cat", read, "or*")});
    EXPECT_THAT(sync(), UnorderedElementsAre("allow User:ann Write on topic orders",
                                             "allow User:bob Read on topic orders",
                                             "allow User:cat Read on topic origins"));

    seen.untouchable.clear();
    seen.has_promoted = false;
    mirror({"orders"});
    EXPECT_THAT(sync(), ElementsAre("allow User:cat Read on topic or*"));
}

}  // namespace
}  // namespace ferry::test
