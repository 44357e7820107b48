#include "replicator/lane/source/fetch_session.hpp"

namespace ferry::replicator {

void fetch_session::put(const claim& held) {
    const kafka::uuid& topic_id = held.partition->term.source.topic_id;
    const auto [place, is_new] = members_.try_emplace(held.partition->source);
    member& entry = place->second;
    if (entry.held.number != held.number) {
        held.partition->lag.end_trust();
    }
    if (!is_new && entry.topic_id != topic_id) {
        entry.last_reported.reset();
        lose();
    }
    leaving_ -= std::exchange(entry.is_leaving, false) ? 1 : 0;
    entry.held = held;
    entry.topic_id = topic_id;
    changed_.insert(place->first);
}

void fetch_session::remove(member& leaver) {
    leaver.held.partition->lag.end_trust();
    leaving_ += std::exchange(leaver.is_leaving, true) ? 0 : 1;
    changed_.insert(leaver.held.partition->source);
}

void fetch_session::fill(fetch::request& request, std::size_t partition_bytes_max) {
    request.session_id = id_;
    request.session_epoch = epoch_;
    if (epoch_ == 0) {
        topics_.clear();
        for (auto& [name, entry] : members_) {
            entry.last_reported.reset();
            changed_.insert(changed_.end(), name);
        }
    }
    drop_leavers(request);
    for (const kafka::topic_partition& name : std::exchange(changed_, {})) {
        if (const auto found = members_.find(name); found != members_.end()) {
            member& entry = found->second;
            entry.asked = entry.held;
            add_to_fetch(request, *entry.held.partition, entry.held.position(), partition_bytes_max);
        }
    }
    for (const fetch::request_topic& topic : request.topics) {
        topics_.emplace(topic.topic_id, topic.topic);
    }
    epoch_ = epoch_ == INT32_MAX ? 1 : epoch_ + 1;
}

void fetch_session::drop_leavers(fetch::request& request) {
    for (const kafka::topic_partition& name : changed_) {
        member& entry = members_.at(name);
        if (!entry.is_leaving && entry.held.stands()) {
            continue;
        }
        if (epoch_ != 0) {
            request.forgotten_topics_data.push_back({name.topic, entry.topic_id, {name.partition}});
        }
        leaving_ -= entry.is_leaving ? 1 : 0;
        members_.erase(name);
    }
}

bool fetch_session::accept(const fetch::response& reply) {
    using enum kafka::error_code;
    const bool is_dropped = reply.error_code == fetch_session_id_not_found ||
                            reply.error_code == invalid_fetch_session_epoch ||
                            reply.error_code == fetch_session_topic_id_error;
    id_ = reply.session_id;
    if (id_ == 0 || reply.error_code != none) {
        lose();
    }
    return !is_dropped;
}

fetch_session::member* fetch_session::find(const fetch::response_topic& topic, std::int32_t partition) {
    const auto named = topics_.lower_bound({topic.topic_id, {}});
    const bool by_id = topic.topic_id.known();
    if (by_id && (named == topics_.end() || named->first != topic.topic_id)) {
        return nullptr;
    }
    const auto found = members_.find({by_id ? named->second : topic.topic, partition});
    return found == members_.end() || (by_id && found->second.topic_id != topic.topic_id) ? nullptr
                                                                                          : &found->second;
}

}  // namespace ferry::replicator
