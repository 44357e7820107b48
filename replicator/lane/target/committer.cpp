#include "replicator/lane/target/committer.hpp"

#include <algorithm>
#include <set>

#include "base/log.hpp"
#include "checkpoint/control_log.hpp"
#include "kafka/client/log_access.hpp"

namespace ferry::replicator {
namespace {

constexpr duration note_interval = 10s;
// A partition that caught up within this time is journaled with the common time, which is this much earlier.
constexpr auto note_tolerance = 1500ms;
// No data moves during a commit, and its cost grows with the partitions. Commits get a third of the time at
// most.
constexpr int sending_per_commit_time = 2;
constexpr duration commit_interval_max = 5s;
constexpr duration marker_patience = 5s;

}  // namespace

task<result<>> committer::run() {
    next_note_ = lane_.loop().now() + note_interval;
    task_group beside{lane_.loop()};
    beside.spawn(dead_letters_.watch_for_open_letters());
    for (bool last = false; !last;) {
        while (!has_work()) {
            co_await lane_.work_arrived.wait_until(next_note_);
        }
        last = lane_.stopping;
        CO_TRY(co_await end_leftovers());
        CO_TRY(co_await end_open_letters());
        CO_TRY(co_await transact());
    }
    co_return {};
}

task<result<>> committer::commit_alone(checkpoint::journal_entry entry) {
    checkpoint::sealed_entry sealed = lane_.chain.seal(std::move(entry), lane_.loop().wall_now());
    CO_TRY_ASSIGN(const std::int64_t offset, co_await write_entry(sealed, false));
    CO_TRY(co_await lane_.producer.commit());
    CO_TRY(co_await await_markers({}));
    lane_.chain.apply({offset, std::move(sealed.entry), sealed.size, sealed.has_snapshot});
    co_return {};
}

bool committer::producer_is_journaled() const {
    return lane_.state().producer_ids().contains(lane_.producer.id());
}

bool committer::has_work() const {
    return !lane_.ready.empty() || !lane_.changing.empty() || !lane_.unrecorded.empty() || lane_.stopping ||
           lane_.loop().now() >= next_note_ || lane_.problem || dead_letters_.has_found_open();
}

batch_sender::crew committer::choose_crew() {
    const auto is_halted = [](const lane_partition* partition) { return partition->halted.has_value(); };
    const bool halted_turn =
        last_crew_ == batch_sender::crew::sound || std::ranges::all_of(lane_.ready, is_halted);
    last_crew_ = halted_turn && std::ranges::any_of(lane_.ready, is_halted) ? batch_sender::crew::halted
                                                                            : batch_sender::crew::sound;
    return last_crew_;
}

// The next marker of this producer in a partition decides what was left open there. So an empty transaction
// gives it the outcome that the journal knows. Gives the partitions that kept it from beginning.
task<result<kafka::by_partition<error>>> committer::end_again(std::vector<kafka::topic_partition> names,
                                                              leftover outcome) {
    CO_TRY_ASSIGN(auto to_blame, co_await lane_.producer.add(names));
    if (to_blame.empty() && outcome == leftover::to_abort) {
        co_return fail(error_kind::in_use, "a new epoch must abort what was left open in {}",
                       names[0].text());
    }
    if (to_blame.empty()) {
        CO_TRY(co_await lane_.producer.commit());
        CO_TRY(co_await await_markers(std::move(names)));
    }
    co_return to_blame;
}

task<result<>> committer::end_open_letters() {
    if (const auto open = dead_letters_.take_found_open()) {
        log::warning("{}: {} lost the marker of dead letters in {}. Ferry {} them again.", lane_.flow.name,
                     lane_.flow.target.alias, open->place.text(),
                     open->outcome == leftover::to_commit ? "commits" : "aborts");
        CO_TRY(co_await end_again({open->place}, open->outcome));
    }
    co_return {};
}

task<result<>> committer::end_leftovers() {
    for (const leftover kind : {leftover::to_commit, leftover::to_abort}) {
        std::vector<lane_partition*> partitions;
        std::vector<kafka::topic_partition> names;
        for (lane_partition* partition : lane_.changing) {
            if (partition->term.left_open == kind) {
                partitions.push_back(partition);
                names.push_back(partition->target);
            }
        }
        if (names.empty()) {
            continue;
        }
        CO_TRY_ASSIGN(const auto to_blame, co_await end_again(std::move(names), kind));
        std::erase_if(lane_.changing,
                      [&](const auto* other) { return std::ranges::count(partitions, other) > 0; });
        for (lane_partition* partition : partitions) {
            partition->term.left_open = leftover::none;
            lane_.doubt_target(*partition);
            if (to_blame.contains(partition->target)) {
                lane_.target_failed(*partition, to_blame.at(partition->target));
            }
        }
    }
    co_return {};
}

task<result<>> committer::transact() {
    const batch_sender::crew crew = choose_crew();
    batch_sender sender{lane_, crew, crew == batch_sender::crew::sound ? next_commit_ : instant{}};
    if (producer_is_journaled()) {
        CO_TRY(co_await sender.run());
    } else {
        // A flow out of the target tells these records by their producer id, so it must know the id first.
        CO_TRY(co_await lane_.control_log.append(checkpoint::producer_note{lane_.producer.id()}));
    }
    const instant commit_began = lane_.loop().now();
    CO_TRY(co_await check_identities(sender.added()));

    checkpoint::journal_entry entry = describe(sender.members());
    if (entry == checkpoint::journal_entry{} && sender.added().empty()) {
        conclude(entry, sender.members());
        co_return {};
    }
    std::vector<kafka::topic_partition> written;
    written.reserve(sender.added().size() + 1);
    if (dead_letters_.has_letters()) {
        CO_TRY_ASSIGN(entry.letters, co_await dead_letters_.write());
        written.push_back({lane_.flow.dead_letters.topic, entry.letters->partition});
    }
    checkpoint::sealed_entry sealed =
        lane_.chain.seal(std::move(entry), lane_.loop().wall_now(), snapshot_next_);
    CO_TRY_ASSIGN(const std::int64_t offset, co_await write_entry(sealed, !sender.added().empty()));
    CO_TRY(co_await lane_.producer.commit());
    for (const lane_partition* partition : sender.added()) {
        written.push_back(partition->target);
    }
    CO_TRY(co_await await_markers(std::move(written)));

    const checkpoint::chain_link link{offset, std::move(sealed.entry), sealed.size, sealed.has_snapshot};
    lane_.chain.apply(link);
    snapshot_next_ = false;
    conclude(link.entry, sender.members());
    if (!sender.members().empty()) {
        const duration cost = lane_.loop().now() - commit_began;
        next_commit_ =
            lane_.loop().now() + std::max(lane_.flow.commit_interval,
                                          std::min(cost * sending_per_commit_time, commit_interval_max));
    }
    co_return {};
}

// Produce names a topic, so a batch can land in one that was re-created a moment ago. Its offset gives it
// away.
task<result<>> committer::check_identities(const std::vector<lane_partition*>& written) {
    std::vector<const lane_partition*> surprised;
    std::set<std::string> topics;
    for (lane_partition* partition : written) {
        if (partition->pipe.take_surprise()) {
            surprised.push_back(partition);
            topics.insert(partition->target.topic);
        }
    }
    if (surprised.empty()) {
        co_return {};
    }
    CO_TRY(co_await lane_.target.refresh({topics.begin(), topics.end()}));
    for (const lane_partition* partition : surprised) {
        if (route::to(lane_.target.view(), partition->target).topic_id != partition->term.target.topic_id) {
            co_return fail(error_kind::not_found, "{} was deleted", partition->target.topic);
        }
    }
    co_return {};
}

checkpoint::journal_entry committer::describe(const std::vector<lane_partition*>& members) {
    checkpoint::journal_entry entry;
    if (!producer_is_journaled()) {
        entry.new_producer_ids.push_back(lane_.producer.id());
    }
    for (lane_partition* partition : members) {
        if (std::exchange(partition->term.drop_unsent, false)) {
            partition->pipe.discard();
        }
        const checkpoint::slot number = *lane_.state().slot_of(partition->source);
        haul taken = partition->pipe.take_haul();
        if (treatment* treating = partition->pipe.treating()) {
            omissions left_out = treating->take_before(taken.progress.position.value);
            taken.filtered_records = left_out.filtered;
            taken.dead_letters = std::ssize(left_out.dead_letters);
            dead_letters_.add(*partition, std::move(left_out.dead_letters));
        }
        if (taken.progress.position != lane_.state().partitions()[number].position) {
            entry.progress[number] = taken.progress;
            partition->unconfirmed = std::move(taken);
        }
    }
    // After a failure a note is written even if nothing is due: only a commit shows that the lane works
    // again. A partition's first time is noted at once, so that its lag is known after any restart.
    const auto has_first_time = [this](const lane_partition* partition) {
        return partition->lag.caught_up() && !lane_.record_of(*partition)->caught_up;
    };
    if (lane_.stopping || lane_.problem || std::ranges::any_of(members, has_first_time) ||
        lane_.loop().now() >= next_note_) {
        entry.caught_up = note_caught_up();
        next_note_ = lane_.loop().now() + note_interval;
    }
    entry.incidents = lane_.unrecorded;
    std::erase_if(lane_.changing, [&](const lane_partition* partition) {
        if (const std::optional<verdict>& change = partition->term.change) {
            entry.partitions.push_back(change->record);
            entry.incidents.insert(entry.incidents.end(), change->incidents.begin(), change->incidents.end());
        }
        return partition->term.change.has_value();
    });
    return entry;
}

checkpoint::caught_up_note committer::note_caught_up() const {
    checkpoint::caught_up_note note{.time = lane_.loop().wall_now() - note_tolerance};
    const auto& records = lane_.state().partitions();
    for (checkpoint::slot number = 0; number < records.size(); ++number) {
        const auto known = lane_.partitions.find(records[number].source);
        const std::optional<wall_time> time =
            known == lane_.partitions.end() ? records[number].caught_up : known->second.lag.caught_up();
        if (!records[number].released && (!time || *time < note.time)) {
            note.exceptions[number] = time;
        }
    }
    return note;
}

task<result<std::int64_t>> committer::write_entry(const checkpoint::sealed_entry& sealed,
                                                  bool journal_added) {
    const kafka::topic_partition& journal = lane_.journal.journal();
    if (!journal_added) {
        CO_TRY_ASSIGN(const auto to_blame, co_await lane_.producer.add({journal}));
        if (!to_blame.empty()) {
            co_return fail(to_blame.begin()->second.within(journal.text()));
        }
    }
    for (const shared_bytes& batch : sealed.batches) {
        kafka::restamp_batch(batch.writable(), lane_.producer.stamp(journal_sequence_));
        journal_sequence_ = kafka::sequence_after(journal_sequence_, 1);
        const auto offset =
            co_await kafka::append_batch(lane_.target, journal, batch, lane_.producer.transactional_id());
        if (!offset) {
            co_return fail(offset.error().within(journal.text()));
        }
        if (*offset < lane_.journal_end) {
            co_return fail(error_kind::refused, "{} has lost its end", journal.text());
        }
        // Without transactions nothing fences a rival. Its entries are the only sign of it.
        if (*offset > lane_.journal_end && !lane_.producer.transactional_id()) {
            co_return fail(
                kafka::to_error(kafka::error_code::producer_fenced, "another instance wrote the journal"));
        }
        lane_.journal_end = *offset + 1;
    }
    co_return lane_.journal_end - std::ssize(sealed.batches);
}

// Kafka 4.4.0 drops the marker of a partition without a leader. If the next transaction took that partition
// in and aborted, it would abort these records too, so none begins until every marker is seen.
task<result<>> committer::await_markers(std::vector<kafka::topic_partition> partitions) {
    if (!lane_.producer.transactional_id()) {
        co_return {};
    }
    const instant deadline = lane_.loop().now() + marker_patience;
    const kafka::topic_partition& journal = lane_.journal.journal();
    backoff pauses{2ms, 200ms};
    for (bool journal_is_open = true; journal_is_open || !partitions.empty();) {
        if (lane_.loop().now() >= deadline) {
            co_return fail(error_kind::timed_out, "the commit's marker has not reached {}",
                           (journal_is_open ? journal : partitions.front()).text());
        }
        co_await lane_.loop().sleep_for(pauses.next(lane_.env.random));
        if (journal_is_open) {
            CO_TRY_ASSIGN(const std::int64_t stable,
                          co_await kafka::list_offset(lane_.target, journal, kafka::latest_offset,
                                                      kafka::isolation::read_committed));
            journal_is_open = stable < lane_.journal_end;
        }
        if (!journal_is_open) {
            CO_TRY_ASSIGN(partitions, co_await keep_open(std::move(partitions)));
        }
    }
    co_return {};
}

// Those of the partitions in which this producer has a transaction open.
task<result<std::vector<kafka::topic_partition>>> committer::keep_open(
    std::vector<kafka::topic_partition> partitions) {
    std::vector<kafka::topic_partition> open;
    for (const auto& [name, producers] :
         co_await kafka::describe_producers(lane_.target, std::move(partitions))) {
        if (producers && open_transaction_of(lane_.producer.id(), *producers)) {
            open.push_back(name);
        } else if (!producers && kafka::is_withheld(producers.error())) {
            lane_.notice_withheld(lane_.target, producers.error(), without_marker_check);
        } else if (!producers) {
            co_return fail(producers.error().within(name.text()));
        }
    }
    co_return open;
}

void committer::conclude(const checkpoint::journal_entry& entry,
                         const std::vector<lane_partition*>& members) {
    for (lane_partition* partition : members) {
        if (partition->unconfirmed) {
            lane_.confirm_haul(*partition);
        }
        if (partition->term.added && lane_.producer.transactional_id()) {
            partition->pipe.note_marker();
        }
        partition->term.in_transaction = partition->term.added = false;
        if (!partition->pipe.queue().empty() && !partition->term.awaits_schemas) {
            lane_.mark_ready(*partition);
        }
        if (!partition->term.verified) {
            lane_.inspection_wanted.notify_all();
        }
    }
    std::erase_if(lane_.unrecorded,
                  [&](const incident& event) { return std::ranges::count(entry.incidents, event) > 0; });
    for (const checkpoint::partition_record& record : entry.partitions) {
        conclude_change(lane_.partitions.at(record.source));
    }
    if (entry.caught_up && std::exchange(lane_.problem, std::nullopt)) {
        log::info("{}: lane {} commits again", lane_.flow.name, lane_.index);
    }
}

void committer::conclude_change(lane_partition& partition) {
    const verdict change = *std::exchange(partition.term.change, std::nullopt);
    for (const incident& event : change.incidents) {
        log::warning("{} {}: {}", lane_.flow.name, partition.source.text(), event.explanation);
    }
    partition.lag.follow(change.record);
    lane_.routes_changed.notify_all();
    lane_.inspection_wanted.notify_all();
}

}  // namespace ferry::replicator
