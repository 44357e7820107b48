#include <algorithm>
#include <set>

#include "tests/simulation/checker/evidence.hpp"

namespace ferry::simulation {
namespace {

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

// A copy, and a record's offset in it. One that never arrived is past every end.
using copied_places = std::vector<std::pair<const std::string*, std::int64_t>>;

std::map<std::string, copied_places> places_of_transactions(const evidence& facts) {
    std::map<std::string, copied_places> places;
    for (const event* send : facts.all(event_kind::send)) {
        const auto origin = facts.place_of(send->record, send->log);
        if (send->transaction.empty() || !origin || facts.is_given_up(send->log, *origin)) {
            continue;
        }
        for (const event* route : facts.all(event_kind::route)) {
            if (route->log == send->log && !facts.is_compacted_away(*send, route->copy)) {
                places[send->transaction].emplace_back(
                    &route->copy, facts.place_of(send->record, route->copy).value_or(INT64_MAX));
            }
        }
    }
    return places;
}

// A report of stranded records excuses nothing here, unless an earlier promotion may have stranded them.
void check_nothing_is_left(const evidence& facts, const event& promotion, verdict& found) {
    const bool is_first = facts.all(event_kind::promoted).front()->began == promotion.began;
    for (const event* route : facts.all(event_kind::route)) {
        if (route->copy != promotion.copy) {
            continue;
        }
        for (const auto& [offset, send] : facts.originals(route->log)) {
            const auto place = facts.place_of(send->record, route->copy);
            const bool is_left = place ? *place >= promotion.offset
                                       : is_first && facts.covers(event_kind::stranded, route->log, offset);
            if (is_left && facts.time_committed(*send).value_or(INT64_MAX) < promotion.asked) {
                found.add("left-behind", "{} was promoted without {}", promotion.copy, send->record);
            }
        }
    }
}

// Only a planned failover promises this. The events of one promotion have the same `began`.
void check_promotions_are_whole(const evidence& facts, verdict& found) {
    std::map<std::int64_t, std::map<std::string, std::int64_t>> promoted_ends;  // By `began`, then by copy.
    for (const event* promotion : facts.all(event_kind::promoted)) {
        if (promotion->what == "planned") {
            promoted_ends[promotion->began][promotion->copy] = promotion->offset;
        }
    }
    for (const auto& [transaction, places] : places_of_transactions(facts)) {
        for (const auto& [began, ends] : promoted_ends) {
            std::set<bool> presence;
            for (const auto& [copy, offset] : places) {
                if (const auto end = ends.find(*copy); end != ends.end()) {
                    presence.insert(offset < end->second);
                }
            }
            if (presence.size() > 1) {
                found.add("torn-at-failover", "the promoted side had only a part of {}", transaction);
            }
        }
    }
}

// The first moment at which the group can have committed what `resume` shows on the other side.
std::optional<std::int64_t> time_of_commit_behind(const evidence& facts, const event& resume) {
    const log_contents& copy = facts.stored(resume.log);
    const auto unread = copy.lower_bound(resume.offset);
    const event* last_read =
        unread == copy.begin() ? nullptr : facts.send_of(std::prev(unread)->second->record);
    for (const event* commit : facts.all(event_kind::commit)) {
        if (last_read != nullptr && last_read->offset >= 0 && commit->group == resume.group &&
            commit->log == last_read->log && commit->offset > last_read->offset) {
            return commit->began;
        }
    }
    return std::nullopt;
}

// Any write that was committed before the group's offset can be its output.
void check_output_is_there(const evidence& facts, const event& resume, const event& promotion,
                           verdict& found) {
    const std::optional<std::int64_t> committed = time_of_commit_behind(facts, resume);
    for (const event* send : facts.all(event_kind::send)) {
        if (!committed || facts.time_committed(*send).value_or(INT64_MAX) >= *committed ||
            !send->key.empty() || !facts.has_route(send->log, promotion.copy)) {
            continue;
        }
        if (facts.place_of(send->record, promotion.copy).value_or(INT64_MAX) >= promotion.offset) {
            found.add("torn-at-failover", "{} resumed at {} of {}, without the earlier {}", resume.group,
                      resume.offset, resume.log, send->record);
            return;
        }
    }
}

// At the first promotion only. Later the group's own commits can stand in a copy.
void check_gate(const evidence& facts, const event& gate, verdict& found) {
    const event_list& promotions = facts.all(event_kind::promoted);
    for (const event* promotion : promotions) {
        const auto is_first_there = [&](const event* resume) {
            return resume->group == gate.group && resume->log == promotion->copy;
        };
        const auto resume = std::ranges::find_if(facts.all(event_kind::resume), is_first_there);
        if (promotion->began != promotions.front()->began || resume == facts.all(event_kind::resume).end() ||
            (*resume)->time > promotion->time) {
            continue;
        }
        for (const event* sibling : promotions) {
            if (sibling->began == promotion->began) {
                check_output_is_there(facts, **resume, *sibling, found);
            }
        }
    }
}

}  // namespace

void check_failovers(const evidence& facts, verdict& found) {
    for (const event* fence : facts.all(event_kind::fenced)) {
        check_fence(facts, *fence, found);
    }
    for (const event* promotion : facts.all(event_kind::promoted)) {
        check_mirror_kept_out(facts, *promotion, found);
        if (promotion->what == "planned") {
            check_nothing_is_left(facts, *promotion, found);
        }
    }
    check_promotions_are_whole(facts, found);
    for (const event* gate : facts.all(event_kind::gated)) {
        check_gate(facts, *gate, found);
    }
}

}  // namespace ferry::simulation
