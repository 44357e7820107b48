#include <algorithm>

#include "tests/simulation/checker/evidence.hpp"

namespace ferry::simulation {
namespace {

void check_route(const evidence& facts, const event& route, verdict& found) {
    std::int64_t previous = -1;
    for (const auto& [offset, send] : facts.originals(route.log)) {
        if (const auto place = facts.place_of(send->record, route.copy)) {
            if (std::exchange(previous, *place) > *place) {
                found.add("reordered", "{} comes too early in {}", send->record, route.copy);
            }
        } else if (!facts.is_given_up(route.log, offset) && !facts.is_compacted_away(*send, route.copy)) {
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
               !facts.has_expired(send)) {
        found.add("aborted-visible", "{} is in {}, and never took effect in {}", held.record, held.log,
                  send.log);
    }
}

// A copy that keeps what its source has lost must be told apart from a true one.
void check_cut_is_reported(const evidence& facts, const event& route, verdict& found) {
    if (std::ranges::count(facts.all(event_kind::gap), route.log, &event::log) > 0) {
        return;
    }
    for (const auto& [offset, held] : facts.stored(route.log)) {
        if (facts.covers(event_kind::cut, route.log, offset) && facts.place_of(held->record, route.copy)) {
            found.add("silent-gap", "{} was cut from {}, and nothing says why {} has it", held->record,
                      route.log, route.copy);
            return;
        }
    }
}

// A claim is that all that was committed by `began` is copied. `end` is the copy's, read afterwards.
void check_lag(const evidence& facts, const event& route, verdict& found) {
    std::map<std::int64_t, const event*> by_place;
    for (const auto& [offset, send] : facts.originals(route.log)) {
        if (const auto place = facts.place_of(send->record, route.copy);
            place && facts.time_committed(*send)) {
            by_place[*place] = send;
        }
    }
    // Each place then has the oldest record from there on.
    const event* oldest = nullptr;
    for (auto each = by_place.rbegin(); each != by_place.rend(); ++each) {
        if (oldest == nullptr || facts.time_committed(*each->second) < facts.time_committed(*oldest)) {
            oldest = each->second;
        }
        each->second = oldest;
    }
    for (const event* claim : facts.all(event_kind::lag)) {
        const auto waiting = by_place.lower_bound(claim->end);
        if (claim->log != route.log || claim->copy != route.copy || waiting == by_place.end()) {
            continue;
        }
        if (const std::int64_t committed = *facts.time_committed(*waiting->second);
            committed < claim->began) {
            found.add("lag-that-lies", "at {}, {} was said to be copied as of {}, but {} of {} still waited",
                      claim->time, claim->log, claim->began, waiting->second->record, committed);
        }
    }
}

}  // namespace

void check_copies(const evidence& facts, verdict& found) {
    for (const event* route : facts.all(event_kind::route)) {
        check_route(facts, *route, found);
        check_cut_is_reported(facts, *route, found);
        check_lag(facts, *route, found);
    }
    for (const event* held : facts.all(event_kind::stored)) {
        if (const event* send = facts.send_of(held->record)) {
            check_belongs(facts, *held, *send, found);
        }
    }
}

}  // namespace ferry::simulation
