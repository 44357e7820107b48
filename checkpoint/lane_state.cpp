#include "checkpoint/lane_state.hpp"

namespace ferry::checkpoint {
namespace {

void advance(partition_record& record, const partition_progress& progress) {
    record.position = progress.position;
    if (!progress.runs.empty()) {
        record.source_end = progress.runs.back().source_end();
        record.target_end = progress.runs.back().target_end();
    }
    for (const epoch_start& start : progress.source_epochs) {
        if (record.source_epochs.size() >= source_epochs_max) {
            record.source_epochs.erase(record.source_epochs.begin());
        }
        record.source_epochs.push_back(start);
    }
}

void note_caught_up(std::vector<partition_record>& partitions, const caught_up_note& note) {
    for (slot number = 0; number < partitions.size(); ++number) {
        const auto exception = note.exceptions.find(number);
        if (!partitions[number].released) {
            partitions[number].caught_up = exception == note.exceptions.end() ? note.time : exception->second;
        }
    }
}

}  // namespace

void partition_record::rewind_to(source_offset on_source, target_offset on_target) {
    const std::int32_t number = present_stage().rewind + 1;
    std::erase_if(rewinds, [&](const rewind& earlier) { return earlier.source >= on_source; });
    if (rewinds.size() >= rewinds_max) {
        rewinds.erase(rewinds.begin());
    }
    rewinds.push_back({number, on_source, on_target});
    std::erase_if(source_epochs, [&](const epoch_start& start) { return start.offset >= on_source; });
    position = on_source;
    source_end = std::min(source_end, on_source);
    target_end = on_target;
}

partition_record partition_record::inherited_from(std::int32_t lane) const {
    partition_record next = *this;
    next.released = false;
    next.inherited = {lane, mark()};
    return next;
}

lane_state::lane_state(std::set<std::int64_t> producer_ids, std::vector<partition_record> partitions,
                       std::deque<incident> incidents, std::int32_t lane_count,
                       std::optional<letters_place> last_letters)
    : producer_ids_{std::move(producer_ids)},
      partitions_{std::move(partitions)},
      incidents_{std::move(incidents)},
      lane_count_{lane_count},
      last_letters_{last_letters} {
    for (slot number = 0; number < partitions_.size(); ++number) {
        slots_[partitions_[number].source] = number;
    }
}

void lane_state::apply(const journal_entry& entry) {
    producer_ids_.insert(entry.new_producer_ids.begin(), entry.new_producer_ids.end());
    for (const auto& [number, progress] : entry.progress) {
        advance(partitions_.at(number), progress);
    }
    if (entry.caught_up) {
        note_caught_up(partitions_, *entry.caught_up);
    }
    for (const partition_record& record : entry.partitions) {
        put(record);
    }
    for (const incident& event : entry.incidents) {
        count(event);
    }
    lane_count_ = std::max(lane_count_, entry.lane_count);
    if (entry.letters) {
        last_letters_ = entry.letters;
    }
}

std::optional<slot> lane_state::slot_of(const kafka::topic_partition& source) const {
    const auto found = slots_.find(source);
    return found == slots_.end() ? std::nullopt : std::optional{found->second};
}

const partition_record* lane_state::find(const kafka::topic_partition& source) const {
    const std::optional<slot> number = slot_of(source);
    return number ? &partitions_[*number] : nullptr;
}

void lane_state::put(const partition_record& record) {
    const auto [place, is_new] = slots_.try_emplace(record.source, partitions_.size());
    if (is_new) {
        partitions_.push_back(record);
    } else {
        partitions_[place->second] = record;
    }
}

void lane_state::count(const incident& event) {
    if (const std::optional<slot> number = slot_of({event.topic, event.partition})) {
        partitions_[*number].lost_records += event.lost_records;
        ++partitions_[*number].incident_counts[event.why];
    }
    incidents_.push_back(event);
    while (incidents_.size() > incidents_kept_max) {
        incidents_.pop_front();
    }
}

}  // namespace ferry::checkpoint
