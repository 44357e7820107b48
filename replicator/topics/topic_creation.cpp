#include "replicator/topics/topic_creation.hpp"

#include <algorithm>

namespace ferry::replicator {
namespace {

error explain_creation(const std::string& alias, const std::string& name, const new_topic& topic, error why) {
    const std::string by_hand = fmt::format("create it there with {} partition{} and {}", topic.partitions,
                                            topic.partitions == 1 ? "" : "s", listed(topic.configs));
    std::string next_step = fmt::format(". Remove that cause, or {}", by_hand);
    if (may_pass(why)) {
        next_step = ". It is tried again";
    } else if (why.kind == error_kind::denied) {
        next_step = fmt::format(
            ". Grant ferry Create on that topic, or {}. Either way ferry needs Describe, "
            "DescribeConfigs, Read and Write on it",
            by_hand);
    } else if (why.kind == error_kind::unsupported) {
        next_step = fmt::format(". The cluster cannot create topics on request, so {}", by_hand);
    } else if (kafka::code_of(why) == kafka::error_code::invalid_replication_factor) {
        next_step = ". Set the flow's replication_factor, to no more than the number of brokers";
    }
    why.message = fmt::format("cannot create {} on {}: {}{}", name, alias, why.message, next_step);
    return why;
}

result<> check_replication(const std::string& alias, const std::string& name, const new_topic& topic,
                           const topic_preview& preview) {
    const auto factor = topic.replication_factor ? topic.replication_factor : preview.replication_factor;
    const auto in_sync = preview.configs.number(config_key::min_in_sync);
    if (!factor || !in_sync || *factor >= *in_sync) {
        return {};
    }
    return fail(
        error_kind::invalid,
        "{0} is not created on {1}: {2} is {3}, below min.insync.replicas of {4}, so writes could not "
        "be safely acknowledged. Set the flow's replication_factor to {4} or more, or lower "
        "min.insync.replicas on {1}",
        name, alias, topic.replication_factor ? "replication_factor" : "its default.replication.factor",
        *factor, *in_sync);
}

}  // namespace

task<by_topic<rehearsed_topic>> rehearse_creation(topic_admin& target,
                                                  std::map<std::string, topic_order> orders) {
    std::map<std::string, new_topic> open;
    for (const auto& [name, order] : orders) {
        open[name] = order.topic;
    }
    by_topic<rehearsed_topic> settled;
    while (!open.empty()) {
        const by_topic<topic_preview> previews = co_await target.preview(open);
        for (const std::string& name : names_in(open)) {
            const result<topic_preview>& preview = previews.at(name);
            const topic_order& order = orders.at(name);
            new_topic& topic = open.at(name);
            if (preview) {
                const result<> sound = check_replication(target.alias(), name, topic, *preview);
                settled[name] = sound ? result<rehearsed_topic>{{topic, *preview}} : fail(sound.error());
            } else if (is_config_refusal(preview.error()) && topic.configs != order.essential_configs) {
                topic.configs = order.essential_configs;
                continue;
            } else {
                settled[name] = fail(explain_creation(target.alias(), name, order.topic, preview.error()));
            }
            open.erase(name);
        }
    }
    co_return settled;
}

task<by_topic<new_topic>> create_topics(topic_admin& target, std::map<std::string, topic_order> orders) {
    by_topic<new_topic> outcomes;
    std::map<std::string, new_topic> accepted;
    for (const auto& [name, rehearsed] : co_await rehearse_creation(target, std::move(orders))) {
        if (rehearsed) {
            outcomes[name] = accepted[name] = rehearsed->topic;
        } else {
            outcomes[name] = fail(rehearsed.error());
        }
    }
    const by_topic<> created = co_await target.create(accepted);
    for (const auto& [name, topic] : accepted) {
        if (const result<>& outcome = created.at(name); !outcome) {
            outcomes[name] = fail(explain_creation(target.alias(), name, topic, outcome.error()));
        }
    }
    co_return outcomes;
}

task<> await_partitions(event_loop& loop, topic_admin& target, std::map<std::string, std::int32_t> counts) {
    const instant deadline = loop.now() + 2s;
    for (duration pause = 5ms; !counts.empty(); pause = std::min<duration>(pause * 2, 100ms)) {
        if (!co_await target.refresh(names_in(counts))) {
            break;
        }
        std::erase_if(counts, [&](const auto& each) {
            return partition_count(target.view(), each.first) >= each.second;
        });
        if (counts.empty() || loop.now() >= deadline) {
            break;
        }
        co_await loop.sleep_for(pause);
    }
}

std::int32_t partition_count(const kafka::cluster_view& view, std::string_view topic) {
    const kafka::topic_view* const found = view.topic(topic);
    return found == nullptr ? 0 : static_cast<std::int32_t>(found->partitions.size());
}

}  // namespace ferry::replicator
