#include "broker/log/recovery.hpp"

#include "base/log.hpp"
#include "broker/log/file_names.hpp"
#include "broker/log/producer_snapshot.hpp"
#include "broker/log/segment_swap.hpp"

namespace ferry::broker {
namespace {

// One attempt at opening a log.
class log_recovery {
public:
    log_recovery(file_cache& cache, const std::string& directory, const log_config& config,
                 std::int64_t now_ms)
        : cache_{cache}, files_{cache.files()}, directory_{directory}, config_{config}, now_ms_{now_ms} {}

    // Nothing if the log ends before the snapshot that it began from. That is removed, so try again.
    result<std::optional<log_contents>> run() {
        TRY(load_segments());
        if (log_.segments.empty()) {
            return log_contents{};
        }
        synced_offset_ = log_.snapshots.empty() ? 0 : *log_.snapshots.rbegin();
        TRY(load_epochs());
        TRY(load_snapshot());
        for (auto each = log_.segment_at(replay_from_); each != log_.segments.end(); ++each) {
            TRY(replay(each));
        }
        if (log_.end_offset < synced_offset_) {
            log::warning(
                "{} ends at offset {}, though it was once synced up to {}. The records between are lost.",
                directory_, log_.end_offset, synced_offset_);
            TRY(remove_snapshots_after(log_.end_offset));
            return std::nullopt;
        }
        TRY(load_offsets());
        if (log_.replayed) {
            // A killed process leaves its last writes in the page cache. A retry of one will be acknowledged.
            TRY(log_.segments.back()->sync_log());
        }
        return std::move(log_);
    }

private:
    result<> load_segments() {
        TRY_ASSIGN(const auto entries, files_.list(directory_));
        for (const directory_entry& entry : entries) {
            if (const auto offset = file_names::offset_in(entry.name, file_names::snapshot)) {
                log_.snapshots.insert(*offset);
            } else if (const auto base = file_names::offset_in(entry.name, file_names::log)) {
                auto found = std::make_shared<segment>(cache_, directory_, *base, now_ms_);
                TRY_ASSIGN(const bool indexed, found->load());
                if (!indexed) {
                    trusted_offset_ = std::min(trusted_offset_, *base);
                }
                log_.segments.push_back(std::move(found));
            }
        }
        return {};
    }

    result<> load_epochs() {
        TRY_ASSIGN(const auto text,
                   read_small_file(files_, directory_ + std::string{file_names::leader_epochs}));
        if (auto history = epoch_history::decode(text.value_or(""))) {
            log_.epochs = *std::move(history);
        } else {
            trusted_offset_ = std::min(trusted_offset_, log_.segments.front()->base_offset());
        }
        return {};
    }

    result<> load_snapshot() {
        replay_from_ = log_.segments.front()->base_offset();
        for (auto each = log_.snapshots.rbegin(); each != log_.snapshots.rend(); ++each) {
            if (*each > trusted_offset_ || *each < replay_from_) {
                continue;
            }
            const std::string path = file_names::path_at(directory_, *each, file_names::snapshot);
            TRY_ASSIGN(const auto contents, read_small_file(files_, path));
            auto producers = decode_snapshot(contents.value_or(""), now_ms_);
            if (producers) {
                log_.producers = *std::move(producers);
                replay_from_ = *each;
                break;
            }
            log::warning("{} is damaged: {}. Reading the log instead.", path, producers.error().message);
        }
        log_.epochs.forget_from(replay_from_);
        return {};
    }

    result<> replay(segment_list::const_iterator which) {
        segment& current = **which;
        const bool last = std::next(which) == log_.segments.end();
        const std::int64_t offset_end =
            last ? current.base_offset() + segment::span_max + 1 : log_.end_of(which);
        log_.end_offset = current.base_offset();

        TRY_ASSIGN(file_range unchecked, current.rewind(replay_from_));
        for (batch_scanner batches{std::move(unchecked)}; batches.has_next();) {
            const auto batch = batches.next();
            if (!batch) {
                return last ? cut_if_torn(current, batches, batch.error())
                            : fail(describe_damage(current, current.size(), batch.error()));
            }
            if (const auto taken = take(current, *batch, offset_end); !taken) {
                return fail(describe_damage(current, current.size(), taken.error()));
            }
        }
        if (!last) {
            TRY(current.write_indexes());
            TRY(current.sync_indexes());
        }
        return {};
    }

