#include "replicator/groups/translator.hpp"

#include <algorithm>

#include "kafka/client/log_access.hpp"
#include "replicator/config/names.hpp"
#include "replicator/mirror_maker/record_marks.hpp"
#include "replicator/selection/topic_selector.hpp"

namespace ferry::replicator {
namespace {

using checkpoint::counterpart;
using checkpoint::side;

// An entry is written just before its commit. One that stays open for longer belongs to a dead instance.
constexpr duration commit_patience = 1s;

// The highest lane comes first, both to find a partition's present record and to read the journals: a lane
// that is read after its heir is known to have released the partition.
void add_lanes(std::deque<checkpoint::offset_map>& lanes, std::int32_t count, kafka::cluster& cluster,
               const std::string& journal) {
    for (auto lane = static_cast<std::int32_t>(lanes.size()); lane < count; ++lane) {
        lanes.emplace_front(cluster, kafka::topic_partition{journal, checkpoint::journal_partition_of(lane)});
    }
}

bool is_out_of_sight(const error& why) {
    return kafka::is_withheld(why) || kafka::code_of(why) == kafka::error_code::offset_out_of_range;
}

}  // namespace

translated combine_origins(const counterpart& onward, const counterpart& backward, bool onward_is_complete) {
    // With no copied record left to read, only the other cluster's own records set a bound.
    const bool onward_binds = onward.is != counterpart::kind::end || !onward_is_complete;
    const std::int64_t offset = onward_binds ? std::min(onward.offset, backward.offset) : backward.offset;
    return {
        .offset = offset,
        .provisional = backward.is == counterpart::kind::end && offset == backward.offset,
        .reread_at_most = std::max<std::int64_t>(std::max(onward.read_end, backward.read_end) - offset, 0),
    };
}

translator::opposite_flow::opposite_flow(kafka::cluster& source, const inbound_flow& flow)
    : journal_id{source.view().topic(flow.journal_topic)->id}, groups{source, flow.journal_topic} {}

translator::translator(kafka::cluster& source, kafka::cluster& target, const flow_settings& flow,
                       std::int32_t lanes)
    : source_{source}, target_{target}, flow_{flow}, upstream_{source, flow} {
    add_lanes(lanes_, lanes, target, flow.journal_topic);
}

void translator::know_lanes(std::int32_t count) {
    add_lanes(lanes_, count, target_, flow_.journal_topic);
}

task<result<>> translator::catch_up(bool has_opposite) {
    passages_.clear();
    returning_.clear();
    const bool shares_topics = flow_.naming == topic_naming::same;
    if (shares_topics && opposites_.empty()) {
        // Which flows are opposite depends on the topics that this one has.
        CO_TRY(co_await follow_lanes());
        CO_TRY(co_await follow_opposites());
        if (opposites_.empty()) {
            // Reading the lanes again could bring a first topic whose opposite flow was not looked for.
            co_return {};
        }
    }
    // In this order: the opposite flow's position may lie past our copies only if we know of them.
    if (shares_topics || has_opposite) {
        CO_TRY(co_await follow_opposites());
    }
    CO_TRY(co_await follow_lanes(shares_topics && !opposites_.empty() ? commit_patience : duration{}));
    if (!shares_topics) {
        find_returning();
    }
    co_return {};
}

task<result<>> translator::follow_lanes(duration patience) {
    for (checkpoint::offset_map& lane : lanes_) {
        CO_TRY(co_await lane.catch_up(patience));
    }
    co_return {};
}

task<result<>> translator::follow_opposites() {
    CO_TRY(co_await upstream_.catch_up());
    std::map<std::string, opposite_flow> present;
    const topic_selector selector{flow_};
    for (const inbound_flow& flow : upstream_.flows()) {
        const kafka::topic_view* journal = source_.view().topic(flow.journal_topic);
        const auto is_copied_back = [&](const checkpoint::offset_map& lane) {
            return std::ranges::any_of(lane.state().partitions(),
                                       [&](const checkpoint::partition_record& record) {
                                           return flow.control->origin_of(record.source.topic) != nullptr;
                                       });
        };
        // Reading a flow's lanes takes round trips, and two clusters can have many flows between them.
        const auto has_a_twin_here = [&](const auto& copy) {
            return selector.select(copy.second.source_topic).selected;
        };
        const bool is_concerned = flow_.naming == topic_naming::prefix
                                      ? std::ranges::any_of(flow.control->copies(), has_a_twin_here)
                                      : std::ranges::any_of(lanes_, is_copied_back);
        if (journal == nullptr || !is_concerned ||
            flow.control->source_cluster_id() != target_.view().cluster_id) {
            continue;
        }
        if (auto known = opposites_.extract(flow.journal_topic);
            known && known.mapped().journal_id == journal->id) {
            present.insert(std::move(known));
        }
        present.try_emplace(flow.journal_topic, source_, flow).first->second.control = flow.control;
    }
    opposites_ = std::move(present);
    for (auto& [name, opposite] : opposites_) {
        add_lanes(opposite.lanes, opposite.control->lanes(), source_, name);
        CO_TRY(co_await opposite.groups.catch_up());
        for (checkpoint::offset_map& lane : opposite.lanes) {
            CO_TRY(co_await lane.catch_up());
        }
    }
    co_return {};
}

void translator::find_returning() {
    for (auto& [name, opposite] : opposites_) {
        for (checkpoint::offset_map& lane : opposite.lanes) {
            for (const checkpoint::partition_record& back : lane.state().partitions()) {
                if (original_of_returning(flow_, back.target_topic) != back.source.topic) {
                    continue;
                }
                const checkpoint::partition_record inverse{
                    .source = back.target(),
                    .source_cluster_id = source_.view().cluster_id.value_or(""),
                    .source_topic_id = back.target_topic_id,
                    .target_topic = back.source.topic,
                    .target_topic_id = back.source_topic_id,
                    .history = back.history,
                    .position = {INT64_MAX},
                };
                returning_.try_emplace(inverse.source, inverse,
                                       place{&lane, *lane.state().slot_of(back.source)});
            }
        }
    }
}

std::optional<translator::place> translator::find_in(std::deque<checkpoint::offset_map>& lanes,
                                                     const kafka::topic_partition& name) {
    for (checkpoint::offset_map& lane : lanes) {
        if (const std::optional<checkpoint::slot> slot = lane.state().slot_of(name)) {
            return place{&lane, *slot};
        }
    }
    return std::nullopt;
}

const checkpoint::partition_record* translator::record_of(const kafka::topic_partition& source) const {
    for (const checkpoint::offset_map& lane : lanes_) {
        if (const checkpoint::partition_record* record = lane.state().find(source)) {
            return record;
        }
    }
    const auto found = returning_.find(source);
    return found == returning_.end() ? nullptr : &found->second.inverse;
}

std::vector<const checkpoint::partition_record*> translator::records() const {
    kafka::by_partition<const checkpoint::partition_record*> newest;
    for (const checkpoint::offset_map& lane : lanes_) {
        for (const checkpoint::partition_record& record : lane.state().partitions()) {
            newest.try_emplace(record.source, &record);
        }
    }
    std::vector<const checkpoint::partition_record*> all;
    std::ranges::transform(newest, std::back_inserter(all), [](const auto& entry) { return entry.second; });
    return all;
}

std::optional<translator::place> translator::opposite_of(const checkpoint::partition_record& record) {
    for (auto& [name, opposite] : opposites_) {
        if (const std::optional<place> found = find_in(opposite.lanes, record.target())) {
            const checkpoint::partition_record& back = found->map->state().partitions()[found->slot];
            if (back.target() == record.source && back.source_topic_id == record.target_topic_id &&
                back.target_topic_id == record.source_topic_id) {
                const checkpoint::control_state& control = *opposite.control;
                return place{found->map, found->slot,
                             control.flow_retired() || control.retired_topics().contains(back.source.topic),
                             control.failover().stranded_in(back.source.topic) == 0};
            }
        }
    }
    return std::nullopt;
}

bool translator::is_at_hand(const kafka::topic_partition& source, std::int64_t offset) {
    if (const std::optional<place> own = find_in(lanes_, source)) {
        return !own->record().is_before_takeover(side::source, offset) &&
               own->map->is_at_hand(own->slot, side::source, offset);
    }
    const place& original = returning_.at(source).original;
    return !original.record().is_before_takeover(side::target, offset) &&
           original.map->is_at_hand(original.slot, side::target, offset);
}

task<result<translated>> translator::among_inherited(const checkpoint::partition_record& record, bool is_own,
                                                     side given, std::int64_t offset) {
    const inherited_part original{{is_own ? source_ : target_, record.source},
                                  record.taken_over->source.value};
    const inherited_part copy{{is_own ? target_ : source_, record.target(), true},
                              record.taken_over->target.value};
    const inherited_part& there = given == side::source ? copy : original;
    CO_TRY_ASSIGN(const std::int64_t safe,
                  co_await safe_counterpart(given == side::source ? original : copy, offset, there));
    co_return translated{
        .offset = safe, .reread_at_most = std::max<std::int64_t>(there.end - safe, 0), .is_inherited = true};
}

task<result<translated>> translator::to_target(kafka::topic_partition source, std::int64_t offset) {
    if (!find_in(lanes_, source)) {
        const place original = returning_.at(source).original;
        if (original.record().is_before_takeover(side::target, offset)) {
            co_return co_await among_inherited(original.record(), false, side::target, offset);
        }
        CO_TRY_ASSIGN(const counterpart back,
                      co_await original.map->translate(original.slot, side::target, offset));
        // The opposite flow's position can still move past records that it does not copy.
        co_return translated{.offset = back.offset,
                             .provisional = back.is == counterpart::kind::end,
                             .expired = back.is == counterpart::kind::trimmed};
    }
    const checkpoint::partition_record& record = *record_of(source);
    const place own = *find_in(lanes_, source);
    const std::optional<place> opposite = opposite_of(record);
    if (opposite && opposite->record().is_before_takeover(side::target, offset)) {
        co_return co_await among_inherited(opposite->record(), false, side::target, offset);
    }
    if (record.is_before_takeover(side::source, offset)) {
        co_return co_await among_inherited(record, true, side::source, offset);
    }
    CO_TRY_ASSIGN(const counterpart onward, co_await own.map->translate(own.slot, side::source, offset));
    std::optional<counterpart> backward;
    if (opposite) {
        CO_TRY_ASSIGN(backward, co_await opposite->map->translate(opposite->slot, side::target, offset));
    } else if (record.taken_over && offset < record.taken_over->source.value) {
        co_return fail(error_kind::refused,
                       "this flow began at offset {} of {}, and cannot tell where an earlier mirror put the "
                       "records before that",
                       record.taken_over->source.value, source.text());
    }

    translated answer{.offset = onward.offset};
    // What a closed flow has not copied will never come, and must not hold the reader back for good.
    bool is_released = !backward;
    if (backward && backward->is == counterpart::kind::end) {
        CO_TRY_ASSIGN(is_released, co_await is_closed(*opposite, own, backward->offset));
    }
    if (!is_released) {
        // Without transactions, records reach the target before the journal knows them. So they do if
        // a lane that is not known here yet has adopted the partition.
        answer = combine_origins(onward, *backward,
                                 flow_.delivery == delivery_mode::exactly_once && !record.released);
    } else if (onward.is == counterpart::kind::end) {
        CO_TRY_ASSIGN(const passage passed, co_await pass_markers(record, backward ? backward->offset : 0));
        answer = {.offset = passed.to, .provisional = passed.is_blocked};
    } else if (backward) {
        answer.reread_at_most = std::max<std::int64_t>(backward->read_end - onward.offset, 0);
    }
    answer.ahead = offset > record.position.value;
    answer.provisional = answer.provisional || answer.ahead;
    answer.expired = onward.is == counterpart::kind::trimmed;
    co_return answer;
}

task<result<translated>> translator::to_source(kafka::topic_partition source, std::int64_t offset) {
    const place own = *find_in(lanes_, source);
    if (own.record().is_before_takeover(side::target, offset)) {
        co_return co_await among_inherited(own.record(), true, side::target, offset);
    }
    CO_TRY_ASSIGN(const counterpart backward, co_await own.map->translate(own.slot, side::target, offset));
    translated answer{.offset = backward.offset};
    if (const std::optional<place> opposite = opposite_of(*record_of(source))) {
        CO_TRY_ASSIGN(const counterpart onward,
                      co_await opposite->map->translate(opposite->slot, side::source, offset));
        answer = combine_origins(onward, backward, false);
        answer.ahead = offset > opposite->map->state().partitions()[opposite->slot].position.value;
    }
    answer.expired = backward.is == counterpart::kind::trimmed;
    co_return answer;
}

// A producer can write again as soon as its fence is lifted, and the count of stranded records is a second
// behind. So the copy itself is asked wherever the journal shows room for such a write.
task<result<bool>> translator::is_closed(place opposite, place own, std::int64_t from) {
    if (opposite.is_retired || !opposite.is_drained) {
        co_return opposite.is_retired;
    }
    const checkpoint::partition_record& record = own.map->state().partitions()[own.slot];
    std::int64_t& checked = only_copies_until_[{record.target_topic_id, record.source.partition}];
    std::vector<checkpoint::interruption> room;
    if (record.taken_over && !record.taken_over->from_mirror_maker) {
        room.push_back({{0}, record.taken_over->target});  // The write may have come before this lane began.
    }
    std::ranges::copy(own.map->interruptions(own.slot), std::back_inserter(room));
    for (const checkpoint::interruption& each : room) {
        const std::int64_t first = std::max({from, checked, each.first.value});
        CO_TRY_ASSIGN(const bool is_suspect, co_await may_hold_foreign_records(own, first, each.end.value));
        if (is_suspect) {
            co_return false;
        }
        checked = std::max(checked, each.end.value);
    }
    co_return true;
}

task<result<bool>> translator::may_hold_foreign_records(place own, std::int64_t from, std::int64_t end) {
    const checkpoint::lane_state& lane = own.map->state();
    const auto is_foreign = [&](const kafka::batch_view& batch) {
        return batch.base_offset < end && !lane.producer_ids().contains(batch.producer.id);
    };
    while (from < end) {
        const auto page = co_await kafka::read_page(target_, lane.partitions()[own.slot].target(), from,
                                                    {.bytes = 16 * kib});
        if (!page && is_out_of_sight(page.error())) {
            break;
        }
        CO_TRY(page);
        // A transaction that is still open may yet commit.
        if (page->next_offset <= from || std::ranges::any_of(page->batches, is_foreign)) {
            co_return true;
        }
        from = page->next_offset;
    }
    co_return false;
}

// The copy ends in a marker, and after a crash in aborted records too. A reader that stood before them would
// read the same, but its lag would never be zero.
task<result<translator::passage>> translator::pass_markers(const checkpoint::partition_record& record,
                                                           std::int64_t from) {
    const kafka::topic_partition copy = record.target();
    if (passages_.contains(copy) && passages_.at(copy).from == from) {
        co_return passages_.at(copy);
    }
    passage passed{.from = from,
                   .to = std::max({from, record.target_end.value,
                                   record.taken_over.value_or(checkpoint::takeover{}).target.value})};
    for (bool more = true; more;) {
        const auto page = co_await kafka::read_page(target_, copy, passed.to, {.bytes = kib});
        if (!page && is_out_of_sight(page.error())) {
            break;
        }
        CO_TRY(page);
        // The commit's marker can be a moment behind the journal's.
        passed.is_blocked = page->last_stable_offset < passed.to;
        more = page->batches.empty() && page->next_offset > passed.to &&
               page->next_offset < page->last_stable_offset;
        passed.to = page->batches.empty() ? page->next_offset
                                          : std::max(passed.to, page->batches.front().base_offset);
    }
    passages_[copy] = passed;
    co_return passed;
}

bool translator::is_copied_back(const std::string& topic) const {
    return std::ranges::any_of(upstream_.flows(), [&](const inbound_flow& flow) {
        return flow.has_brought(topic, target_.view().cluster_id.value_or(""));
    });
}

bool translator::was_synced_here(const std::string& group, const kafka::topic_partition& source,
                                 std::int64_t offset, bool has_committed_since) const {
    const checkpoint::partition_record* record = record_of(source);
    const kafka::topic_partition theirs = record != nullptr ? record->target() : source;
    return std::ranges::any_of(opposites_, [&](const auto& entry) {
        const checkpoint::synced_group* synced = entry.second.groups.find(group);
        if (synced == nullptr || !synced->offsets.contains(theirs)) {
            return false;
        }
        const bool has_stopped =
            synced->moved || entry.second.control->failover().is_failed_over(theirs.topic);
        return synced->offsets.at(theirs).accounts_for(offset) && !(has_stopped && has_committed_since);
    });
}

}  // namespace ferry::replicator
