#include <set>

#include "base/planted_bugs.hpp"
#include "broker/metadata/metadata_rules.hpp"
#include "broker/metadata/partition_editor.hpp"

// Who holds and who leads each partition.
namespace ferry::broker {
namespace {

replication_policy policy_of(const cluster_image& image, const configuration& configs,
                             const std::string& topic) {
    return replication_policy::of(configs, image.configs_of({resource_kind::topic, topic}));
}

// Gives the broker its new state, and lets `edit(partition_editor&)` at each partition that it holds.
template <class Edit>
metadata_step change_broker(const cluster_image& image, const configuration& configs,
                            const broker_info& broker, Edit edit) {
    node_list live = live_brokers(image);
    std::erase(live, broker.id);
    if (!broker.fenced) {
        live.push_back(broker.id);
    }
    metadata_step step{broker_changed{broker}};
    for (const auto& [name, topic] : image.topics) {
        const replication_policy policy = policy_of(image, configs, name);
        for (std::int32_t index = 0; index < std::ssize(topic.partitions); ++index) {
            if (has_node(topic.partitions[index].replicas, broker.id)) {
                partition_editor editor{topic.partitions[index], policy, live};
                edit(editor);
                editor.finish(name, index, step);
            }
        }
    }
    return step;
}

outcome<partition_editor> editor_for(const cluster_image& image, const configuration& configs,
                                     const topic_partition& where) {
    const partition_info* state = image.find_partition(where.topic, where.index);
    if (state == nullptr) {
        return refuse(error_code::unknown_topic_or_partition, "There is no partition {}.", where.text());
    }
    return partition_editor{*state, policy_of(image, configs, where.topic), live_brokers(image)};
}

bool is_acceptable(const cluster_image& image, const partition_info& state,
                   const in_sync_proposal& proposal) {
    // A fetch from before a restart says nothing about what the broker holds now.
    const auto may_join = [&](const auto& member) {
        const broker_info* broker = image.find_live_broker(member.first);
        return has_node(state.in_sync, member.first) || (broker != nullptr && broker->epoch == member.second);
    };
    return proposal.members.contains(state.leader) && std::ranges::all_of(proposal.members, may_join);
}

using reports_by_broker = std::map<std::int32_t, replica_report>;

// When no replica is known to be complete, the longest holds every committed record that any of them does.
// That is known only once all have told.
std::optional<std::int32_t> longest_replica(const partition_info& state, const reports_by_broker& reports) {
    std::optional<std::int32_t> longest;
    std::pair<std::int32_t, std::int64_t> longest_end;
    for (const std::int32_t id : state.replicas) {
        const auto found = reports.find(id);
        if (found == reports.end() || found->second.leader_epoch != state.leader_epoch) {
            return std::nullopt;
        }
        const std::optional<epoch_end>& end = found->second.log_end;
        if (!end) {
            return std::nullopt;
        }
        if (!longest || std::pair{end->epoch, end->end_offset} > longest_end) {
            longest = id;
            longest_end = {end->epoch, end->end_offset};
        }
    }
    return longest;
}

partition_editor review_partition(const partition_info& state, replication_policy policy, node_list live,
                                  const reports_by_broker& reports) {
    std::erase_if(live, [&](std::int32_t id) { return reports.contains(id) && !reports.at(id).log_end; });
    partition_editor editor{state, policy, live};
    if (state.leader < 0 && state.eligible.empty()) {
        if (const auto longest = longest_replica(state, reports); longest && has_node(live, *longest)) {
            editor.elect_uncleanly(*longest);
        }
    }
    return editor;
}

}  // namespace

outcome<> check_replicas(const cluster_image& image, const node_list& replicas) {
    if (replicas.empty() || std::set(replicas.begin(), replicas.end()).size() != replicas.size()) {
        return refuse(error_code::invalid_replica_assignment,
                      "A partition needs at least one replica, each on another broker.");
    }
    for (const std::int32_t id : replicas) {
        if (!image.brokers.contains(id)) {
            return refuse(error_code::invalid_replica_assignment,
                          "The assignment includes broker {}, but no such broker is registered.", id);
        }
    }
    return {};
}

outcome<metadata_step> plan_election(const cluster_image& image, const configuration& configs,
                                     const leader_election& election) {
    TRY_ASSIGN(partition_editor editor, editor_for(image, configs, election.where));
    const partition_info& state = editor.state();
    if (election.unclean ? state.leader >= 0 : state.leader == state.replicas.front()) {
        return refuse(error_code::election_not_needed);
    }
    if (election.unclean) {
        const auto live = std::ranges::find_if(
            state.replicas, [&](std::int32_t id) { return image.find_live_broker(id) != nullptr; });
        if (live == state.replicas.end()) {
            return refuse(error_code::eligible_leaders_not_available, "None of its replicas is running.");
        }
        editor.elect_uncleanly(*live);
    } else {
        editor.prefer_first_replica();
        if (state.leader != state.replicas.front()) {
            return refuse(error_code::preferred_leader_not_available,
                          "Broker {} is not in sync, or the partition is being reassigned.",
                          state.replicas.front());
        }
    }
    metadata_step step;
    editor.finish(election.where.topic, election.where.index, step);
    return step;
}

outcome<metadata_step> plan_reassignment(const cluster_image& image, const configuration& configs,
                                         const reassignment& move) {
    TRY_ASSIGN(partition_editor editor, editor_for(image, configs, move.where));
    if (move.target) {
        TRY(check_replicas(image, *move.target));
        editor.begin_move(*move.target);
    } else if (!editor.state().is_moving()) {
        return refuse(error_code::no_reassignment_in_progress);
    } else if (!editor.cancel_move()) {
        return refuse(error_code::invalid_replica_assignment,
                      "Only new replicas hold all of {}. Wait until an old one is in sync.",
                      move.where.text());
    }
    metadata_step step;
    editor.finish(move.where.topic, move.where.index, step);
    return step;
}

outcome<metadata_step> plan_registration(const cluster_image& image, const configuration& configs,
                                         const broker_registration& registration) {
    const broker_info& broker = registration.broker;
    const auto known = image.brokers.find(broker.id);
    // A directory is locked, so whoever comes with the same one has outlived the process before.
    const bool has_other_directory =
        known != image.brokers.end() && known->second.directory != broker.directory;
    if (has_other_directory && !known->second.fenced) {
        return refuse(error_code::duplicate_broker_registration,
                      "Another broker runs as node {}, at {}. Give each its own --node-id.", broker.id,
                      known->second.peer.text());
    }
    if (known != image.brokers.end() && known->second.epoch == broker.epoch) {
        return metadata_step{};
    }
    const bool may_be_short =
        (registration.may_be_short || has_other_directory) && !is_planted(bug::trust_short_replica);
    return change_broker(image, configs, broker, [&](partition_editor& editor) {
        editor.restart(broker.id);
        if (may_be_short) {
            editor.distrust(broker.id);
        }
    });
}

metadata_step plan_fencing(const cluster_image& image, const configuration& configs,
                           const broker_fencing& fencing) {
    const auto known = image.brokers.find(fencing.id);
    if (known == image.brokers.end() || known->second.epoch != fencing.epoch ||
        known->second.fenced == fencing.fenced) {
        return {};
    }
    broker_info broker = known->second;
    broker.fenced = fencing.fenced;
    return change_broker(image, configs, broker, [](partition_editor& /*editor*/) {});
}

metadata_step plan_in_sync(const cluster_image& image, const configuration& configs,
                           const in_sync_proposals& proposals) {
    const node_list live = live_brokers(image);
    metadata_step step;
    for (const in_sync_proposal& proposal : proposals.all) {
        const topic_info* topic = image.find_topic(proposal.where.topic_id);
        const partition_info* state =
            topic == nullptr ? nullptr : image.find_partition(topic->name, proposal.where.index);
        if (state == nullptr || state->version != proposal.version) {
            continue;
        }
        node_list members;
        for (const auto& [id, epoch] : proposal.members) {
            members.push_back(id);
        }
        partition_editor editor{*state, policy_of(image, configs, topic->name), live};
        editor.answer_proposal(is_acceptable(image, *state, proposal) ? std::optional{members}
                                                                      : std::nullopt);
        editor.finish(topic->name, proposal.where.index, step);
    }
    return step;
}

metadata_step plan_review(const cluster_image& image, const configuration& configs,
                          const partition_review& review) {
    std::map<partition_key, reports_by_broker> reports;
    for (const auto& [broker, told] : review.reports) {
        const broker_info* registered = image.find_live_broker(broker);
        if (registered == nullptr || registered->epoch != told.epoch) {
            continue;
        }
        for (const replica_report& report : told.replicas) {
            reports[report.where][broker] = report;
        }
    }
    const node_list live = live_brokers(image);
    const reports_by_broker none;
    metadata_step step;
    for (const auto& [name, topic] : image.topics) {
        const replication_policy policy = policy_of(image, configs, name);
        for (std::int32_t index = 0; index < std::ssize(topic.partitions); ++index) {
            const auto told = reports.find({topic.id, index});
            partition_editor editor = review_partition(topic.partitions[index], policy, live,
                                                       told == reports.end() ? none : told->second);
            if (review.prefer_first_replicas) {
                editor.prefer_first_replica();
            }
            editor.finish(name, index, step);
        }
    }
    return step;
}

}  // namespace ferry::broker
