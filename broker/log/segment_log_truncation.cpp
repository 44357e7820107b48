#include <ranges>

#include "broker/log/file_names.hpp"
#include "broker/log/recovery.hpp"
#include "broker/log/segment_log.hpp"

namespace ferry::broker {

result<> segment_log::truncate_to(std::int64_t offset, const log_config& config, std::int64_t now_ms) {
    const std::scoped_lock lock{upkeep_, writing_, reading_};
    if (broken_) {
        return fail(*broken_);
    }
    if (offset >= contents_.end_offset) {
        return {};
    }
    return break_if_failed([&]() -> result<> {
        const std::shared_ptr<segment> last = *contents_.segment_at(offset);
        TRY_ASSIGN(const std::optional<located_batch> first_gone, last->find(offset));
        TRY(remove_files_from(first_gone ? std::min(offset, first_gone->header.base_offset) : offset));
        if (first_gone) {
            TRY_ASSIGN(const file_range whole, last->whole());
            TRY(whole.source->truncate(first_gone->position));
            TRY(whole.source->sync());
        }
        TRY_ASSIGN(contents_, recover_log(*cache_, directory_, config, now_ms));
        size_bytes_ = contents_.size_bytes();
        needs_checkpoint_ = true;
        return {};
    }());
}

result<> segment_log::restart_at(std::int64_t offset, std::int64_t now_ms) {
    const std::scoped_lock lock{upkeep_, writing_};
    TRY(check_usable());
    result<> done;
    if (const std::lock_guard reading{reading_}; !contents_.segments.empty()) {
        done = remove_files_from(-1);
        contents_ = {};
        size_bytes_ = 0;
        needs_checkpoint_ = false;
    }
    if (done) {
        done = cache_->files().remove(directory_ + std::string{file_names::leader_epochs});
    }
    if (done) {
        done = roll(offset, now_ms);
    }
    if (done) {
        done = store_offsets(offset, offset);
    }
    const std::lock_guard reading{reading_};
    contents_.start_offset = contents_.end_offset = offset;
    return break_if_failed(done);
}

// The snapshots and segments that begin after the offset. Snapshots go first, since each promises that the
// log reaches it. Segments go from the last, one at a time, so that a crash leaves no hole.
result<> segment_log::remove_files_from(std::int64_t offset) {
    disk& files = cache_->files();
    for (auto each = contents_.snapshots.upper_bound(offset); each != contents_.snapshots.end(); ++each) {
        TRY(files.remove(file_names::path_at(directory_, *each, file_names::snapshot)));
    }
    TRY(files.sync_directory(directory_));
    for (const auto& each : std::views::reverse(contents_.segments)) {
        if (each->base_offset() > offset) {
            TRY(remove_segment_files(files, directory_, each->base_offset()));
            TRY(files.sync_directory(directory_));
        }
    }
    return {};
}

result<> segment_log::break_if_failed(result<> done) {
    if (!done) {
        broken_ = done.error().within("the log was left half cut, which a restart repairs");
    }
    return done;
}

}  // namespace ferry::broker
