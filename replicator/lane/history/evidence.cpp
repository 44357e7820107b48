#include "replicator/lane/history/evidence.hpp"

#include <algorithm>

#include "base/async/combinators.hpp"
#include "checkpoint/offset_map.hpp"
#include "checkpoint/present_records.hpp"
#include "kafka/client/group_queries.hpp"
#include "kafka/client/log_access.hpp"

namespace ferry::replicator {
namespace {

using kafka::by_partition;
using kafka::is_withheld;
using kafka::isolation;

// One cluster's half of the questions.
struct cluster_side {
    kafka::cluster& cluster;
    kafka::topic_partition lane_partition::* name;
    std::optional<error> evidence::* failure;
};

class inquiry {
public:
    inquiry(lane_context& lane, std::vector<evidence>& cases)
        : lane_{lane},
          cases_{cases},
          source_{lane.source, &lane_partition::source, &evidence::source_failure},
          target_{lane.target, &lane_partition::target, &evidence::target_failure} {}

    task<> ask_all() {
        const auto everywhere = [](std::int64_t timestamp) {
            return [timestamp](const evidence& /*found*/) { return std::optional{timestamp}; };
        };
        const auto earliest = everywhere(kafka::earliest_offset);
        const auto latest = everywhere(kafka::latest_offset);
        std::vector<task<>> questions;
        questions.push_back(ask_offsets(source_, earliest, isolation::read_uncommitted,
                                        [](evidence& found, auto at) { found.source.log_start = {at}; }));
        questions.push_back(ask_source_ends(latest));
        questions.push_back(ask_offsets(target_, earliest, isolation::read_uncommitted,
                                        [](evidence& found, auto at) { found.target.log_start = {at}; }));
        questions.push_back(ask_offsets(target_, latest, isolation::read_uncommitted,
                                        [](evidence& found, auto at) { found.target.log_end = {at}; }));
        questions.push_back(ask_source_epochs());
        questions.push_back(ask_target_epochs());
        questions.push_back(ask_open_transactions());
        if (!lane_.plan->opposite_takeovers.empty()) {
            questions.push_back(ask_opposite_takeovers());
        }
        co_await when_all(lane_.loop(), std::move(questions));

        for (evidence& found : cases_) {
            if (!found.target_failure) {
                if (const result<> checked = co_await look_for_cut(found); !checked) {
                    found.target_failure = checked.error();
                }
            }
        }
    }

private:
    using timestamp_choice = std::function<std::optional<std::int64_t>(const evidence&)>;

    template <class Answer, class Store>
    void file(const cluster_side& side, const by_partition<result<Answer>>& answers, const Store& store,
              std::string_view notice_if_withheld = {}) {
        for (evidence& found : cases_) {
            const auto answer = answers.find(found.partition->*side.name);
            if (answer == answers.end()) {
                continue;
            }
            if (answer->second) {
                store(found, *answer->second);
            } else if (!notice_if_withheld.empty() && is_withheld(answer->second.error())) {
                lane_.notice_withheld(side.cluster, answer->second.error(), notice_if_withheld);
            } else {
                found.*side.failure = answer->second.error();
            }
        }
    }

    task<> ask_offsets(const cluster_side& side, timestamp_choice choose, isolation level,
                       std::function<void(evidence&, std::int64_t)> store) {
        by_partition<std::int64_t> questions;
        for (const evidence& found : cases_) {
            if (const std::optional<std::int64_t> timestamp = choose(found)) {
                questions[found.partition->*side.name] = *timestamp;
            }
        }
        file(side, co_await kafka::list_offsets(side.cluster, std::move(questions), level), store);
    }

    // In this order, so that no start lies beyond the high watermark.
    task<> ask_source_ends(timestamp_choice latest) {
        co_await ask_offsets(source_, latest, isolation::read_committed,
                             [](evidence& found, auto at) { found.ends.last_stable = {at}; });
        co_await find_starts();
        take_handed_starts();
        co_await ask_offsets(source_, latest, isolation::read_uncommitted, [](evidence& found, auto at) {
            found.source.high_watermark = found.ends.high_watermark = {at};
        });
    }

