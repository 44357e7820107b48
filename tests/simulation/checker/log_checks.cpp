#include <set>

#include "tests/simulation/checker/evidence.hpp"

namespace ferry::simulation {
namespace {

using log_position = std::pair<std::string, std::int64_t>;

void check_acknowledged_writes(const evidence& facts, verdict& found) {
    std::map<std::pair<std::string, std::string>, std::int64_t> latest;  // By producer and log.
    for (const event* send : facts.all(event_kind::send)) {
        if (send->outcome != call_outcome::ok) {
            continue;
        }
        const auto [before, is_first] = latest.try_emplace({send->client, send->log}, send->offset);
        if (!is_first && std::exchange(before->second, send->offset) > send->offset) {
            found.add("reordered-send", "{} got offset {} of {}, below an earlier send of {}", send->record,
                      send->offset, send->log, send->client);
        }
        if (facts.fate_of(*send) != call_outcome::ok || facts.place_of(send->record, send->log) ||
            facts.has_expired(*send)) {
            continue;
        }
        const log_contents& stored = facts.stored(send->log);
        found.add(stored.lower_bound(send->offset) == stored.end() ? "unseen-write" : "lost-write",
                  "{} was acknowledged at offset {} of {}, and is not there", send->record, send->offset,
                  send->log);
    }
}

void check_offsets_agree(const evidence& facts, verdict& found) {
    std::map<log_position, const event*> by_offset;
    for (const event& seen : facts.events()) {
        const bool names_offset = seen.kind == event_kind::poll || seen.kind == event_kind::stored ||
                                  (seen.kind == event_kind::send && seen.outcome == call_outcome::ok);
        if (!names_offset) {
            continue;
        }
        const event& first = *by_offset.try_emplace({seen.log, seen.offset}, &seen).first->second;
        if (first.record != seen.record) {
            found.add("inconsistent-offset", "offset {} of {} held {}, and later {}", seen.offset, seen.log,
                      first.record, seen.record);
        }
        const auto place = facts.place_of(seen.record, seen.log);
        if (seen.kind != event_kind::stored && place && !facts.stored(seen.log).contains(seen.offset)) {
            found.add("inconsistent-offset", "{} was at offset {} of {}, and later at {}", seen.record,
                      seen.offset, seen.log, *place);
        }
    }
}

void check_replicas_agree(const evidence& facts, verdict& found) {
    std::map<std::string, std::map<std::string, std::map<std::int64_t, std::string>>> logs;
    for (const event* held : facts.all(event_kind::replica)) {
        logs[held->log][held->client][held->offset] = held->record;
    }
    for (const auto& [log, replicas] : logs) {
        for (const auto& [name, records] : replicas) {
            if (records != replicas.begin()->second) {
                found.add("diverged-replicas", "{} and {} differ in {}", replicas.begin()->first, name, log);
            }
        }
    }
}

// Of one record that a read_committed reader got, in its own log or in a copy.
void check_read(const evidence& facts, const event& read, verdict& found) {
    const event* send = facts.send_of(read.record);
    if (send == nullptr) {
        found.add("altered", "nobody sent {}, which is in {}", read.record, read.log);
        return;
    }
    if (facts.content_of(read.record) != read.content) {
        found.add("altered", "{} in {} is not what was sent", read.record, read.log);
    }
    const bool is_copy = send->log != read.log;
    const event* end = facts.end_of(*send);
    if (facts.fate_of(*send) == call_outcome::failed) {
        found.add(is_copy ? "aborted-visible" : "aborted-read", "{} failed, and is in {}", read.record,
                  read.log);
    } else if (end != nullptr && read.time < end->began) {
        found.add(is_copy ? "aborted-visible" : "early-read", "{} was read in {} while {} was open",
                  read.record, read.log, send->transaction);
    }
    // In a log that a mirror also writes, a second instance counts as a loop.
    if (read.kind == event_kind::stored && !is_copy && !facts.is_a_copy(read.log) &&
        facts.place_of(read.record, read.log) != read.offset) {
        found.add("duplicate", "{} is in {} again at offset {}", read.record, read.log, read.offset);
    }
}

void check_transactions_are_whole(const evidence& facts, verdict& found) {
    std::map<std::string, std::set<bool>> presence;
    for (const event* send : facts.all(event_kind::send)) {
        if (!send->transaction.empty() && send->outcome == call_outcome::ok && !facts.has_expired(*send)) {
            presence[send->transaction].insert(facts.place_of(send->record, send->log).has_value());
        }
    }
    for (const auto& [transaction, seen] : presence) {
        if (seen.size() > 1) {
            found.add("torn-transaction", "only a part of {} took effect", transaction);
        }
    }
}

void check_polls_are_in_order(const evidence& facts, verdict& found) {
    std::map<std::pair<std::string, std::string>, std::int64_t> positions;  // By consumer and log.
    for (const event& seen : facts.events()) {
        if (seen.kind == event_kind::resume) {
            positions[{seen.client, seen.log}] = seen.offset;
        }
        if (seen.kind != event_kind::poll) {
            continue;
        }
        std::int64_t& position = positions.try_emplace({seen.client, seen.log}, seen.offset).first->second;
        const log_contents& stored = facts.stored(seen.log);
        if (seen.offset < position) {
            found.add("poll-rewind", "{} went back to offset {} of {}", seen.client, seen.offset, seen.log);
        } else if (const auto due = stored.lower_bound(position);
                   due != stored.end() && due->first < seen.offset) {
            found.add("poll-skip", "{} jumped over offset {} of {}", seen.client, due->first, seen.log);
        }
        position = seen.offset + 1;
    }
}

}  // namespace

void check_logs(const evidence& facts, verdict& found) {
    check_acknowledged_writes(facts, found);
    check_offsets_agree(facts, found);
    check_replicas_agree(facts, found);
    for (const event_kind reading : {event_kind::poll, event_kind::stored}) {
        for (const event* read : facts.all(reading)) {
            check_read(facts, *read, found);
        }
    }
    check_transactions_are_whole(facts, found);
    check_polls_are_in_order(facts, found);
}

}  // namespace ferry::simulation
