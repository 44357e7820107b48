#include "checkpoint/entry_codec.hpp"

#include <algorithm>

#include "base/invariant.hpp"
#include "checkpoint/record_codec.hpp"

namespace ferry::checkpoint {
namespace {

void store_progress(const std::map<slot, partition_progress>& moved, const lane_state& before,
                    stored::Progress& out) {
    slot previous = 0;
    for (const auto& [number, progress] : moved) {
        out.add_slot_steps(number - std::exchange(previous, number));
        out.add_run_counts(static_cast<std::uint32_t>(progress.runs.size()));
        source_offset source = before.partitions().at(number).position;
        target_offset target = before.partitions().at(number).target_end;
        for (const copied_run& run : progress.runs) {
            INVARIANT(run.source_first >= source && run.target_first >= target, "a run goes backwards");
            out.add_source_gaps(run.source_first - source);
            out.add_target_gaps(run.target_first - target);
            out.add_record_counts(run.count);
            source = run.source_end();
            target = run.target_end();
        }
        INVARIANT(progress.position >= source, "a position is behind its runs");
        out.add_tails(progress.position - source);
        for (const epoch_start& start : progress.source_epochs) {
            stored::EpochStart& epoch = *out.add_source_epochs();
            store(start, epoch);
            epoch.set_slot(number);
        }
    }
}

std::unexpected<error> inconsistent(std::string_view what) {
    return fail(error_kind::malformed, "an entry's {} do not fit the entries before it", what);
}

template <class Offset>
result<Offset> step(Offset from, std::uint64_t distance) {
    Offset to;
    if (__builtin_add_overflow(from.value, distance, &to.value)) {
        return inconsistent("offsets");
    }
    return to;
}

// `next_run` is the place in the columns of runs.
result<partition_progress> load_partition_progress(const stored::Progress& in, int row, int& next_run,
                                                   const partition_record& before) {
    if (in.run_counts(row) > static_cast<std::uint32_t>(in.record_counts_size() - next_run)) {
        return inconsistent("runs");
    }
    partition_progress progress;
    source_offset source = before.position;
    target_offset target = before.target_end;
    for (std::uint32_t i = 0; i < in.run_counts(row); ++i, ++next_run) {
        TRY_ASSIGN(const source_offset source_first, step(source, in.source_gaps(next_run)));
        TRY_ASSIGN(const target_offset target_first, step(target, in.target_gaps(next_run)));
        TRY_ASSIGN(source, step(source_first, in.record_counts(next_run)));
        TRY_ASSIGN(target, step(target_first, in.record_counts(next_run)));
        progress.runs.push_back({source_first, target_first, source - source_first});
    }
    TRY_ASSIGN(progress.position, step(source, in.tails(row)));
    return progress;
}

result<std::map<slot, partition_progress>> load_progress(const stored::Progress& in,
                                                         const lane_state& before) {
    const int rows = in.slot_steps_size();
    const int runs = in.record_counts_size();
    if (in.run_counts_size() != rows || in.tails_size() != rows || in.source_gaps_size() != runs ||
        in.target_gaps_size() != runs) {
        return inconsistent("columns");
    }
    std::map<slot, partition_progress> moved;
    slot number = 0;
    int next_run = 0;
    for (int row = 0; row < rows; ++row) {
        number += in.slot_steps(row);
        if (number >= before.partitions().size()) {
            return inconsistent("partitions");
        }
        TRY_ASSIGN(moved[number], load_partition_progress(in, row, next_run, before.partitions()[number]));
    }
    for (const stored::EpochStart& epoch : in.source_epochs()) {
        if (!moved.contains(epoch.slot())) {
            return inconsistent("epochs");
        }
        moved[epoch.slot()].source_epochs.push_back(load(epoch));
    }
    return moved;
}

void store_note(const caught_up_note& note, stored::CaughtUp& out) {
    out.set_time(to_millis(note.time));
    for (const auto& [number, time] : note.exceptions) {
        out.add_except_slots(number);
        out.add_except_ms_behind(time ? to_millis(note.time) - to_millis(*time) : 0);
    }
}

caught_up_note load_note(const stored::CaughtUp& in) {
    caught_up_note note{.time = wall_time_from_millis(in.time())};
    for (int i = 0; i < std::min(in.except_slots_size(), in.except_ms_behind_size()); ++i) {
        std::optional<wall_time>& time = note.exceptions[in.except_slots(i)];
        if (const std::uint64_t behind = in.except_ms_behind(i); behind != 0) {
            time = wall_time_from_millis(static_cast<std::int64_t>(in.time() - behind));
        }
    }
    return note;
}

template <class Message>
void store_letters(const std::optional<letters_place>& letters, Message& out) {
    if (letters) {
        out.mutable_letters()->set_partition(letters->partition);
        out.mutable_letters()->set_offset(letters->first.value);
    }
}

template <class Message>
std::optional<letters_place> load_letters(const Message& in) {
    if (!in.has_letters()) {
        return std::nullopt;
    }
    return letters_place{in.letters().partition(), {in.letters().offset()}};
}

template <class Values, class Messages>
void store_all(const Values& values, Messages& out) {
    for (const auto& value : values) {
        store(value, *out.Add());
    }
}

template <class Values, class Messages>
Values load_all(const Messages& in) {
    Values values;
    for (const auto& message : in) {
        values.push_back(load(message));
    }
    return values;
}

void store_snapshot(const lane_state& state, stored::Snapshot& out) {
    out.mutable_producer_ids()->Add(state.producer_ids().begin(), state.producer_ids().end());
    store_all(state.partitions(), *out.mutable_partitions());
    store_all(state.incidents(), *out.mutable_incidents());
    out.set_lane_count(state.lane_count());
    store_letters(state.last_letters(), out);
}

lane_state load_snapshot(const stored::Snapshot& in) {
    return {{in.producer_ids().begin(), in.producer_ids().end()},
            load_all<std::vector<partition_record>>(in.partitions()),
            load_all<std::deque<incident>>(in.incidents()),
            in.lane_count(),
            load_letters(in)};
}

}  // namespace

std::string encode_entry(const journal_entry& entry, const lane_state& before, bool with_snapshot) {
    stored::Entry out;
    if (with_snapshot) {
        store_snapshot(before, *out.mutable_snapshot());
    }
    out.mutable_new_producer_ids()->Add(entry.new_producer_ids.begin(), entry.new_producer_ids.end());
    if (!entry.progress.empty()) {
        store_progress(entry.progress, before, *out.mutable_progress());
    }
    if (entry.caught_up) {
        store_note(*entry.caught_up, *out.mutable_caught_up());
    }
    store_all(entry.partitions, *out.mutable_partitions());
    store_all(entry.incidents, *out.mutable_incidents());
    out.set_lane_count(entry.lane_count);
    store_letters(entry.letters, out);
    return out.SerializeAsString();
}

result<decoded_entry> decode_entry(std::string_view bytes, const lane_state* before) {
    stored::Entry in;
    if (!in.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) {
        return fail(error_kind::malformed, "an entry does not parse");
    }
    decoded_entry decoded;
    if (in.has_snapshot()) {
        before = &decoded.snapshot.emplace(load_snapshot(in.snapshot()));
    } else if (before == nullptr) {
        return fail(error_kind::malformed, "the snapshot that its entries build on has been deleted");
    }
    journal_entry& entry = decoded.entry;
    entry.new_producer_ids = {in.new_producer_ids().begin(), in.new_producer_ids().end()};
    TRY_ASSIGN(entry.progress, load_progress(in.progress(), *before));
    if (in.has_caught_up()) {
        entry.caught_up = load_note(in.caught_up());
    }
    entry.partitions = load_all<std::vector<partition_record>>(in.partitions());
    entry.incidents = load_all<std::vector<incident>>(in.incidents());
    entry.lane_count = in.lane_count();
    entry.letters = load_letters(in);
    return decoded;
}

std::string encode_incident(const incident& event) {
    stored::Incident out;
    store(event, out);
    return out.SerializeAsString();
}

std::optional<incident> decode_incident(const std::string& bytes) {
    stored::Incident in;
    return in.ParseFromString(bytes) ? std::optional{load(in)} : std::nullopt;
}

}  // namespace ferry::checkpoint