    [[nodiscard]] bool takes_start_position(const evidence& found) const {
        const kafka::topic_partition& name = found.partition->source;
        return lane_.record_of(*found.partition) == nullptr &&
               lane_.plan->control->existed_at_start(name.topic, name.partition);
    }

    task<> find_starts() {
        const start_position& start = lane_.flow.start;
        if (const auto* group = std::get_if<start_at_group>(&start)) {
            co_await find_group_starts(group->group);
        } else if (const auto* moment = std::get_if<start_at_time>(&start)) {
            const auto choose = [&](const evidence& found) {
                return takes_start_position(found) ? std::optional{to_millis(moment->time)} : std::nullopt;
            };
            co_await ask_offsets(source_, choose, isolation::read_committed, [](evidence& found, auto at) {
                found.start = at < 0 ? found.ends.last_stable : source_offset{at};
            });
        } else if (std::holds_alternative<start_latest>(start)) {
            for (evidence& found : cases_) {
                found.start =
                    takes_start_position(found) ? std::optional{found.ends.last_stable} : std::nullopt;
            }
        }
    }

    // A reverse flow begins where the applications began on its source.
    void take_handed_starts() {
        for (evidence& found : cases_) {
            const kafka::topic_partition& name = found.partition->source;
            const checkpoint::topic_standing& stands = lane_.plan->control->failover().standing(name.topic);
            if (const std::int64_t start = stands.start_of(name.partition); start >= 0 && !stands.refills) {
                found.start = {start};
            }
        }
    }

    task<> find_group_starts(const std::string& group) {
        std::vector<kafka::topic_partition> names;
        for (const evidence& found : cases_) {
            if (takes_start_position(found)) {
                names.push_back(found.partition->source);
            }
        }
        if (names.empty()) {
            co_return;
        }
        const auto offsets = (co_await kafka::fetch_group_offsets(lane_.source, {group})).at(group);
        by_partition<result<std::int64_t>> answers;
        for (const kafka::topic_partition& name : names) {
            if (!offsets) {
                answers[name] = fail(offsets.error().within(fmt::format("the offsets of group {}", group)));
            } else if (offsets->contains(name)) {
                answers[name] = offsets->at(name).offset;
            } else {
                lane_.notices.insert(
                    fmt::format("Group {} has no offset for some partitions of {}, so those "
                                "start at their earliest offset.",
                                group, name.topic));
            }
        }
        file(source_, answers, [](evidence& found, std::int64_t at) { found.start = {at}; });
    }

    task<> ask_opposite_takeovers() {
        std::map<opposite_takeover, std::vector<evidence*>> concerned;
        for (evidence& found : cases_) {
            const std::string& topic = found.partition->source.topic;
            const checkpoint::partition_record* record = lane_.record_of(*found.partition);
            const auto opposite = lane_.plan->opposite_takeovers.find(topic);
            if (opposite != lane_.plan->opposite_takeovers.end() &&
                (record == nullptr || record->source_end.value == 0) &&
                lane_.plan->control->failover().standing(topic).starts.empty()) {
                concerned[opposite->second].push_back(&found);
            }
        }
        for (const auto& [opposite, waiting] : concerned) {
            const auto records = co_await checkpoint::read_present_records(
                lane_.source, opposite.journal_topic, opposite.lanes);
            for (evidence* found : waiting) {
                if (!records) {
                    found->source_failure = records.error();
                } else if (const auto theirs = records->find(found->partition->target);
                           theirs == records->end()) {
                    found->copies_end.reset();
                } else if (const auto& taken = theirs->second.taken_over;
                           taken && taken->had_saved_position &&
                           theirs->second.target_topic_id == found->source.topic_id) {
                    found->copies_end = {taken->target.value};
                }
            }
        }
    }

