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
