#include "checkpoint/offset_map.hpp"

#include <algorithm>
#include <numeric>

#include "checkpoint/control_log.hpp"

namespace ferry::checkpoint {
namespace {

constexpr duration commit_poll_interval = 5ms;

std::int64_t end_on_other_side(const copy_mark& mark, side given) {
    return given == side::source ? mark.target_end.value : mark.source_end.value;
}

bool covers(const run_block& block, const run_search& search) {
    return search.lies_after(block.first()) && !search.lies_after(block.last());
}

bool is_inherited(const run_search& search, const partition_record& record) {
    return record.inherited && !search.lies_after(record.inherited->up_to);
}

}  // namespace

task<result<>> offset_map::catch_up(duration patience) {
    CO_TRY_ASSIGN(const std::int64_t end, co_await committed_end(patience));
    result<> read = co_await read_up_to(end);
    if (!read && kafka::code_of(read.error()) == kafka::error_code::offset_out_of_range) {
        // The journal was trimmed past what had been read.
        chain_ = {};
        newest_.reset();
        read = co_await read_up_to(end);
    }
    co_return read;
}

task<result<std::int64_t>> offset_map::committed_end(duration patience) {
    const auto end_for = [this](kafka::isolation level) {
        return kafka::list_offset(reader_.target(), reader_.journal(), kafka::latest_offset, level);
    };
    std::int64_t written = 0;
    if (patience > duration::zero()) {
        CO_TRY_ASSIGN(written, co_await end_for(kafka::isolation::read_uncommitted));
    }
    event_loop& loop = reader_.target().env().loop;
    for (const instant deadline = loop.now() + patience;; co_await loop.sleep_for(commit_poll_interval)) {
        CO_TRY_ASSIGN(const std::int64_t committed, co_await end_for(kafka::isolation::read_committed));
        if (committed >= written) {
            co_return committed;
        }
        if (loop.now() >= deadline) {
            co_return fail(error_kind::in_use, "{} has a transaction open", reader_.journal().text());
        }
    }
}

task<result<>> offset_map::read_up_to(std::int64_t end) {
    if (chain_.empty()) {
        CO_TRY_ASSIGN(end_, co_await reader_.snapshot_before(end));
    }
    const auto take_runs = [this](const lane_state& before, const chain_link& link) {
        if (link.has_snapshot && newest_) {
            newest_->close(link.offset, before);
            keep(std::move(*newest_));
        }
        if (link.has_snapshot) {
            newest_.emplace(link.offset, before);
        }
        newest_->add(before, link.entry);
        note_interruptions(before, link.entry);
        return true;
    };
    CO_TRY(co_await reader_.replay(chain_, end_, end, take_runs));
    end_ = std::max(end_, end);
    co_return {};
}

void offset_map::note_interruptions(const lane_state& before, const journal_entry& entry) {
    for (const auto& [partition, progress] : entry.progress) {
        target_offset end = before.partitions()[partition].target_end;
        std::int64_t markers = 1;
        for (const copied_run& run : progress.runs) {
            if (run.target_first - end > std::exchange(markers, 0)) {
                std::vector<interruption>& known = interruptions_[partition];
                if (known.size() == interruptions_max) {
                    known.erase(known.begin());
                }
                known.push_back({end, run.target_first});
            }
            end = run.target_end();
        }
    }
}

std::vector<interruption> offset_map::interruptions(slot partition) const {
    const auto found = interruptions_.find(partition);
    return found == interruptions_.end() ? std::vector<interruption>{} : found->second;
}

void offset_map::keep(run_block block) {
    if (cached_.size() >= cached_blocks_max) {
        cached_.pop_front();
    }
    cached_.push_back(std::move(block));
}

void offset_map::index(std::int64_t snapshot, copy_marks marks) {
    if ((index_.size() + 1) * std::max<std::size_t>(state().partitions().size(), 1) > indexed_marks_max) {
        index_.clear();
    }
    index_[snapshot] = std::move(marks);
}

bool offset_map::is_at_hand(slot partition, side given, std::int64_t offset) const {
    return finds_at_hand(run_search::in(state().partitions().at(partition), partition, given, offset));
}

bool offset_map::finds_at_hand(run_search search) const {
    for (const offset_map* map = this;;) {
        const partition_record& record = map->state().partitions()[search.partition];
        if (!is_inherited(search, record)) {
            return map->block_at_hand(search) != nullptr;
        }
        const auto earlier = map->forerunners_.find(record.inherited->lane);
        if (earlier == map->forerunners_.end()) {
            return false;
        }
        map = earlier->second.get();
        const std::optional<slot> there = map->state().slot_of(record.source);
        if (!there || !map->state().partitions()[*there].released) {
            return false;
        }
        search.partition = *there;
    }
}

const run_block* offset_map::block_at_hand(const run_search& search) const {
    if (search.lies_after(newest_->first())) {
        return &*newest_;
    }
    const auto found =
        std::ranges::find_if(cached_, [&](const run_block& block) { return covers(block, search); });
    return found == cached_.end() ? nullptr : &*found;
}

task<result<counterpart>> offset_map::translate(slot partition, side given, std::int64_t offset) {
    return search_runs(run_search::in(state().partitions().at(partition), partition, given, offset));
}

task<result<offset_map::sighting>> offset_map::locate(run_search search) {
    const partition_record& record = state().partitions()[search.partition];
    if (is_inherited(search, record)) {
        co_return co_await locate_in_forerunner(search);
    }
    if (block_at_hand(search) == nullptr) {
        CO_TRY_ASSIGN(const std::int64_t start, co_await reader_.log_start());
        CO_TRY_ASSIGN(const copy_marks oldest, co_await marks_at(start));
        if (!search.lies_after(oldest)) {
            co_return sighting{.trimmed_to = oldest[search.partition]};
        }
        CO_TRY_ASSIGN(std::int64_t snapshot, co_await bisect(search, start));
        for (; block_at_hand(search) == nullptr; snapshot = cached_.back().end()) {
            CO_TRY(co_await read_block(snapshot));
        }
    }
    std::optional<found_record> found = block_at_hand(search)->find(search);
    if (found && found->before == copy_mark{} && record.inherited &&
        record.inherited->up_to.in >= search.earliest) {
        found->before = record.inherited->up_to;
    }
    co_return sighting{found};
}

task<result<offset_map::sighting>> offset_map::locate_in_forerunner(run_search search) {
    const partition_record& record = state().partitions()[search.partition];
    const kafka::topic_partition journal{reader_.journal().topic,
                                         journal_partition_of(record.inherited->lane)};
    std::unique_ptr<offset_map>& earlier = forerunners_[record.inherited->lane];
    if (!earlier) {
        earlier = std::make_unique<offset_map>(reader_.target(), journal);
    }
    if (!finds_at_hand(search)) {
        CO_TRY(co_await earlier->catch_up());
    }
    const std::optional<slot> there = earlier->state().slot_of(record.source);
    if (!there || journal.partition >= reader_.journal().partition) {
        co_return fail(error_kind::malformed, "{} has no record of releasing {}", journal.text(),
                       record.source.text());
    }
    search.partition = *there;
    co_return co_await earlier->locate(search);
}

task<result<counterpart>> offset_map::search_runs(run_search search) {
    CO_TRY_ASSIGN(const sighting seen, co_await locate(search));
    if (seen.trimmed_to) {
        co_return counterpart{counterpart::kind::trimmed, end_on_other_side(*seen.trimmed_to, search.given)};
    }
    const partition_record& record = state().partitions()[search.partition];
    const bool to_target = search.given == side::source;
    const std::optional<found_record>& found = seen.record;
    if (!found) {
        co_return counterpart{counterpart::kind::end,
                              to_target ? record.target_end.value : record.position.value,
                              end_on_other_side(record.mark(), search.given)};
    }
    // A later rewind may have made the record void. What replaces it is then the first that is not read.
    const auto next_rewind = std::ranges::upper_bound(record.rewinds, found->in.rewind, {}, &rewind::number);
    const std::int64_t read_end = end_on_other_side(found->before, search.given);
    if (next_rewind == record.rewinds.end() || found->source < next_rewind->source) {
        co_return counterpart{counterpart::kind::record,
                              to_target ? found->target.value : found->source.value, read_end};
    }
    if (to_target) {
        co_return co_await translate(search.partition, side::source, next_rewind->source.value);
    }
    co_return counterpart{counterpart::kind::record, next_rewind->source.value,
                          std::min(read_end, next_rewind->source.value)};
}

// Gives a snapshot that is at most a few blocks before the record.
task<result<std::int64_t>> offset_map::bisect(const run_search& search, std::int64_t start) {
    std::int64_t before = start;
    std::int64_t after = newest_->begin();
    for (auto known = index_.lower_bound(start); known != index_.end() && known->first < after; ++known) {
        (search.lies_after(known->second) ? before : after) = known->first;
    }
    while (true) {
        CO_TRY_ASSIGN(const std::int64_t middle,
                      co_await reader_.snapshot_before(std::midpoint(before, after)));
        if (middle <= before) {
            co_return before;
        }
        CO_TRY_ASSIGN(const copy_marks marks, co_await marks_at(middle));
        (search.lies_after(marks) ? before : after) = middle;
    }
}

task<result<copy_marks>> offset_map::marks_at(std::int64_t snapshot) {
    if (!index_.contains(snapshot)) {
        copy_marks marks;
        const auto look_at_first = [&](const lane_state& before, const chain_link& /*link*/) {
            marks = marks_of(before);
            return false;
        };
        entry_chain chain;
        CO_TRY(co_await reader_.replay(chain, snapshot, end_, look_at_first));
        index(snapshot, std::move(marks));
    }
    co_return index_.at(snapshot);
}

task<result<>> offset_map::read_block(std::int64_t snapshot) {
    std::optional<run_block> block;
    const auto take_runs = [&](const lane_state& before, const chain_link& link) {
        if (block && link.has_snapshot) {
            block->close(link.offset, before);
            return false;
        }
        if (!block) {
            block.emplace(link.offset, before);
        }
        block->add(before, link.entry);
        return true;
    };
    entry_chain chain;
    CO_TRY(co_await reader_.replay(chain, snapshot, end_, take_runs));
    if (!block || block->end() < 0) {
        co_return fail(error_kind::malformed, "{} has no runs for an offset that it has passed",
                       reader_.journal().text());
    }
    index(block->begin(), block->first());
    index(block->end(), block->last());
    keep(std::move(*block));
    co_return {};
}

}  // namespace ferry::checkpoint