    result<> take(segment& current, const kafka::batch_view& batch, std::int64_t offset_end) {
        // The CRC does not cover the offset.
        if (batch.base_offset < log_.end_offset || batch.next_offset() > offset_end) {
            return fail(error_kind::malformed, "a batch claims offset {} where {} is next", batch.base_offset,
                        log_.end_offset);
        }
        std::optional<kafka::control_record> marker;
        if (batch.control) {
            TRY_ASSIGN(marker, kafka::read_control_record(batch));
        }
        current.track(batch, config_.index_interval_bytes, now_ms_);
        if (batch.base_offset >= replay_from_) {
            log_.apply(current, batch, marker, now_ms_);
            log_.replayed = true;
        }
        log_.end_offset = batch.next_offset();
        return {};
    }

    result<> cut_if_torn(const segment& current, batch_scanner& batches, const error& cause) {
        if (cause.kind != error_kind::malformed) {
            return fail(cause);
        }
        // A crash cannot tear a batch that was synced. If one is cut short, it is lost whatever we do.
        const bool was_synced = log_.end_offset < synced_offset_ && !batches.cut_short();
        TRY_ASSIGN(const bool more_follows,
                   batches.skip_damage(log_.end_offset + 1, current.base_offset() + segment::span_max));
        if (was_synced || more_follows) {
            return fail(describe_damage(current, current.size(), cause));
        }
        log::warning("{}: cut a torn tail at byte {}, offset {} ({}).", current.path(), current.size(),
                     log_.end_offset, cause.message);
        TRY(current.cut_untracked());
        return current.sync_log();
    }

    result<> remove_snapshots_after(std::int64_t offset) {
        for (auto each = log_.snapshots.upper_bound(offset); each != log_.snapshots.end(); ++each) {
            TRY(files_.remove(file_names::path_at(directory_, *each, file_names::snapshot)));
        }
        return files_.sync_directory(directory_);
    }

    result<> load_offsets() {
        const std::string path = directory_ + std::string{file_names::offsets};
        TRY_ASSIGN(const auto text, read_small_file(files_, path));
        const std::string contents = text.value_or(encode_offsets(0, 0));
        const auto start = parse_whole_number(value_on_line(contents, "start=").value_or(""));
        const auto cleaned = parse_whole_number(value_on_line(contents, "cleaned=").value_or(""));
        if (!start || !cleaned) {
            return fail(error_kind::malformed,
                        "{} is damaged. Remove it to go on; records that DeleteRecords removed may return.",
                        path);
        }
        log_.start_offset = std::clamp(*start, log_.segments.front()->base_offset(), log_.end_offset);
        log_.cleaned_offset = std::min(*cleaned, log_.end_offset);
        log_.epochs.forget_before(log_.start_offset);
        if (*start > log_.end_offset) {
            // Or it would hide the records that come next, after another restart.
            return replace_small_file(files_, path, encode_offsets(log_.start_offset, log_.cleaned_offset));
        }
        return {};
    }

    file_cache& cache_;
    disk& files_;
    const std::string& directory_;
    const log_config& config_;
    std::int64_t now_ms_;

    log_contents log_;
    std::int64_t trusted_offset_ = log_config::unlimited;  // The indexes and epochs before it are in place.
    std::int64_t synced_offset_ = 0;
    std::int64_t replay_from_ = 0;
};

}  // namespace

result<log_contents> recover_log(file_cache& cache, const std::string& directory, const log_config& config,
                                 std::int64_t now_ms) {
    TRY(settle_swaps(cache.files(), directory));
    while (true) {
        TRY_ASSIGN(auto contents, log_recovery(cache, directory, config, now_ms).run());
        if (contents) {
            return *std::move(contents);
        }
    }
}

std::string encode_offsets(std::int64_t start_offset, std::int64_t cleaned_offset) {
    return fmt::format("start={}\ncleaned={}\n", start_offset, cleaned_offset);
}

error describe_damage(const segment& where, std::uint64_t position, const error& cause) {
    if (cause.kind != error_kind::malformed) {
        return cause;
    }
    return {error_kind::malformed,
            fmt::format("{} is damaged at byte {}: {}. Nothing was cut. Stop the broker and restore the file "
                        "from a copy, or give up the rest of it with `truncate --size={}`.",
                        where.path(), position, cause.message, position)};
}

}  // namespace ferry::broker
