#include <set>

#include "tests/simulation/checker/evidence.hpp"

namespace ferry::simulation {
namespace {

bool is_reported_missing(const evidence& facts, const std::string& log, std::int64_t offset) {
    return facts.covers(event_kind::stranded, log, offset) || facts.covers(event_kind::gap, log, offset);
}

void check_route(const evidence& facts, const event& route, verdict& found) {
    std::int64_t previous = -1;
    for (const auto& [offset, send] : facts.originals(route.log)) {
        if (const auto place = facts.place_of(send->record, route.copy)) {
            if (std::exchange(previous, *place) > *place) {
                found.add("reordered", "{} comes too early in {}", send->record, route.copy);
            }
        } else if (!is_reported_missing(facts, route.log, offset)) {
            found.add(facts.covers(event_kind::deleted, route.log, offset) ? "silent-gap" : "lost",
                      "{}, at offset {} of {}, is not in {}", send->record, offset, route.log, route.copy);
        }
    }
}

void check_belongs(const evidence& facts, const event& held, const event& send, verdict& found) {
    const bool is_repeat = facts.place_of(held.record, held.log) != held.offset;
    if (held.log == send.log) {
        if (is_repeat && facts.is_a_copy(held.log)) {
            found.add("loop", "{} has come back to {}", held.record, held.log);
        }
    } else if (!facts.has_route(send.log, held.log)) {
        found.add(cluster_of(held.log) == cluster_of(send.log) ? "loop" : "altered",
                  "{} was sent to {}, and is in {}", held.record, send.log, held.log);
    } else if (is_repeat) {
        found.add("doubled", "{} is in {} again at offset {}", held.record, held.log, held.offset);
    } else if (facts.fate_of(send) == call_outcome::unknown && !facts.place_of(held.record, send.log) &&
               !facts.covers(event_kind::deleted, send.log, send.offset)) {
        found.add("aborted-visible", "{} is in {}, and never took effect in {}", held.record, held.log,
                  send.log);
    }
}

void check_fence(const evidence& facts, const event& fence, verdict& found) {
    for (const event* send : facts.all(event_kind::send)) {
        if (send->log == fence.log && send->outcome == call_outcome::ok && send->began >= fence.began &&
            send->time <= fence.time) {
            found.add("two-writers", "{} took {} while it was fenced", fence.log, send->record);
        }
    }
}

void check_mirror_kept_out(const evidence& facts, const event& promotion, verdict& found) {
    for (const auto& [offset, held] : facts.stored(promotion.copy)) {
        const event* send = facts.send_of(held->record);
        if (offset >= promotion.offset && offset < promotion.end && send != nullptr &&
            send->log != promotion.copy) {
            found.add("two-writers", "{} was copied to {} after its promotion", held->record, promotion.copy);
        }
    }
}

// Only a planned failover promises this. The events of one promotion have the same `began`.
void check_promotions_are_whole(const evidence& facts, verdict& found) {
    std::map<std::pair<std::int64_t, std::string>, std::set<bool>> presence;
    for (const event* promotion : facts.all(event_kind::promoted)) {
        for (const event* send : facts.all(event_kind::send)) {
            if (promotion->what != "planned" || send->transaction.empty() ||
                !facts.has_route(send->log, promotion->copy)) {
                continue;
            }
            const auto origin = facts.place_of(send->record, send->log);
            if (origin && !is_reported_missing(facts, send->log, *origin)) {
                const auto place = facts.place_of(send->record, promotion->copy);
                presence[{promotion->began, send->transaction}].insert(place && *place < promotion->offset);
            }
        }
    }
    for (const auto& [which, seen] : presence) {
        if (seen.size() > 1) {
            found.add("torn-at-failover", "the promoted side had only a part of {}", which.second);
        }
    }
}

// The claim is that all that was committed by `began` is copied. `end` is the copy's, read afterwards.
void check_lag(const evidence& facts, const event& claim, const log_contents& originals, verdict& found) {
    for (const auto& [offset, send] : originals) {
        const event* end = facts.end_of(*send);
        const std::int64_t acknowledged = end != nullptr ? end->time : send->time;
        if (facts.fate_of(*send) != call_outcome::ok || acknowledged >= claim.began) {
            continue;
        }
        const auto place = facts.place_of(send->record, claim.copy);
        if (place && *place >= claim.end) {
            found.add("lag-that-lies", "at {}, {} was said to be copied as of {}, but {} of {} still waited",
                      claim.time, claim.log, claim.began, send->record, acknowledged);
            return;
        }
    }
}

}  // namespace

void check_copies(const evidence& facts, verdict& found) {
    std::map<std::string, log_contents> originals;
    for (const event* route : facts.all(event_kind::route)) {
        check_route(facts, *route, found);
        originals[route->log] = facts.originals(route->log);
    }
    for (const event* held : facts.all(event_kind::stored)) {
        if (const event* send = facts.send_of(held->record)) {
            check_belongs(facts, *held, *send, found);
        }
    }
    for (const event* fence : facts.all(event_kind::fenced)) {
        check_fence(facts, *fence, found);
    }
    for (const event* promotion : facts.all(event_kind::promoted)) {
        check_mirror_kept_out(facts, *promotion, found);
    }
    check_promotions_are_whole(facts, found);
    for (const event* claim : facts.all(event_kind::lag)) {
        check_lag(facts, *claim, originals[claim->log], found);
    }
}

}  // namespace ferry::simulation