    task<> ask_source_epochs() {
        by_partition<std::int32_t> questions;
        for (const evidence& found : cases_) {
            const checkpoint::partition_record* record = lane_.record_of(*found.partition);
            if (record != nullptr && !record->source_epochs.empty()) {
                questions[found.partition->source] = record->source_epochs.back().epoch;
            }
        }
        file(
            source_, co_await kafka::find_epoch_ends(lane_.source, std::move(questions)),
            [](evidence& found, const kafka::epoch_end& end) { found.source.last_epoch_end = end; },
            "A log that is cut there is noticed only while it is shorter than what was copied.");
    }

    task<> ask_target_epochs() {
        by_partition<std::int32_t> questions;
        for (const evidence& found : cases_) {
            const checkpoint::partition_record* record = lane_.record_of(*found.partition);
            if (record != nullptr && record->target_epoch >= 0 &&
                record->target_epoch < found.target.leader_epoch) {
                questions[found.partition->target] = record->target_epoch;
            }
        }
        file(
            target_, co_await kafka::find_epoch_ends(lane_.target, std::move(questions)),
            [](evidence& found, const kafka::epoch_end& end) { found.target.checked_epoch_end = end; },
            "A copy that is cut there is noticed only while it is shorter than what was written.");
    }

    [[nodiscard]] bool is_two_way(const evidence& found) const {
        return lane_.plan->two_way.contains(found.partition->source.topic);
    }

    task<> ask_open_transactions() {
        std::vector<kafka::topic_partition> names;
        for (const evidence& found : cases_) {
            const bool is_known = lane_.record_of(*found.partition) != nullptr;
            if (lane_.producer.transactional_id() && (is_known || is_two_way(found))) {
                names.push_back(found.partition->target);
            }
        }
        const auto store = [this](evidence& found, const std::vector<kafka::active_producer>& producers) {
            if (lane_.record_of(*found.partition) == nullptr) {
                // A transactional id keeps its producer id when the journal is lost.
                found.target.holds_only_its_own =
                    std::ranges::count(producers, lane_.producer.id(), &kafka::active_producer::id) == 0;
                return;
            }
            for (const kafka::active_producer& producer : producers) {
                if (!lane_.state().producer_ids().contains(producer.id)) {
                    found.target.has_foreign_producer = true;
                } else if (producer.open_since >= 0) {
                    found.open_producer = producer;
                    found.open_is_copied =
                        producer.open_since < lane_.record_of(*found.partition)->target_end.value;
                }
            }
        };
        file(target_, co_await kafka::describe_producers(lane_.target, std::move(names)), store,
             without_marker_check);
    }

    task<result<>> look_for_cut(evidence& found) {
        const checkpoint::partition_record* known = lane_.record_of(*found.partition);
        if (known == nullptr) {
            co_return {};
        }
        const checkpoint::partition_record record = *known;
        auto suspected = suspected_cut(record, found.target, found.partition->pipe.overlap());
        // A cut that took just the last commit's marker lets the next marker abort those records.
        if (!suspected && record.target_topic_id == found.target.topic_id &&
            found.target.checked_epoch_end.end_offset == record.target_end.value) {
            suspected = record.target_end;
        }
        if (!suspected || record.target_end <= found.target.log_start) {
            co_return {};
        }
        if (record.target_end <= found.target.log_end && !found.partition->pipe.overlap()) {
            CO_TRY_ASSIGN(const bool intact,
                          co_await holds_last_copied_batch(found.partition->target, record));
            // An aborted batch from after the cut can end at the very same offset.
            CO_TRY_ASSIGN(const target_offset aborted_from,
                          co_await start_of_aborted_around(found, record.target_end));
            if (intact && aborted_from == record.target_end) {
                co_return {};
            }
        }
        if (found.open_producer) {
            CO_TRY_ASSIGN(found.open_is_copied,
                          co_await holds_a_copy_at(lane_, record.source, {found.open_producer->open_since}));
            co_return {};  // It is looked at again once that transaction has ended.
        }
        CO_TRY_ASSIGN(const target_offset cut, co_await start_of_aborted_around(found, *suspected));
        checkpoint::offset_map map{lane_.target, lane_.journal.journal()};
        CO_TRY(co_await map.catch_up());
        CO_TRY_ASSIGN(const checkpoint::counterpart first_lost,
                      co_await map.translate(*lane_.state().slot_of(record.source), checkpoint::side::target,
                                             cut.value));
        found.target.cut = {cut, {first_lost.offset}};
        co_return {};
    }

