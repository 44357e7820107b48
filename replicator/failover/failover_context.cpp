#include "replicator/failover/failover_context.hpp"

#include <algorithm>

#include "base/text/some_of.hpp"

namespace ferry::replicator {

failover_context::failover_context(environment& environment, failover_host& flow_host)
    : env{environment},
      host{flow_host},
      flow{flow_host.settings()},
      source{env, flow.source},
      target{env, flow.target},
      source_admin{make_topic_admin(source)},
      target_admin{make_topic_admin(target)},
      journals{source, flow},
      offsets{source, target, flow, control()->lanes()},
      editors{env, flow} {}

task<result<>> failover_context::look_at_source() {
    if (const result<> read = co_await journals.catch_up(); !read) {
        co_return fail(read.error().within(source.alias()));
    }
    if (source.view().cluster_id.value_or("") != control()->source_cluster_id()) {
        co_return fail(
            error_kind::not_found,
            "another cluster answers at the address of {0}. If it is {0}, rebuilt, run `ferry resume {1}`",
            source.alias(), flow.name);
    }
    co_return {};
}

task<result<>> failover_context::look_at_target(duration patience) {
    offsets.know_lanes(control()->lanes());
    result<> read = co_await target.refresh_all();
    if (read) {
        read = co_await offsets.follow_lanes(patience);
    }
    co_return read ? read : fail(read.error().within(target.alias()));
}

shared_control failover_context::opposite(const std::string& journal_topic) const {
    const auto found = std::ranges::find(journals.flows(), journal_topic, &inbound_flow::journal_topic);
    return found == journals.flows().end() || found->control->lanes() == 0 ? nullptr : found->control;
}

const inbound_flow* failover_context::writer_of(const std::string& topic) const {
    const auto found =
        std::ranges::find_if(journals.flows(), [&](const auto& other) { return other.writes(topic); });
    return found == journals.flows().end() ? nullptr : &*found;
}

bool failover_context::is_returning(std::int64_t producer_id) const {
    return came_from(host.plan()->target_cluster_id, producer_id, journals.flows());
}

// The clocks decide only where neither has heard of the other.
bool failover_context::is_superseded(const operation& own, const std::string& topic) const {
    return std::ranges::any_of(journals.flows(), [&](const inbound_flow& other) {
        const failover_state& theirs = other.control->failover();
        const shared_operation later = theirs.find(theirs.standing(topic).promoted_by);
        return later && later->topic(topic) != nullptr &&
               later->request.source_cluster_id == own.request.target_cluster_id &&
               !failover().was_handed(later->key()) &&
               (theirs.was_handed(own.key()) || later->request.asked > own.request.asked);
    });
}

task<result<>> failover_context::tell_opposite(const std::string& journal_topic,
                                               checkpoint::failover_event event) {
    const result<> told = co_await journals.append(journal_topic, std::move(event));
    co_return told
        ? told
        : fail(told.error().within(fmt::format("the journal {} on {}", journal_topic, source.alias())));
}

std::vector<std::string> names_of(const scoped_topics& topics) {
    std::vector<std::string> names;
    std::ranges::transform(topics, std::back_inserter(names), &scoped_topic::name);
    return names;
}

std::vector<kafka::topic_partition> partitions_of(const scoped_topics& topics) {
    std::vector<kafka::topic_partition> partitions;
    for (const scoped_topic& topic : topics) {
        for (std::int32_t number = 0; number < topic.partitions; ++number) {
            partitions.push_back({topic.name, number});
        }
    }
    return partitions;
}

task<kafka::by_partition<result<std::int64_t>>> offsets_at(
    kafka::cluster& cluster, const std::vector<kafka::topic_partition>& partitions, std::int64_t timestamp,
    kafka::isolation level) {
    kafka::by_partition<std::int64_t> questions;
    for (const kafka::topic_partition& which : partitions) {
        questions[which] = timestamp;
    }
    return kafka::list_offsets(cluster, std::move(questions), level);
}

std::string counted(std::int64_t count, std::string_view noun) {
    return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string a_few_of(const std::vector<std::string>& names) {
    return some_of(names, 5);
}

}  // namespace ferry::replicator
