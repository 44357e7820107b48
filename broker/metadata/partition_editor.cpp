#include "broker/metadata/partition_editor.hpp"

namespace ferry::broker {
namespace {

node_list without(node_list nodes, const node_list& dropped) {
    std::erase_if(nodes, [&](std::int32_t id) { return has_node(dropped, id); });
    return nodes;
}

// In the order of `nodes`.
node_list among(node_list nodes, const node_list& kept) {
    std::erase_if(nodes, [&](std::int32_t id) { return !has_node(kept, id); });
    return nodes;
}

node_list joined(node_list nodes, const node_list& more) {
    std::ranges::copy(without(more, nodes), std::back_inserter(nodes));
    return nodes;
}

}  // namespace

replication_policy replication_policy::of(const configuration& configs, const config_map& own) {
    const auto text = [&](std::string_view name) {
        return configs.layers(resource_kind::topic, *find_config(resource_kind::topic, name), own)
            .front()
            .value;
    };
    return {static_cast<std::int32_t>(config_number(text("min.insync.replicas"))),
            config_flag(text("unclean.leader.election.enable"))};
}

node_list live_brokers(const cluster_image& image) {
    node_list live;
    for (const auto& [id, broker] : image.brokers) {
        if (!broker.fenced) {
            live.push_back(id);
        }
    }
    return live;
}

void partition_editor::restart(std::int32_t broker) {
    needs_new_epoch_ = needs_new_epoch_ || state_.leader == broker;
}

void partition_editor::distrust(std::int32_t broker) {
    set_in_sync(without(state_.in_sync, {broker}));
    state_.eligible = without(state_.eligible, {broker});
}

void partition_editor::answer_proposal(std::optional<node_list> accepted) {
    needs_new_version_ = true;
    if (accepted) {
        set_in_sync(among(state_.replicas, *accepted));
    }
}

void partition_editor::prefer_first_replica() {
    if (has_node(state_.in_sync, state_.replicas.front()) && !state_.is_moving()) {
        state_.leader = state_.replicas.front();
    }
}

void partition_editor::elect_uncleanly(std::int32_t broker) {
    state_.leader = broker;
    state_.in_sync = {broker};
    state_.eligible.clear();
}

void partition_editor::begin_move(const node_list& target) {
    state_.adding = without(target, without(state_.replicas, state_.adding));
    state_.removing = without(state_.replicas, target);
    state_.replicas = joined(target, state_.removing);
}

bool partition_editor::cancel_move() {
    const node_list complete = joined(state_.in_sync, state_.eligible);
    if (!complete.empty() && without(complete, state_.adding).empty()) {
        return false;
    }
    if (state_.adding.size() == state_.replicas.size()) {
        return false;
    }
    drop_replicas(node_list{state_.adding});
    return true;
}

void partition_editor::set_in_sync(node_list members) {
    const node_list complete = joined(state_.eligible, state_.in_sync);
    state_.in_sync = std::move(members);
    state_.eligible = state_.is_under_minimum() ? without(complete, state_.in_sync) : node_list{};
}

void partition_editor::drop_replicas(const node_list& dropped) {
    state_.replicas = without(state_.replicas, dropped);
    state_.in_sync = without(state_.in_sync, dropped);
    state_.eligible = without(state_.eligible, dropped);
    state_.adding.clear();
    state_.removing.clear();
}

void partition_editor::end_move_if_done() {
    const auto staying = std::ssize(state_.replicas) - std::ssize(state_.removing);
    const auto needed = std::min<std::ptrdiff_t>(policy_.in_sync_min, staying);
    if (without(state_.adding, state_.in_sync).empty() &&
        std::ssize(without(state_.in_sync, state_.removing)) >= needed) {
        drop_replicas(node_list{state_.removing});
    }
}

void partition_editor::find_leader() {
    if (has_node(state_.in_sync, state_.leader)) {
        return;
    }
    const node_list candidates = among(state_.replicas, live_);
    if (const node_list in_sync = among(candidates, state_.in_sync); !in_sync.empty()) {
        state_.leader = in_sync.front();
    } else if (const node_list eligible = among(candidates, state_.eligible); !eligible.empty()) {
        state_.leader = eligible.front();
        set_in_sync({state_.leader});
    } else if (policy_.unclean_election && !candidates.empty()) {
        elect_uncleanly(candidates.front());
    } else {
        state_.leader = -1;
    }
}

void partition_editor::finish(const std::string& topic, std::int32_t index, metadata_step& step) {
    // Under the old minimum, which is the one that the leader has gone by.
    set_in_sync(among(state_.in_sync, live_));
    end_move_if_done();
    const auto settled = static_cast<std::int32_t>(state_.replicas.size() - state_.adding.size());
    state_.in_sync_min = std::max(1, std::min(policy_.in_sync_min, settled));
    set_in_sync(state_.in_sync);
    find_leader();

    state_.leader_epoch += needs_new_epoch_ || state_.leader != before_.leader ? 1 : 0;
    if (needs_new_version_ || state_ != before_) {
        ++state_.version;
        step.emplace_back(partition_changed{topic, index, state_});
    }
}

}  // namespace ferry::broker