    // A cut takes the marker of the transaction that it splits. If a write has followed, the rest of it was
    // aborted with that write, and is lost as well.
    task<result<target_offset>> start_of_aborted_around(const evidence& found, target_offset cut) {
        std::int64_t start = cut.value;
        if (cut >= found.target.log_start) {
            const auto page =
                co_await kafka::read_page(lane_.target, found.partition->target, cut.value, {.bytes = kib});
            if (!page && !is_withheld(page.error())) {
                co_return fail(page.error());
            }
            for (const kafka::aborted_start& each :
                 page ? page->aborted : std::vector<kafka::aborted_start>{}) {
                if (lane_.state().producer_ids().contains(each.producer_id)) {
                    start = std::min(start, each.first_offset);
                }
            }
        }
        co_return target_offset{start};
    }

    task<result<bool>> holds_last_copied_batch(const kafka::topic_partition& name,
                                               const checkpoint::partition_record& record) {
        const std::int64_t last = record.target_end.value - 1;
        const auto page =
            co_await kafka::read_page(lane_.target, name, last, {.level = isolation::read_uncommitted});
        if (!page && is_withheld(page.error())) {
            co_return true;
        }
        CO_TRY(page);
        co_return !page->batches.empty() && page->batches.front().last_offset() == last &&
            lane_.state().producer_ids().contains(page->batches.front().producer.id);
    }

    lane_context& lane_;
    std::vector<evidence>& cases_;
    cluster_side source_;
    cluster_side target_;
};

}  // namespace

task<result<bool>> holds_a_copy_at(lane_context& lane, kafka::topic_partition source, target_offset offset) {
    using checkpoint::counterpart;
    checkpoint::offset_map map{lane.target, lane.journal.journal()};
    CO_TRY(co_await map.catch_up());
    const checkpoint::partition_record* read = map.state().find(source);
    if (read == nullptr || read->target_end != lane.state().find(source)->target_end) {
        co_return fail(error_kind::in_use, "the last commit's marker is not in the journal yet");
    }
    const checkpoint::slot slot = *map.state().slot_of(source);
    CO_TRY_ASSIGN(const counterpart next,
                  co_await map.translate(slot, checkpoint::side::target, offset.value));
    CO_TRY_ASSIGN(const counterpart after,
                  co_await map.translate(slot, checkpoint::side::target, offset.value + 1));
    // Reading that offset has moved a reader on.
    co_return next.is == counterpart::kind::trimmed || next.offset != after.offset ||
        next.read_end != after.read_end;
}

task<std::vector<evidence>> gather_evidence(lane_context& lane, std::vector<lane_partition*> partitions) {
    std::vector<evidence> cases;
    cases.reserve(partitions.size());
    for (lane_partition* partition : partitions) {
        const route source = route::to(lane.source.view(), partition->source);
        const route target = route::to(lane.target.view(), partition->target);
        cases.push_back({
            .partition = partition,
            .verification = partition->term.verification,
            .source_route = source,
            .target_route = target,
            .source = {.cluster_id = lane.source.view().cluster_id.value_or(""), .topic_id = source.topic_id},
            .target = {.topic = partition->target.topic,
                       .topic_id = target.topic_id,
                       .leader_epoch = target.leader_epoch},
            .ends = {.time = lane.loop().wall_now()},
        });
    }
    co_await inquiry{lane, cases}.ask_all();
    co_return cases;
}

}  // namespace ferry::replicator
