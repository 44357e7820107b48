#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "replicator/topics/topic_admin.hpp"

namespace ferry::test {

// A cluster's topics in memory, with Kafka 4's defaults.
class fake_admin final : public replicator::topic_admin {
public:
    template <class T = void>
    using by_topic = replicator::by_topic<T>;
    using config_values = replicator::config_values;

    explicit fake_admin(std::string alias) : alias_{std::move(alias)} {}

    void add(const std::string& topic, std::int32_t partitions, config_values set = {}) {
        view_.topics[topic] = {.id = {{++ids_}},
                               .partitions = std::vector<kafka::partition_view>(partitions)};
        configs[topic] = std::move(set);
    }
    void resize(const std::string& topic, std::int32_t count) {
        view_.topics.at(topic).partitions.resize(count);
    }
    void remove(const std::string& topic) { view_.topics.erase(topic); }

    [[nodiscard]] const std::string& alias() const override { return alias_; }
    [[nodiscard]] const kafka::cluster_view& view() const override { return view_; }
    [[nodiscard]] std::optional<std::size_t> request_cap() const override { return std::nullopt; }

    task<result<>> refresh(std::vector<std::string> /*topics*/) override { co_return {}; }

    task<by_topic<replicator::topic_configs>> describe(std::vector<std::string> topics) override {
        co_return answer<replicator::topic_configs>(
            "describe", topics, [&](const std::string& name) { return effective(configs.at(name)); });
    }

    task<by_topic<replicator::topic_preview>> preview(
        std::map<std::string, replicator::new_topic> topics) override {
        co_return answer<replicator::topic_preview>(
            "create", replicator::names_in(topics),
            [&](const auto& name) -> result<replicator::topic_preview> {
                TRY(accept(topics.at(name).configs));
                return {{topics.at(name).replication_factor.value_or(3), effective(topics.at(name).configs)}};
            });
    }

    task<by_topic<>> create(std::map<std::string, replicator::new_topic> topics) override {
        co_return answer<void>("create", replicator::names_in(topics), [&](const std::string& name) {
            add(name, topics.at(name).partitions, topics.at(name).configs);
            return result<>{};
        });
    }

    task<by_topic<>> grow(std::map<std::string, std::int32_t> counts) override {
        co_return answer<void>("grow", replicator::names_in(counts), [&](const std::string& name) {
            resize(name, counts.at(name));
            return result<>{};
        });
    }

    task<by_topic<>> alter(std::map<std::string, replicator::config_changes> changes) override {
        co_return answer<void>("alter", replicator::names_in(changes),
                               [&](const std::string& name) -> result<> {
                                   TRY(accept(changes.at(name)));
                                   for (const auto& [key, value] : changes.at(name)) {
                                       configs[name].erase(key);
                                       if (value) {
                                           configs[name][key] = *value;
                                       }
                                   }
                                   return {};
                               });
    }

    config_values defaults{{"cleanup.policy", "delete"},
                           {"compression.type", "producer"},
                           {"max.message.bytes", "1048588"},
                           {"message.timestamp.after.max.ms", "3600000"},
                           {"message.timestamp.before.max.ms", "9223372036854775807"},
                           {"message.timestamp.type", "CreateTime"},
                           {"min.insync.replicas", "1"},
                           {"retention.bytes", "-1"},
                           {"retention.ms", "604800000"},
                           {"segment.bytes", "1073741824"}};
    std::map<std::string, config_values> configs;  // Those set on each topic.
    std::map<std::string, error> failures;         // By operation.
    std::string forbidden_key;
    std::vector<std::string> requests;

private:
    template <class T, class Each>
    by_topic<T> answer(const std::string& operation, const std::vector<std::string>& names, Each each) {
        by_topic<T> outcomes;
        for (const std::string& name : names) {
            requests.push_back(fmt::format("{} {}", operation, name));
            outcomes[name] =
                failures.contains(operation) ? fail(failures.at(operation)) : result<T>{each(name)};
        }
        return outcomes;
    }

    template <class Keys>
    [[nodiscard]] result<> accept(const Keys& keys) const {
        using enum kafka::error_code;
        return kafka::check(keys.contains(forbidden_key) ? policy_violation : none);
    }

    [[nodiscard]] replicator::topic_configs effective(const config_values& set) const {
        replicator::topic_configs all;
        for (const auto& [key, value] : defaults) {
            all.entries[key] = {value, false};
        }
        for (const auto& [key, value] : set) {
            all.entries[key] = {value, true};
        }
        return all;
    }

    std::string alias_;
    kafka::cluster_view view_;
    std::uint8_t ids_ = 0;
};

}  // namespace ferry::test
