#include "broker/partitions/fetch_sessions.hpp"

#include <algorithm>

namespace ferry::broker {

outcome<session_fetch> fetch_sessions::begin(session_request request, instant now) {
    if (request.epoch == 0 || request.epoch == -1) {
        close(request.id);
        const std::int32_t id = request.epoch == 0 ? open(request, now) : 0;
        return session_fetch{id, false, std::move(request.changed)};
    }

    const auto found = sessions_.find(request.id);
    if (found == sessions_.end()) {
        return refuse(error_code::fetch_session_id_not_found);
    }
    session& known = found->second;
    if (request.epoch != known.next_epoch) {
        return refuse(error_code::invalid_fetch_session_epoch);
    }
    if (request.by_topic_id != known.by_topic_id) {
        return refuse(error_code::fetch_session_topic_id_error);
    }
    update(known, request);
    if (partition_count_ > partitions_max) {
        close(request.id);
        return refuse(error_code::fetch_session_id_not_found);
    }
    if (known.in_turn.empty()) {
        close(request.id);
        return session_fetch{};
    }

    known.next_epoch = known.next_epoch == INT32_MAX ? 1 : known.next_epoch + 1;
    known.last_used = now;
    session_fetch begun{request.id, true};
    begun.positions.reserve(known.in_turn.size());
    for (const entry& each : known.in_turn) {
        begun.positions.push_back(each.position);
    }
    return begun;
}

std::vector<bool> fetch_sessions::finish(const session_fetch& begun,
                                         std::span<const fetched_partition> answers) {
    std::vector<bool> needed(answers.size(), true);
    const auto found = sessions_.find(begun.id);
    if (found == sessions_.end()) {
        return needed;
    }
    session& known = found->second;
    for (std::size_t i = 0; i < answers.size(); ++i) {
        const auto place = known.by_key.find(begun.positions[i].key);
        if (place == known.by_key.end()) {
            continue;
        }
        const fetched_partition& answer = answers[i];
        const bool has_records = answer.records.size_on_wire() > 0;
        std::optional<partition_offsets>& last_sent = place->second->last_sent;
        needed[i] = !begun.incremental || has_records || answer.code != error_code::none ||
                    answer.diverges_at || answer.nearer_replica >= 0 || last_sent != answer.offsets;
        last_sent = answer.offsets;
        if (has_records) {
            known.in_turn.splice(known.in_turn.end(), known.in_turn, place->second);
        }
    }
    return needed;
}

// Gives 0 if there is no room.
std::int32_t fetch_sessions::open(const session_request& request, instant now) {
    const auto has_room = [&] {
        return sessions_.size() < sessions_max_ &&
               partition_count_ + request.changed.size() <= partitions_max;
    };
    while (!has_room() && !sessions_.empty()) {
        const auto oldest =
            std::ranges::min_element(sessions_, {}, [](const auto& each) { return each.second.last_used; });
        if (now - oldest->second.last_used < idle_before_eviction) {
            break;
        }
        close(oldest->first);
    }
    if (!has_room() || request.changed.empty()) {
        return 0;
    }

    std::int32_t id = 0;
    while (id == 0 || sessions_.contains(id)) {
        id = static_cast<std::int32_t>(random_.below(INT32_MAX));
    }
    session& opened = sessions_[id];
    opened.by_topic_id = request.by_topic_id;
    opened.last_used = now;
    update(opened, request);
    return id;
}

void fetch_sessions::update(session& changed, const session_request& request) {
    partition_count_ -= changed.in_turn.size();
    for (const fetch_position& position : request.changed) {
        const auto [place, is_new] = changed.by_key.try_emplace(position.key);
        if (is_new) {
            place->second = changed.in_turn.emplace(changed.in_turn.end());
        }
        place->second->position = position;
    }
    for (const fetch_key& key : request.forgotten) {
        if (const auto removed = changed.by_key.extract(key)) {
            changed.in_turn.erase(removed.mapped());
        }
    }
    partition_count_ += changed.in_turn.size();
}

void fetch_sessions::close(std::int32_t id) {
    if (const auto closed = sessions_.extract(id)) {
        partition_count_ -= closed.mapped().in_turn.size();
    }
}

}  // namespace ferry::broker
