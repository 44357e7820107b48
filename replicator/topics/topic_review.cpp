#include "replicator/topics/topic_review.hpp"

#include "base/log.hpp"

namespace ferry::replicator {
namespace {

const topic_configs* known(const std::optional<topic_configs>& configs) {
    return configs ? &*configs : nullptr;
}

}  // namespace

task<> topic_review::run(std::vector<std::string> topics) {
    co_await read_source(std::move(topics));
    co_await create_missing();

    std::vector<std::string> copies = names_in(subjects_);
    std::erase_if(copies,
                  [&](const auto& name) { return entry_of(subjects_.at(name)).copy.partitions == 0; });
    co_await read_copies(std::move(copies));
    co_await sync_configs();
    co_await grow();

    for (auto& [copy, topic] : subjects_) {
        judge(copy, topic);
        tools_.book.note_review(topic.source_name, std::move(topic.findings), tools_.target.view(),
                                tools_.loop.now());
    }
}

const topic_entry& topic_review::entry_of(const subject& topic) const {
    return tools_.book.at(topic.source_name);
}

task<> topic_review::read_source(std::vector<std::string> topics) {
    by_topic<topic_configs> described = co_await tools_.source.describe(topics);
    for (const std::string& name : topics) {
        subject& topic = subjects_[tools_.book.at(name).target_name];
        topic.source_name = name;
        if (result<topic_configs>& configs = described.at(name)) {
            topic.findings.retention = configs->retention();
            topic.source = *std::move(configs);
        } else if (!may_pass(configs.error())) {
            topic.findings.notices.insert(
                fmt::format("configs cannot be read on {} ({}), so they are not copied and retention "
                            "headroom is unknown. "
                            "If the topic is compacted, set cleanup.policy=compact on its copy",
                            tools_.source.alias(), reason_for(configs.error(), "DescribeConfigs")));
        } else {
            topic.findings.interrupted = true;
            if (entry_of(topic).copy.partitions == 0) {
                topic.findings.obstacle = fmt::format("its copy waits for its configs from {}: {}",
                                                      tools_.source.alias(), configs.error().message);
            }
        }
    }
}

task<> topic_review::create_missing() {
    std::map<std::string, topic_order> orders;
    for (const auto& [copy, topic] : subjects_) {
        if (entry_of(topic).copy.partitions == 0 && !topic.findings.interrupted) {
            const config_values configs = tools_.policy.for_new_copy(known(topic.source), known(model_));
            orders[copy] = {{entry_of(topic).source.partitions, tools_.flow.replication_factor, configs},
                            tools_.policy.essentials_of(configs)};
        }
    }
    std::map<std::string, std::int32_t> awaited;
    for (const auto& [copy, made] : co_await create_topics(tools_.target, std::move(orders))) {
        subject& topic = subjects_.at(copy);
        if (made) {
            log::info("{}: created {} on {} with {} partitions and {}", tools_.flow.name, copy,
                      tools_.target.alias(), made->partitions, listed(made->configs));
            awaited[copy] = made->partitions;
        } else {
            topic.findings.obstacle = made.error().message;
            topic.findings.interrupted = may_pass(made.error());
        }
    }
    co_await await_partitions(tools_.loop, tools_.target, awaited);
    for (const auto& [copy, partitions] : awaited) {
        subject& topic = subjects_.at(copy);
        tools_.book.note_created(topic.source_name, tools_.target.view());
        topic.findings.interrupted = entry_of(topic).copy.partitions == 0;
    }
}

task<> topic_review::read_copies(std::vector<std::string> copies) {
    by_topic<topic_configs> described = co_await tools_.target.describe(copies);
    for (const std::string& copy : copies) {
        subject& topic = subjects_.at(copy);
        if (result<topic_configs>& configs = described.at(copy)) {
            topic.findings.copy_examined = true;
            topic.copy = *std::move(configs);
        } else if (!may_pass(configs.error())) {
            topic.findings.copy_examined = true;
            topic.findings.notices.insert(fmt::format(
                "the copy's configs cannot be read on {} ({}), so they are neither checked nor kept in step. "
                "It needs message.timestamp.type=CreateTime and compression.type=producer",
                tools_.target.alias(), reason_for(configs.error(), "DescribeConfigs")));
        } else {
            topic.findings.interrupted = true;
            topic.findings.obstacle = fmt::format("the configs of {} are awaited from {}: {}", copy,
                                                  tools_.target.alias(), configs.error().message);
        }
    }
}

task<> topic_review::sync_configs() {
    change_list changes;
    for (const auto& [copy, topic] : subjects_) {
        if (topic.copy && entry_of(topic).ours) {
            if (auto needed = tools_.policy.changes_for(known(topic.source), *topic.copy); !needed.empty()) {
                changes[copy] = std::move(needed);
            }
        }
    }
    // One key that a cluster refuses must not hold up the topic's others.
    change_list refused = co_await apply(std::move(changes));
    while (!refused.empty()) {
        change_list singles;
        for (auto& [copy, left] : refused) {
            singles[copy].insert(left.extract(left.begin()));
        }
        std::erase_if(refused, [](const auto& each) { return each.second.empty(); });
        co_await apply(std::move(singles));
    }
}

task<topic_review::change_list> topic_review::apply(change_list changes) {
    const by_topic<> outcomes = co_await tools_.target.alter(changes);
    change_list refused;
    for (const auto& [copy, keys] : changes) {
        subject& topic = subjects_.at(copy);
        if (const result<>& outcome = outcomes.at(copy)) {
            log::info("{}: set {} on {}", tools_.flow.name, listed(keys), copy);
            for (const auto& [key, value] : keys) {
                if (value) {
                    topic.copy->entries[key] = {*value, true};
                }
            }
        } else if (may_pass(outcome.error())) {
            topic.findings.interrupted = true;
        } else if (keys.size() > 1 && is_config_refusal(outcome.error())) {
            refused[copy] = keys;
        } else {
            topic.findings.notices.insert(fmt::format(
                "{} cannot be set on the copy on {} ({}). Allow or set it there, or add it to "
                "exclude_configs",
                listed(keys), tools_.target.alias(), reason_for(outcome.error(), "AlterConfigs")));
        }
    }
    co_return refused;
}

task<> topic_review::grow() {
    std::map<std::string, std::int32_t> counts;
    for (const auto& [copy, topic] : subjects_) {
        if (const topic_entry& entry = entry_of(topic);
            entry.ours && entry.copy.partitions < entry.source.partitions) {
            counts[copy] = entry.source.partitions;
        }
    }
    const by_topic<> outcomes = co_await tools_.target.grow(counts);
    for (const std::string& copy : names_in(counts)) {
        const result<>& outcome = outcomes.at(copy);
        if (outcome) {
            log::info("{}: grew {} to {} partitions", tools_.flow.name, copy, counts.at(copy));
        } else if (kafka::code_of(outcome.error()) != kafka::error_code::invalid_partitions) {
            // INVALID_PARTITIONS only means that another instance was quicker.
            subjects_.at(copy).findings.obstacle =
                fmt::format("{} cannot be grown on {}: {}. Grant ferry Alter on it, or give it {} partitions",
                            copy, tools_.target.alias(), outcome.error().message, counts.at(copy));
            counts.erase(copy);
        }
    }
    co_await await_partitions(tools_.loop, tools_.target, std::move(counts));
}

void topic_review::judge(const std::string& copy, subject& topic) const {
    topic_findings& found = topic.findings;
    const std::string& alias = tools_.target.alias();
    const std::int32_t has = partition_count(tools_.target.view(), copy);
    if (const std::int32_t needs = entry_of(topic).source.partitions; has > 0 && has < needs) {
        found.obstacle = fmt::format(
            "partitions from {} up are not copied: {}", has,
            found.obstacle.value_or(fmt::format("{} on {} has {} and needs {}. It is grown once it is known "
                                                "to be this flow's copy",
                                                copy, alias, has, needs)));
    }
    if (!topic.copy) {
        return;
    }
    found.max_message_bytes = topic.copy->max_message_bytes();
    found.min_insync_replicas = topic.copy->count(config_key::min_in_sync);
    const config_values altering = record_altering(*topic.copy);
    if (!altering.empty() && found.max_message_bytes == size_fence_bytes) {
        // The usual advice would have somebody take the fence down.
        found.halt_reason = fmt::format(
            "{} on {} is fenced by a failover. Copying goes on when ferry lifts the fence: see `ferry "
            "unfence --help`",
            copy, alias);
    } else if (!altering.empty()) {
        found.halt_reason = fmt::format(
            "{} on {} has {}, so the broker would alter the records. Set message.timestamp.type=CreateTime "
            "and compression.type=producer on it",
            copy, alias, listed(altering));
    }
    if (topic.source) {
        for (const std::string& key : tools_.policy.unknown_to_target(*topic.source, *topic.copy)) {
            found.notices.insert(fmt::format("{} is not copied, since {} has no such config", key, alias));
        }
    }
}

}  // namespace ferry::replicator
