#include "broker/log/log_cleaner.hpp"

#include <algorithm>

#include "broker/log/file_names.hpp"
#include "broker/log/recovery.hpp"
#include "broker/log/segment_swap.hpp"

namespace ferry::broker {

result<bool> log_cleaner::clean(segment_log& log, const cleaning_request& request) {
    const std::lock_guard upkeep{log.upkeep_};
    log_cleaner cleaner{log, request};
    TRY(cleaner.choose_segments());
    if (!cleaner.is_due()) {
        return false;
    }
    const result<> cleaned = cleaner.run_round();
    if (!cleaned) {
        // The unfinished files may be what fills the disk.
        if (log.check_usable()) {
            TRY(settle_swaps(log.cache_->files(), log.directory_));
        }
        return log.upkeep_stopped_ ? result<bool>{false} : fail(cleaned.error());
    }
    return true;
}

result<> log_cleaner::choose_segments() {
    const std::lock_guard writing{log_.writing_};
    TRY(log_.check_usable());
    const log_contents& contents = log_.contents_;
    if (contents.segments.empty()) {
        return {};
    }
    if (const segment& active = *contents.segments.back(); active.size() > 0 && is_overdue(active)) {
        TRY(log_.roll(contents.end_offset, request_.now_ms));
    }

    first_dirty_ = std::max(contents.cleaned_offset, contents.start_offset);
    const std::int64_t lag_min = request_.config.compaction_lag_min_ms;
    for (auto each = contents.segments.begin(); std::next(each) != contents.segments.end(); ++each) {
        const std::int64_t end = contents.end_of(each);
        const bool too_young = lag_min > 0 && request_.now_ms - (*each)->last_time_ms() < lag_min;
        if (end > request_.stable_offset || (end > first_dirty_ && too_young)) {
            break;
        }
        candidates_.push_back({*each, end});
    }
    return {};
}

bool log_cleaner::is_overdue(const segment& dirty) const {
    return request_.now_ms - dirty.first_time_ms() > request_.config.compaction_lag_max_ms;
}

bool log_cleaner::is_due() const {
    double all_bytes = 0;
    double dirty_bytes = 0;
    for (const candidate& each : candidates_) {
        all_bytes += static_cast<double>(each.files->size());
        if (each.end_offset > first_dirty_) {
            dirty_bytes += static_cast<double>(each.files->size());
            if (is_overdue(*each.files)) {
                return true;
            }
        }
    }
    return (dirty_bytes > 0 && dirty_bytes >= all_bytes * request_.config.dirty_ratio_min) ||
           (all_bytes > dirty_bytes && log_.next_horizon_ms_ <= request_.now_ms);
}

result<> log_cleaner::run_round() {
    compaction_input input{.now_ms = request_.now_ms,
                           .delete_retention_ms = request_.config.delete_retention_ms,
                           .decompressed_bytes_max = request_.decompressed_bytes_max};
    {
        const std::shared_lock reading{log_.reading_};
        input.aborted = log_.contents_.aborted_between(0, candidates_.back().end_offset);
        input.producers = log_.contents_.producers;
    }
    compaction round{std::move(input)};
    TRY_ASSIGN(const std::int64_t learned_end, learn_keys(round));
    round.stop_learning_at(learned_end);
    std::erase_if(candidates_,
                  [&](const candidate& each) { return each.files->base_offset() >= learned_end; });

    for (std::span<const candidate> rest = candidates_; !rest.empty();) {
        const auto run = rest.first(mergeable(rest));
        TRY(write_cleaned(round, run));
        TRY(replace(run));
        rest = rest.subspan(run.size());
    }
    log_.next_horizon_ms_ = round.next_horizon_ms();

    const std::lock_guard writing{log_.writing_};
    TRY(log_.remove_spare_snapshots());
    return log_.store_offsets(log_.contents_.start_offset, std::max(learned_end, first_dirty_));
}

// Gives the offset up to which the keys are known.
result<std::int64_t> log_cleaner::learn_keys(compaction& round) const {
    for (const candidate& each : candidates_) {
        if (each.end_offset <= first_dirty_) {
            continue;
        }
        TRY_ASSIGN(file_range all, each.files->whole());
        for (batch_scanner batches{std::move(all)}; batches.has_next();) {
            TRY(check_not_stopped());
            const auto batch = batches.next();
            if (!batch) {
                return fail(describe_damage(*each.files, batches.position(), batch.error()));
            }
            if (batch->next_offset() > first_dirty_) {
                TRY(round.learn(*batch));
            }
            if (!round.can_learn_more()) {
                return batch->next_offset();
            }
        }
    }
    return candidates_.back().end_offset;
}

// How many of the first segments become one.
std::size_t log_cleaner::mergeable(std::span<const candidate> rest) const {
    std::uint64_t bytes = rest.front().files->size();
    std::size_t count = 1;
    for (; count < rest.size(); ++count) {
        bytes += rest[count].files->size();
        if (bytes > request_.config.segment_bytes ||
            rest[count].end_offset - rest.front().files->base_offset() > segment::span_max) {
            break;
        }
    }
    return count;
}

result<> log_cleaner::write_cleaned(compaction& round, std::span<const candidate> run) const {
    segment cleaned{*log_.cache_, log_.directory_, run.front().files->base_offset(), request_.now_ms,
                    file_names::cleaned};
    TRY(cleaned.create());
    for (const candidate& each : run) {
        TRY(copy_kept(round, *each.files, cleaned));
    }
    TRY(cleaned.sync_log());
    TRY(cleaned.write_indexes());
    return cleaned.sync_indexes();
}

result<> log_cleaner::copy_kept(compaction& round, const segment& from, segment& to) const {
    const auto aborted = from.aborted().entries();
    TRY_ASSIGN(file_range all, from.whole());
    for (batch_scanner batches{std::move(all)}; batches.has_next();) {
        TRY(check_not_stopped());
        const auto batch = batches.next();
        if (!batch) {
            return fail(describe_damage(from, batches.position(), batch.error()));
        }
        TRY_ASSIGN(const byte_view kept, round.filter(*batch));
        if (kept.empty()) {
            continue;
        }
        TRY_ASSIGN(const kafka::batch_header header, kafka::read_batch_header(kept));
        if (to.size() + kept.size() > segment::span_max) {
            return fail(error_kind::too_large, "{} would grow past 2 GiB when compacted", from.path());
        }
        TRY(to.write(std::array{kept}));
        to.track(header, request_.config.index_interval_bytes, request_.now_ms);

        // Readers drop a listed producer's batches until they see its marker, so the two go together.
        if (header.control && header.record_count > 0) {
            const auto entry = std::ranges::lower_bound(aborted, header.base_offset, {},
                                                        &aborted_transaction::marker_offset);
            if (entry != aborted.end() && entry->marker_offset == header.base_offset) {
                to.aborted().add(*entry);
            }
        }
    }
    return {};
}

result<> log_cleaner::replace(std::span<const candidate> run) {
    const std::int64_t base = run.front().files->base_offset();
    const std::lock_guard writing{log_.writing_};
    const std::lock_guard reading{log_.reading_};
    auto cleaned = std::make_shared<segment>(*log_.cache_, log_.directory_, base, request_.now_ms);
    const auto swap = [&]() -> result<> {
        TRY(swap_in_cleaned(log_.cache_->files(), log_.directory_, base, run.back().end_offset));
        TRY(cleaned->load());
        return {};
    };
    if (const result<> swapped = swap(); !swapped) {
        log_.broken_ = swapped.error().within("compaction stopped half-way, which a restart repairs");
        return swapped;
    }

    segment_list& segments = log_.contents_.segments;
    const auto first = std::ranges::find(segments, run.front().files);
    *first = std::move(cleaned);
    segments.erase(std::next(first), first + std::ssize(run));
    log_.size_bytes_ = log_.contents_.size_bytes();
    return {};
}

result<> log_cleaner::check_not_stopped() const {
    return log_.upkeep_stopped_ ? fail(error_kind::refused, "compaction was stopped") : result<>{};
}

}  // namespace ferry::broker
