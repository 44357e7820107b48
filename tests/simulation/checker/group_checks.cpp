#include <algorithm>
#include <set>

#include "tests/simulation/checker/evidence.hpp"

namespace ferry::simulation {
namespace {

// What a group's committed offset in one log can be, by its own calls.
class possible_offsets {
public:
    void note(const event& commit) {
        if (commit.outcome == call_outcome::ok) {
            // A call of unknown outcome can arrive late and overwrite this one, unless a calm came between.
            std::erase_if(calls_, [&](const event* earlier) {
                return earlier->outcome == call_outcome::ok || earlier->time <= settled_until_;
            });
            acknowledged_at_ = commit.time;
        }
        if (commit.outcome != call_outcome::failed) {
            calls_.push_back(&commit);
        }
    }

    void settle(std::int64_t until) { settled_until_ = until; }

    // For a question that was asked at that time. -1 if anything is possible.
    [[nodiscard]] std::int64_t least(std::int64_t asked) const {
        if (!acknowledged_at_ || asked < *acknowledged_at_) {
            return -1;
        }
        return std::ranges::min(calls_, {}, &event::offset)->offset;
    }

private:
    event_list calls_;
    std::optional<std::int64_t> acknowledged_at_;
    std::int64_t settled_until_ = -1;
};

// Follows one group through a history. It runs on one cluster at a time.
class group_follower {
public:
    group_follower(const evidence& facts, verdict& found) : facts_{facts}, found_{found} {}

    void see(const event& seen) {
        if (seen.kind == event_kind::poll) {
            read_.insert(seen.record);
        } else if (seen.kind == event_kind::commit) {
            move_to(seen);
            commits_[seen.log].note(seen);
        } else if (seen.kind == event_kind::resume) {
            move_to(seen);
            check_offset(seen);
            check_nothing_is_reread(seen);
        } else if (seen.kind == event_kind::offset) {
            check_offset(seen);
        }
    }

    void settle(std::int64_t until) {
        for (auto& [log, possible] : commits_) {
            possible.settle(until);
        }
    }

private:
    void move_to(const event& seen) {
        if (cluster_of(seen.log) == home_) {
            return;
        }
        committed_before_move_.clear();
        for (const auto& [log, possible] : commits_) {
            const std::int64_t least = possible.least(seen.time);
            for (const auto& [offset, held] : facts_.stored(log)) {
                if (offset < least) {
                    committed_before_move_.insert(held->record);
                }
            }
        }
        commits_.clear();
        has_moved_ = !home_.empty();
        home_ = cluster_of(seen.log);
    }

    void check_offset(const event& seen) {
        if (seen.end >= 0 && seen.offset > seen.end) {
            found_.add("offset-ahead-of-data", "{} had offset {} in {}, which ended at {}", seen.group,
                       seen.offset, seen.log, seen.end);
        }
        if (const std::int64_t least = commits_[seen.log].least(seen.began);
            seen.offset < least && !is_being_committed(seen)) {
            found_.add(has_moved_ ? "group-rewound" : "lost-group-offset",
                       "{} had committed {} in {}, and found {} at {}", seen.group, least, seen.log,
                       seen.offset, seen.time);
        }
        const log_contents& stored = facts_.stored(seen.log);
        std::int64_t& passed = read_until_[seen.log];
        for (auto each = stored.lower_bound(passed); each != stored.end() && each->first < seen.offset;
             ++each) {
            const event* held = each->second;
            passed = held->offset;
            if (!read_.contains(held->record) && !is_written_off(held->record)) {
                found_.add("translation-skips", "at {}, {} had offset {} in {}, past the unread {}",
                           seen.time, seen.group, seen.offset, seen.log, held->record);
                return;
            }
        }
    }

    // By a call that had begun, and was answered only later.
    [[nodiscard]] bool is_being_committed(const event& seen) const {
        return std::ranges::any_of(facts_.all(event_kind::commit), [&](const event* commit) {
            return commit->group == seen.group && commit->log == seen.log && commit->offset == seen.offset &&
                   commit->began <= seen.time && seen.time <= commit->time;
        });
    }

    void check_nothing_is_reread(const event& resume) {
        if (resume.what != "exact") {
            return;
        }
        for (const auto& [offset, held] : facts_.stored(resume.log)) {
            if (offset >= resume.offset && committed_before_move_.contains(held->record)) {
                found_.add("translation-rereads", "at {}, {} resumed at {} of {}, before the committed {}",
                           resume.time, resume.group, resume.offset, resume.log, held->record);
                return;
            }
        }
    }

    // Some side has dropped it, or an operator has chosen to leave it where it was written.
    [[nodiscard]] bool is_written_off(const std::string& record) const {
        const event* send = facts_.send_of(record);
        if (send == nullptr) {
            return false;
        }
        const std::int64_t origin = facts_.place_of(record, send->log).value_or(send->offset);
        const auto has_left_the_copy = [&](const event* route) {
            const auto place = facts_.place_of(record, route->copy);
            return route->log == send->log && (place ? facts_.covers(event_kind::deleted, route->copy, *place)
                                                     : facts_.is_compacted_away(*send, route->copy));
        };
        return facts_.is_given_up(send->log, origin) || facts_.has_expired(*send) ||
               std::ranges::any_of(facts_.all(event_kind::route), has_left_the_copy);
    }

    const evidence& facts_;
    verdict& found_;
    std::string home_;
    bool has_moved_ = false;
    std::set<std::string> read_;
    std::map<std::string, std::int64_t> read_until_;  // By log: all before it is read or written off.
    std::set<std::string> committed_before_move_;
    std::map<std::string, possible_offsets> commits_;  // By log, since it came to its home.
};

}  // namespace

void check_groups(const evidence& facts, verdict& found) {
    std::map<std::string, group_follower> groups;
    for (const event& seen : facts.events()) {
        if (seen.kind == event_kind::calm) {
            for (auto& [name, follower] : groups) {
                follower.settle(seen.began);
            }
        } else if (!seen.group.empty()) {
            groups.try_emplace(seen.group, facts, found).first->second.see(seen);
        }
    }
}

}  // namespace ferry::simulation
