#include "replicator/topics/topic_admin.hpp"

#include "kafka/client/cluster.hpp"
#include "kafka/wire/create_partitions.hpp"
#include "kafka/wire/create_topics.hpp"
#include "kafka/wire/describe_configs.hpp"
#include "kafka/wire/incremental_alter_configs.hpp"
#include "replicator/topics/request_splitter.hpp"

namespace ferry::replicator {
namespace {

using topic_names = std::span<const std::string>;

constexpr std::int8_t topic_resource = 2;
constexpr std::int8_t source_is_topic = 1;
constexpr std::int8_t set_operation = 0;
constexpr std::int8_t delete_operation = 1;

// A controller may hold a request this long, so these get a connection of their own.
constexpr duration controller_wait = 10s;
const kafka::call_options controller_call{.channel = -1, .broker_wait = controller_wait};

template <class Entry>
result<> outcome_of(const Entry& entry) {
    if (entry.error_code == kafka::error_code::none) {
        return {};
    }
    return fail(kafka::to_error(entry.error_code, entry.error_message.value_or("")));
}

template <class Entry>
topic_configs configs_from(const std::vector<Entry>& entries) {
    topic_configs configs;
    for (const Entry& entry : entries) {
        if (entry.value && !entry.is_sensitive) {
            configs.entries[entry.name] = {*entry.value, entry.config_source == source_is_topic};
        }
    }
    return configs;
}

topic_preview preview_from(const kafka::wire::create_topics::response_topic& topic) {
    topic_preview preview;
    if (topic.replication_factor > 0) {
        preview.replication_factor = topic.replication_factor;
    }
    if (topic.configs) {
        preview.configs = configs_from(*topic.configs);
    }
    return preview;
}

class kafka_topic_admin final : public topic_admin {
public:
    explicit kafka_topic_admin(kafka::cluster& cluster) : cluster_{cluster}, splitter_{cluster.env().loop} {}

    [[nodiscard]] const std::string& alias() const override { return cluster_.alias(); }
    [[nodiscard]] const kafka::cluster_view& view() const override { return cluster_.view(); }
    [[nodiscard]] std::optional<std::size_t> request_cap() const override { return splitter_.cap(); }

    task<result<>> refresh(std::vector<std::string> topics) override {
        return cluster_.refresh(std::move(topics));
    }

    task<by_topic<topic_configs>> describe(std::vector<std::string> topics) override {
        return splitter_.run<topic_configs>(std::move(topics),
                                            [this](topic_names part) { return send_describe(part); });
    }

    task<by_topic<topic_preview>> preview(std::map<std::string, new_topic> topics) override {
        co_return co_await splitter_.run<topic_preview>(
            names_in(topics), [&](topic_names part) { return send_create(part, topics, true); });
    }

    task<by_topic<>> create(std::map<std::string, new_topic> topics) override {
        const by_topic<topic_preview> created = co_await splitter_.run<topic_preview>(
            names_in(topics), [&](topic_names part) { return send_create(part, topics, false); });
        by_topic<> outcomes;
        for (const auto& [name, outcome] : created) {
            outcomes[name] = outcome ? result<>{} : fail(outcome.error());
        }
        co_return outcomes;
    }

    task<by_topic<>> grow(std::map<std::string, std::int32_t> counts) override {
        co_return co_await splitter_.run<void>(names_in(counts),
                                               [&](topic_names part) { return send_grow(part, counts); });
    }

    task<by_topic<>> alter(std::map<std::string, config_changes> changes) override {
        co_return co_await splitter_.run<void>(names_in(changes),
                                               [&](topic_names part) { return send_alter(part, changes); });
    }

private:
    task<result<by_topic<topic_configs>>> send_describe(topic_names names) {
        kafka::wire::describe_configs::request request;
        for (const std::string& name : names) {
            request.resources.push_back(
                {.resource_type = topic_resource, .resource_name = name, .configuration_keys = std::nullopt});
        }
        CO_TRY_ASSIGN(const auto reply, co_await cluster_.ask_any(std::move(request)));
        by_topic<topic_configs> outcomes;
        for (const auto& entry : reply.results) {
            const result<> outcome = outcome_of(entry);
            outcomes[entry.resource_name] =
                outcome ? result<topic_configs>{configs_from(entry.configs)} : fail(outcome.error());
        }
        co_return outcomes;
    }

