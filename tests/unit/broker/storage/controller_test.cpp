#include "tests/unit/broker/storage/node_fixture.hpp"

namespace ferry::broker {
namespace {

struct metadata : testing::Test, storage_bench {
    const cluster_image& image() { return node->cluster.image(); }
    log_config config_of(const std::string& topic) {
        return node->partitions.find(topic, 0).value()->topic().config;
    }
};

TEST_F(metadata, every_kind_of_change_is_replayed_after_a_power_cut) {
    create({.name = "orders", .configs = {{"retention.ms", "5"}}});
    create({.name = "gone"});
    remove("gone");
    wait(node->cluster.carry_out(topic_growth{"orders", 3})).value();
    alter({resource_kind::broker, ""}, {"message.max.bytes", config_operation::set, "99"});
    const kafka::uuid id = image().find_topic("orders")->id;
    const producer_id_block block = wait(node->cluster.reserve_producer_ids()).value();

    cut_power_and_restart();
    EXPECT_EQ(image().topics.size(), 1);
    EXPECT_EQ(image().find_topic(id)->partitions.size(), 3);
    EXPECT_EQ(config_of("orders").retention_ms, 5);
    EXPECT_EQ(config_of("orders").batch_bytes_max, 99);
    EXPECT_EQ(wait(node->cluster.reserve_producer_ids())->first, block.first + block.count);
}

TEST_F(metadata, stored_records_keep_their_bytes) {
    const auto bytes = [](const metadata_record& record) {
        return std::string{as_text(encode_record(record).view())};
    };
    using namespace std::string_literals;
    EXPECT_EQ(bytes(node_started{1}), "\0\0\0\0\1"s);
    EXPECT_EQ(bytes(topic_added{"t", {{9}}}), "\1\2t\x09"s + std::string(15, '\0'));
    EXPECT_EQ(bytes(partitions_added{"t", {{1}}}), "\2\2t\2\2\0\0\0\1"s);
    EXPECT_EQ(bytes(topic_removed{"t"}), "\3\2t");
    EXPECT_EQ(bytes(configs_replaced{{resource_kind::topic, "t"}, {{"k", "v"}}}), "\4\2\2t\2\2k\2v");
    EXPECT_EQ(bytes(producer_ids_reserved{1}), "\5\0\0\0\0\0\0\0\1"s);
    EXPECT_THAT(decode_record(as_bytes("\x63")), test::fails_with(error_kind::unsupported, "newer ferry"));
}

TEST_F(metadata, a_bad_topic_gets_kafka_s_code) {
    create({.name = "a.b"});
    EXPECT_EQ(create({.name = "a.b"}), error_code::topic_already_exists);
    for (const std::string& name : texts{"a_b", "", "..", "../x", "é", std::string(250, 'x')}) {
        EXPECT_EQ(create({.name = name}), error_code::invalid_topic_exception) << name;
    }
    EXPECT_EQ(create({.name = "t", .partitions = 0}), error_code::invalid_partitions);
    EXPECT_EQ(create({.name = "t", .partitions = INT32_MAX}), error_code::policy_violation);
    EXPECT_EQ(create({.name = "t", .replication_factor = 2}), error_code::invalid_replication_factor);
    EXPECT_EQ(create({.name = "t", .assignments = {{7}}}), error_code::invalid_replica_assignment);
    EXPECT_EQ(create({.name = "t", .configs = {{"retention.ms", "soon"}}}), error_code::invalid_config);
    EXPECT_EQ(create({.name = "t", .configs = {{"retension.ms", "1"}}}), error_code::invalid_config);
    EXPECT_EQ(create({.name = "t", .validate_only = true}), error_code::none);
    EXPECT_EQ(image().topics.size(), 1);
}

TEST_F(metadata, of_two_creations_at_once_one_wins) {
    std::vector<task<outcome<created_topic>>> both;
    both.push_back(node->cluster.create_topic({.name = "t"}, random));
    both.push_back(node->cluster.create_topic({.name = "t"}, random));
    const auto outcomes = wait(when_all(loop, std::move(both)));
    EXPECT_EQ(code_of(outcomes[0]), error_code::none);
    EXPECT_EQ(code_of(outcomes[1]), error_code::topic_already_exists);
}

TEST_F(metadata, the_nearest_setting_wins_and_takes_effect_at_once) {
    cut_power_and_restart({{"log.retention.ms", "1"}});
    create({.name = "t"});
    const auto retention_after = [&](config_resource resource, config_edit edit) {
        EXPECT_EQ(alter(std::move(resource), std::move(edit)), error_code::none);
        return config_of("t").retention_ms;
    };
    using enum config_operation;
    EXPECT_EQ(config_of("t").retention_ms, 1);
    EXPECT_EQ(retention_after({resource_kind::broker, "0"}, {"log.retention.ms", set, "3"}), 3);
    EXPECT_EQ(retention_after({resource_kind::broker, ""}, {"log.retention.ms", set, "2"}), 3);
    EXPECT_EQ(retention_after({resource_kind::topic, "t"}, {"retention.ms", set, "4"}), 4);
    EXPECT_EQ(retention_after({resource_kind::broker, "0"}, {"log.retention.ms", config_operation::remove}),
              4);
    EXPECT_EQ(retention_after({resource_kind::topic, "t"}, {"retention.ms", config_operation::remove}), 2);
    EXPECT_EQ(alter({resource_kind::broker, ""}, {"max.connections", set, "1"}), error_code::invalid_request);
}

TEST_F(metadata, a_list_is_edited_from_its_default) {
    create({.name = "t"});
    alter({resource_kind::topic, "t"}, {"cleanup.policy", config_operation::append, "compact"});
    EXPECT_TRUE(config_of("t").compact && config_of("t").delete_old);
    alter({resource_kind::topic, "t"}, {"cleanup.policy", config_operation::subtract, "delete"});
    EXPECT_FALSE(config_of("t").delete_old);
    EXPECT_EQ(alter({resource_kind::topic, "t"}, {"retention.ms", config_operation::append, "1"}),
              error_code::invalid_config);
}

TEST(config_catalog, every_config_is_found_and_its_default_is_valid) {
    for (const resource_kind kind : {resource_kind::topic, resource_kind::broker, resource_kind::group}) {
        for (const config_definition& config : config_definitions(kind)) {
            EXPECT_EQ(find_config(kind, config.name), &config) << config.name;
            EXPECT_EQ(code_of(check_config(kind, config.name, config.default_value)), error_code::none)
                << config.name;
        }
    }
}

}  // namespace
}  // namespace ferry::broker
