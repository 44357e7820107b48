#include "broker/log/segment_log.hpp"

#include "base/invariant.hpp"
#include "broker/log/file_names.hpp"
#include "broker/log/producer_snapshot.hpp"
#include "broker/log/recovery.hpp"
#include "broker/log/roll_and_retention.hpp"

// The calls that change a log. The others are in segment_log_reads.cpp and segment_log_truncation.cpp.
namespace ferry::broker {
namespace {

result<> create_log_directory(disk& files, const std::string& directory, const kafka::uuid& topic_id) {
    TRY(files.create_directories(directory));
    TRY(replace_small_file(files, directory + std::string{file_names::topic_id},
                           fmt::format("version: 0\ntopic_id: {}", topic_id.text())));
    return files.sync_directory(directory.substr(0, directory.rfind('/')));
}

}  // namespace

result<std::optional<kafka::uuid>> read_topic_id(disk& files, const std::string& directory) {
    TRY_ASSIGN(const auto text, read_small_file(files, directory + std::string{file_names::topic_id}));
    return text ? kafka::uuid::parse(value_on_line(*text, "topic_id: ").value_or("")) : std::nullopt;
}

result<> segment_log::open(const log_config& config, std::int64_t now_ms) {
    const std::scoped_lock lock{writing_, reading_};
    auto recovered = recover_log(*cache_, directory_, config, now_ms);
    if (!recovered) {
        broken_ = recovered.error();
        return fail(recovered.error());
    }
    contents_ = *std::move(recovered);
    size_bytes_ = contents_.size_bytes();
    needs_checkpoint_ = contents_.replayed;
    return {};
}

append_report segment_log::append(std::span<const stored_batch> batches, const log_config& config, bool sync,
                                  std::int64_t now_ms) {
    const std::lock_guard writing{writing_};
    append_report report{.outcome = check_usable()};
    while (report.outcome && report.written < batches.size()) {
        const auto rest = batches.subspan(report.written);
        const std::size_t count = contents_.segments.empty()
                                      ? 0
                                      : batches_that_fit(*contents_.segments.back(), rest, config, now_ms);
        // What a follower copies can have a gap, from compaction, that is wider than an index can span.
        const std::int64_t next = rest.front().header.base_offset;
        const std::int64_t base =
            next - contents_.end_offset > segment::span_max / 2 ? next : contents_.end_offset;
        report.outcome =
            count == 0 ? roll(base, now_ms) : append_run(rest.first(count), config, sync, now_ms);
        report.written += report.outcome ? count : 0;
    }
    return report;
}

result<> segment_log::append_run(std::span<const stored_batch> run, const log_config& config, bool sync,
                                 std::int64_t now_ms) {
    INVARIANT(run.front().header.base_offset >= contents_.end_offset, "a log's offsets rise");
    segment& active = *contents_.segments.back();
    std::vector<byte_view> pieces;
    pieces.reserve(run.size());
    for (const stored_batch& batch : run) {
        pieces.push_back(batch.bytes.view());
    }

    result<> written = active.write(pieces);
    if (written && sync) {
        written = sync_or_break(active);
    }
    const std::lock_guard reading{reading_};
    if (!written) {
        if (const auto undone = active.cut_untracked(); !undone) {
            broken_ = undone.error();
        }
        return written;
    }
    for (const stored_batch& batch : run) {
        active.track(batch.header, config.index_interval_bytes, now_ms);
        contents_.apply(active, batch.header, batch.marker, now_ms);
        size_bytes_ += batch.header.size;
    }
    needs_checkpoint_ = true;
    return {};
}

// After a failed sync the kernel may have dropped the pages and will not say so again, so we cannot go on.
result<> segment_log::sync_or_break(const segment& which) {
    TRY_ASSIGN(const file_range held_open, which.slice(0, 0));
    const result<> synced = held_open.source->sync();
    if (!synced) {
        const std::lock_guard reading{reading_};
        broken_ =
            error{synced.error().kind, synced.error().message + ". Check the disk, then restart the broker"};
    }
    return synced;
}

result<> segment_log::sync() {
    const std::lock_guard writing{writing_};
    TRY(check_usable());
    return contents_.segments.empty() ? result<>{} : sync_or_break(*contents_.segments.back());
}

result<> segment_log::checkpoint() {
    const std::lock_guard upkeep{upkeep_};
    std::shared_ptr<segment> active;
    if (const std::shared_lock reading{reading_}; needs_checkpoint_ && !broken_) {
        active = contents_.segments.back();
    } else {
        return {};
    }
    // Most of the waiting happens here, where it does not hold up appends.
    TRY(sync_or_break(*active));
    const std::lock_guard writing{writing_};
    TRY(check_usable());
    return write_checkpoint();
}

result<> segment_log::write_checkpoint() {
    disk& files = cache_->files();
    segment& active = *contents_.segments.back();
    TRY(sync_or_break(active));
    {
        const std::lock_guard reading{reading_};
        TRY(active.write_indexes());
    }
    TRY(active.sync_indexes());
    TRY(replace_small_file(files, directory_ + std::string{file_names::leader_epochs},
                           contents_.epochs.encode()));
    TRY(files.sync_directory(directory_));

    TRY(replace_small_file(files, file_names::path_at(directory_, contents_.end_offset, file_names::snapshot),
                           encode_snapshot(contents_.producers)));
    TRY(files.sync_directory(directory_));
    contents_.snapshots.insert(contents_.end_offset);
    needs_checkpoint_ = false;
    return remove_spare_snapshots();
}

// The last one stays, and those at which a segment begins: an index is built again from there.
result<> segment_log::remove_spare_snapshots() {
    for (const std::int64_t offset : std::set{contents_.snapshots}) {
        if (offset != *contents_.snapshots.rbegin() &&
            (*contents_.segment_at(offset))->base_offset() != offset) {
            TRY(cache_->files().remove(file_names::path_at(directory_, offset, file_names::snapshot)));
            contents_.snapshots.erase(offset);
        }
    }
    return {};
}

// The old segment is durable before the new one exists, so only the last can have a torn tail.
result<> segment_log::roll(std::int64_t base_offset, std::int64_t now_ms) {
    disk& files = cache_->files();
    TRY(contents_.segments.empty() ? create_log_directory(files, directory_, topic_id_) : write_checkpoint());

    auto next = std::make_shared<segment>(*cache_, directory_, base_offset, now_ms);
    result<> created = next->create();
    if (created) {
        created = files.sync_directory(directory_);
    }
    const std::lock_guard reading{reading_};
    if (created) {
        contents_.segments.push_back(std::move(next));
    } else if (const auto undone = remove_segment_files(files, directory_, base_offset); !undone) {
        broken_ = undone.error();
    }
    return created;
}

result<> segment_log::advance_start(std::int64_t offset) {
    const std::lock_guard writing{writing_};
    TRY(check_usable());
    if (offset <= contents_.start_offset) {
        return {};
    }
    // Or a power cut could leave the log ending before its start.
    TRY(sync_or_break(*contents_.segments.back()));
    return store_offsets(offset, contents_.cleaned_offset);
}

result<> segment_log::store_offsets(std::int64_t start_offset, std::int64_t cleaned_offset) {
    TRY(replace_small_file(cache_->files(), directory_ + std::string{file_names::offsets},
                           encode_offsets(start_offset, cleaned_offset)));
    TRY(cache_->files().sync_directory(directory_));
    const std::lock_guard reading{reading_};
    contents_.start_offset = start_offset;
    contents_.cleaned_offset = cleaned_offset;
    contents_.epochs.forget_before(start_offset);
    return {};
}

result<std::int64_t> segment_log::apply_retention(const log_config& config, std::int64_t offset_end,
                                                  std::int64_t now_ms) {
    const std::lock_guard upkeep{upkeep_};
    std::unique_lock writing{writing_};
    TRY(check_usable());
    std::size_t count = expired_segments(contents_, config, offset_end, now_ms);
    // A full disk may have no room for a new segment. The older ones must go all the more.
    if (count > 0 && count == contents_.segments.size() && !roll(contents_.end_offset, now_ms)) {
        --count;
    }
    if (count == 0) {
        return contents_.start_offset;
    }

    const auto kept = contents_.segments.begin() + static_cast<std::ptrdiff_t>(count);
    const segment_list expired{contents_.segments.begin(), kept};
    const std::int64_t start_offset = std::max(contents_.start_offset, (*kept)->base_offset());
    {
        const std::lock_guard reading{reading_};
        contents_.segments.erase(contents_.segments.begin(), kept);
        contents_.start_offset = start_offset;
        contents_.epochs.forget_before(start_offset);
        size_bytes_ = contents_.size_bytes();
    }
    TRY(remove_spare_snapshots());
    writing.unlock();

    for (const auto& each : expired) {
        TRY(remove_segment_files(cache_->files(), directory_, each->base_offset()));
    }
    TRY(cache_->files().sync_directory(directory_));
    return start_offset;
}

void segment_log::forget_producers_idle_since(std::int64_t cutoff_ms) {
    const std::lock_guard writing{writing_};
    const std::lock_guard reading{reading_};
    contents_.producers.forget_idle_since(cutoff_ms);
}

result<> segment_log::move_away(const std::string& path) {
    stop_upkeep();
    const std::scoped_lock lock{upkeep_, writing_, reading_};
    broken_ = error{error_kind::not_found, "the partition has been deleted"};
    contents_ = {};
    needs_checkpoint_ = false;
    const result<> moved = cache_->files().rename(directory_, path);
    return moved || moved.error().kind == error_kind::not_found ? result<>{} : moved;
}

}  // namespace ferry::broker