    task<result<by_topic<topic_preview>>> send_create(topic_names names,
                                                      const std::map<std::string, new_topic>& topics,
                                                      bool validate_only) {
        kafka::wire::create_topics::request request{.timeout_ms = to_millis(controller_wait),
                                                    .validate_only = validate_only};
        for (const std::string& name : names) {
            const new_topic& topic = topics.at(name);
            request.topics.push_back({.name = name,
                                      .num_partitions = topic.partitions,
                                      .replication_factor = topic.replication_factor.value_or(-1)});
            for (const auto& [key, value] : topic.configs) {
                request.topics.back().configs.push_back({.name = key, .value = value});
            }
        }
        CO_TRY_ASSIGN(const auto reply,
                      co_await cluster_.ask_controller(std::move(request), controller_call));
        by_topic<topic_preview> outcomes;
        for (const auto& entry : reply.topics) {
            const result<> outcome = outcome_of(entry);
            outcomes[entry.name] =
                outcome ? result<topic_preview>{preview_from(entry)} : fail(outcome.error());
        }
        co_return outcomes;
    }

    task<result<by_topic<>>> send_grow(topic_names names, const std::map<std::string, std::int32_t>& counts) {
        kafka::wire::create_partitions::request request{.timeout_ms = to_millis(controller_wait)};
        for (const std::string& name : names) {
            request.topics.push_back({.name = name, .count = counts.at(name), .assignments = std::nullopt});
        }
        CO_TRY_ASSIGN(const auto reply,
                      co_await cluster_.ask_controller(std::move(request), controller_call));
        by_topic<> outcomes;
        for (const auto& entry : reply.results) {
            outcomes[entry.name] = outcome_of(entry);
        }
        co_return outcomes;
    }

    task<result<by_topic<>>> send_alter(topic_names names, const std::map<std::string, config_changes>& all) {
        kafka::wire::incremental_alter_configs::request request;
        for (const std::string& name : names) {
            request.resources.push_back({.resource_type = topic_resource, .resource_name = name});
            for (const auto& [key, value] : all.at(name)) {
                request.resources.back().configs.push_back(
                    {.name = key,
                     .config_operation = value ? set_operation : delete_operation,
                     .value = value});
            }
        }
        CO_TRY_ASSIGN(const auto reply,
                      co_await cluster_.ask_controller(std::move(request), controller_call));
        by_topic<> outcomes;
        for (const auto& entry : reply.responses) {
            outcomes[entry.resource_name] = outcome_of(entry);
        }
        co_return outcomes;
    }

    kafka::cluster& cluster_;
    request_splitter splitter_;
};

}  // namespace

std::unique_ptr<topic_admin> make_topic_admin(kafka::cluster& cluster) {
    return std::make_unique<kafka_topic_admin>(cluster);
}

bool may_pass(const error& failure) {
    if (const kafka::error_code code = kafka::code_of(failure); code != kafka::error_code::none) {
        return kafka::is_retriable(code) || code == kafka::error_code::topic_already_exists;
    }
    // Without a broker's code, `denied` is a failed login and says nothing of ferry's rights.
    return failure.kind != error_kind::unsupported && failure.kind != error_kind::invalid;
}

bool is_config_refusal(const error& failure) {
    using enum kafka::error_code;
    const kafka::error_code code = kafka::code_of(failure);
    return code == invalid_config || code == policy_violation || code == invalid_request;
}

std::string reason_for(const error& failure, std::string_view right) {
    const kafka::error_code code = kafka::code_of(failure);
    if (code == kafka::error_code::topic_authorization_failed) {
        return fmt::format("ferry lacks {} there", right);
    }
    return code == kafka::error_code::none ? failure.message : "it answers " + kafka::name_of(code);
}

}  // namespace ferry::replicator
