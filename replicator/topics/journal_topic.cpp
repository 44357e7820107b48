#include "replicator/topics/journal_topic.hpp"

namespace ferry::replicator {

topic_order journal_order(const flow_settings& flow, std::int32_t partitions) {
    const config_values kept_for_ever{{config_key::cleanup_policy, "delete"},
                                      {config_key::retention_ms, "-1"},
                                      {config_key::retention_bytes, "-1"}};
    config_values configs = kept_for_ever;
    configs[config_key::timestamp_type] = "CreateTime";
    configs[config_key::unclean_election] = "false";
    return {{partitions, flow.replication_factor, std::move(configs)}, kept_for_ever};
}

result<> check_journal_configs(const flow_settings& flow, const topic_configs& configs) {
    config_values harmful;
    const auto note = [&](const char* key) { harmful[key] = configs.text(key).value_or(""); };
    const topic_retention retention = configs.retention();
    if (configs.has_policy("compact")) {
        note(config_key::cleanup_policy);
    }
    if (retention.time) {
        note(config_key::retention_ms);
    }
    if (retention.bytes) {
        note(config_key::retention_bytes);
    }
    if (harmful.empty()) {
        return {};
    }
    return fail(error_kind::invalid,
                "the journal {} on {} has {}, so the broker would drop the flow's progress. Set {} on it, or "
                "name another topic in journal_topic",
                flow.journal_topic, flow.target.alias, listed(harmful),
                listed(journal_order(flow, 0).essential_configs));
}

}  // namespace ferry::replicator
