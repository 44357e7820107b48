#include "tests/simulation/checker/evidence.hpp"

#include <algorithm>

namespace ferry::simulation {
namespace {

template <class Map>
const typename Map::mapped_type& entry_or_empty(const Map& entries, const typename Map::key_type& key) {
    static const typename Map::mapped_type empty{};
    const auto found = entries.find(key);
    return found == entries.end() ? empty : found->second;
}

}  // namespace

evidence::evidence(const history& seen) : events_{seen} {
    for (const event& each : seen) {
        by_kind_[each.kind].push_back(&each);
        if (each.kind == event_kind::send) {
            sends_[each.record] = &each;
        } else if (each.kind == event_kind::end) {
            ends_[each.transaction] = &each;
        } else if (each.kind == event_kind::stored) {
            stored_[each.log][each.offset] = &each;
            places_.try_emplace({each.record, each.log}, each.offset);
        }
        if (!each.content.empty()) {
            contents_.try_emplace(each.record, each.content);
        }
    }
    for (const event* held : all(event_kind::stored)) {
        if (const event* send = send_of(held->record); send != nullptr && !send->key.empty()) {
            keyed_[{send->key, held->log}].push_back(send);
        }
    }
}

const event_list& evidence::all(event_kind kind) const {
    return entry_or_empty(by_kind_, kind);
}

const event* evidence::send_of(const std::string& record) const {
    return entry_or_empty(sends_, record);
}

const event* evidence::end_of(const event& send) const {
    return entry_or_empty(ends_, send.transaction);
}

call_outcome evidence::fate_of(const event& send) const {
    if (send.transaction.empty() || send.outcome == call_outcome::failed) {
        return send.outcome;
    }
    const event* end = end_of(send);
    if (end == nullptr) {
        return call_outcome::failed;
    }
    return end->outcome == call_outcome::ok ? send.outcome : end->outcome;
}

const std::string& evidence::content_of(const std::string& record) const {
    const event* send = send_of(record);
    return send != nullptr && !send->content.empty() ? send->content : entry_or_empty(contents_, record);
}

std::optional<std::int64_t> evidence::time_committed(const event& send) const {
    if (fate_of(send) != call_outcome::ok) {
        return std::nullopt;
    }
    return send.transaction.empty() ? send.time : end_of(send)->time;
}

const log_contents& evidence::stored(const std::string& log) const {
    return entry_or_empty(stored_, log);
}

std::optional<std::int64_t> evidence::place_of(const std::string& record, const std::string& log) const {
    const auto found = places_.find({record, log});
    return found == places_.end() ? std::nullopt : std::optional{found->second};
}

log_contents evidence::originals(const std::string& log) const {
    log_contents committed;
    for (const event* send : all(event_kind::send)) {
        if (send->log != log) {
            continue;
        }
        if (const auto place = place_of(send->record, log)) {
            committed[*place] = send;
        } else if (fate_of(*send) == call_outcome::ok && covers(event_kind::deleted, log, send->offset)) {
            committed[send->offset] = send;
        }
    }
    return committed;
}

bool evidence::is_compacted_away(const event& send, const std::string& log) const {
    const auto may_be_later = [&](const event* other) {
        return other->log != send.log || other->offset < 0 || other->offset > send.offset;
    };
    return !place_of(send.record, log) &&
           std::ranges::any_of(entry_or_empty(keyed_, {send.key, log}), may_be_later);
}

bool evidence::has_expired(const event& send) const {
    return covers(event_kind::deleted, send.log, place_of(send.record, send.log).value_or(send.offset)) ||
           is_compacted_away(send, send.log);
}

bool evidence::is_given_up(const std::string& log, std::int64_t offset) const {
    return covers(event_kind::stranded, log, offset) || covers(event_kind::gap, log, offset) ||
           covers(event_kind::cut, log, offset);
}

bool evidence::covers(event_kind range, const std::string& log, std::int64_t offset) const {
    return std::ranges::any_of(all(range), [&](const event* each) {
        return each->log == log && each->offset <= offset && offset < each->end;
    });
}

bool evidence::has_route(const std::string& log, const std::string& copy) const {
    return std::ranges::any_of(all(event_kind::route),
                               [&](const event* route) { return route->log == log && route->copy == copy; });
}

bool evidence::is_a_copy(const std::string& log) const {
    return std::ranges::count(all(event_kind::route), log, &event::copy) > 0;
}

}  // namespace ferry::simulation
