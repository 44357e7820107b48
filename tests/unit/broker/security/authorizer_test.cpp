#include "broker/security/access/authorizer.hpp"

#include <gmock/gmock.h>

#include "broker/security/sasl/gssapi.hpp"
#include "tests/support/simulated_loop.hpp"

// How rules combine is compared with Kafka in tests/interop/broker/differential.
namespace ferry::broker {
namespace {

std::string short_random_name(random_source& random) {
    std::string name(1 + random.below(5), 'a');
    for (char& letter : name) {
        letter = "ab*\xff"[random.below(4)];
    }
    return name;
}

TEST(acl_table, finds_the_rules_that_a_scan_would) {
    test::seeded_random random{7};
    acl_table table;
    std::set<acl> all;
    for (int round = 0; round < 1500; ++round) {
        const acl rule{.resource = random.below(2) == 0 ? acl_resource::topic : acl_resource::group,
                       .name = short_random_name(random),
                       .pattern = random.below(2) == 0 ? acl_pattern::literal : acl_pattern::prefixed};
        if (random.below(3) == 0) {
            table.remove(rule);
            all.erase(rule);
        } else {
            table.add(rule);
            all.insert(rule);
        }

        const std::string name = short_random_name(random);
        std::set<acl> found;
        for (const acl_table::rule_set* rules : table.covering(acl_resource::topic, name)) {
            ASSERT_FALSE(rules->empty()) << "it would close a topic that has no ACL";
            found.insert(rules->begin(), rules->end());
        }
        std::set<acl> expected = all;
        std::erase_if(expected, [&](const acl& each) { return !each.covers(acl_resource::topic, name); });
        ASSERT_TRUE(found == expected) << name;
        ASSERT_EQ(table.size(), all.size());
    }
}

TEST(authorizer, a_super_user_is_above_denials) {
    acl_table table;
    table.add({.name = "*", .principal = "User:*", .permission = acl_permission::deny});
    table.add({.name = "*", .principal = "User:ann"});
    const authorizer rules{table, acl_settings{.super_users = {"User:root"}}};

    EXPECT_TRUE(rules.allows({"User:root"}, acl_operation::write, resource::topic("orders")));
    EXPECT_FALSE(rules.allows({"User:ann"}, acl_operation::write, resource::topic("orders")));
    EXPECT_FALSE(rules.allows_some({"User:ann"}, acl_operation::write, acl_resource::topic));
}

TEST(authorizer, a_prefix_is_left_to_write_to_when_only_its_own_name_is_denied) {
    acl_table table;
    table.add({.name = "orders", .pattern = acl_pattern::prefixed, .principal = "User:*"});
    table.add({.name = "orders", .principal = "User:ann", .permission = acl_permission::deny});
    const authorizer rules{table, acl_settings{}};

    EXPECT_TRUE(rules.allows_some({"User:ann"}, acl_operation::write, acl_resource::topic));
    EXPECT_FALSE(rules.allows_some({"User:ann"}, acl_operation::write, acl_resource::group));
}

TEST(authorizer, hosts_are_written_as_in_kafkas_acls) {
    EXPECT_EQ(acl_host_of("192.0.2.1"), "192.0.2.1");
    EXPECT_EQ(acl_host_of("::ffff:192.0.2.1"), "192.0.2.1");
    EXPECT_EQ(acl_host_of("2001:db8::1"), "2001:db8:0:0:0:0:0:1");
    EXPECT_EQ(acl_host_of("fe80::1%eth0"), "fe80:0:0:0:0:0:0:1");
}

TEST(kerberos_names, only_the_brokers_realm_has_short_ones) {
    EXPECT_EQ(kerberos_user_name("ann@HOME", "kafka/host@HOME"), "ann");
    EXPECT_EQ(kerberos_user_name("ann/laptop@HOME", "kafka/host@HOME"), "ann");
    EXPECT_EQ(kerberos_user_name("ann@AWAY", "kafka/host@HOME"), "ann@AWAY");
    EXPECT_EQ(kerberos_user_name(R"(ann@AWAY\@HOME)", "kafka/host@HOME"), R"(ann@AWAY\@HOME)");
}

}  // namespace
}  // namespace ferry::broker
