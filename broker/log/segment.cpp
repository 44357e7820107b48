#include "broker/log/segment.hpp"

#include <array>

#include "broker/log/file_names.hpp"

namespace ferry::broker {

using file_names::path_at;

segment::segment(file_cache& cache, const std::string& directory, std::int64_t base_offset,
                 std::int64_t now_ms, std::string_view name_suffix)
    : base_offset_{base_offset},
      log_{cache, path_at(directory, base_offset, file_names::log, name_suffix)},
      offsets_{cache, path_at(directory, base_offset, file_names::offset_index, name_suffix),
               sparse_index::layout::offsets},
      times_{cache, path_at(directory, base_offset, file_names::time_index, name_suffix),
             sparse_index::layout::times},
      aborted_{cache.files(), path_at(directory, base_offset, file_names::transaction_index, name_suffix)},
      first_time_ms_{now_ms},
      touched_ms_{now_ms} {}

result<> segment::create() {
    TRY(offsets_.create());
    TRY(times_.create());
    TRY(log_.open(open_mode::create_empty));
    return {};
}

result<bool> segment::load() {
    TRY_ASSIGN(const auto handle, log_.open());
    TRY_ASSIGN(size_, handle->size());
    TRY_ASSIGN(const bool has_offsets, offsets_.load());
    TRY_ASSIGN(const bool has_times, times_.load());
    TRY_ASSIGN(const bool has_aborted, aborted_.load());
    latest_ = times_.last().value_or(latest_);
    if (const auto first = batch_at(0); first && first->header.max_timestamp >= 0) {
        first_time_ms_ = first->header.max_timestamp;
    }
    const bool within_file = !offsets_.last() || std::cmp_less(offsets_.last()->value, size_);
    return has_offsets && has_times && has_aborted && within_file;
}

result<file_range> segment::rewind(std::int64_t offset) {
    const std::int64_t kept = offset - base_offset_;
    TRY(offsets_.keep_while([&](const index_entry& entry) { return entry.key < kept; }));
    TRY(times_.keep_while([&](const index_entry& entry) { return entry.value < kept; }));
    aborted_.forget_from(offset);
    latest_ = times_.last().value_or(index_entry{kafka::no_timestamp, 0});
    const std::uint64_t end = std::exchange(size_, offsets_.last() ? offsets_.last()->value : 0);
    return slice(size_, end);
}

result<> segment::write(std::span<const byte_view> batches) const {
    TRY_ASSIGN(const auto handle, log_.open());
    return handle->write_at(size_, batches);
}

result<> segment::cut_untracked() const {
    TRY_ASSIGN(const auto handle, log_.open());
    return handle->truncate(size_);
}

void segment::track(const kafka::batch_header& batch, std::uint64_t index_interval_bytes,
                    std::int64_t now_ms) {
    const std::int64_t relative_end = batch.last_offset() - base_offset_;
    if (size_ == 0) {
        first_time_ms_ = batch.max_timestamp >= 0 ? batch.max_timestamp : now_ms;
    }
    if (batch.max_timestamp > latest_.key) {
        latest_ = {batch.max_timestamp, relative_end};
    }
    const std::uint64_t last_indexed = offsets_.last() ? offsets_.last()->value : 0;
    if (size_ - last_indexed > index_interval_bytes) {
        offsets_.add({relative_end, static_cast<std::int64_t>(size_)});
        if (latest_.key >= 0) {
            times_.add(latest_);
        }
    }
    size_ += batch.size;
    touched_ms_ = now_ms;
}

result<> segment::write_indexes() {
    // The last entry is how load() learns the greatest timestamp.
    if (latest_.key >= 0) {
        times_.add(latest_);
    }
    TRY(offsets_.write());
    return times_.write();
}

result<> segment::sync_indexes() {
    TRY(offsets_.sync());
    TRY(times_.sync());
    return aborted_.store();
}

result<std::optional<located_batch>> segment::find(std::int64_t offset) const {
    const std::int64_t relative = offset - base_offset_;
    TRY_ASSIGN(const auto hint,
               offsets_.find_last([&](const index_entry& entry) { return entry.key <= relative; }));
    for (std::uint64_t position = hint ? hint->value : 0; position < size_;) {
        TRY_ASSIGN(const located_batch batch, batch_at(position));
        if (batch.header.last_offset() >= offset) {
            return batch;
        }
        position += batch.header.size;
    }
    return std::nullopt;
}

result<located_batch> segment::last_within(const located_batch& first, std::uint64_t position_max,
                                           std::int64_t offset_end) const {
    position_max = std::min(position_max, size_);
    const auto fits = [&](const located_batch& batch) {
        return batch.position + batch.header.size <= position_max && batch.header.base_offset < offset_end;
    };

    // An indexed batch that starts in time can still end too late; the one indexed before it cannot.
    located_batch last = first;
    for (std::uint64_t start_max = position_max; start_max > first.position + first.header.size;) {
        TRY_ASSIGN(const auto hint, offsets_.find_last([&](const index_entry& entry) {
            return std::cmp_less(entry.value, start_max) && base_offset_ + entry.key < offset_end;
        }));
        if (!hint || std::cmp_less_equal(hint->value, first.position)) {
            break;
        }
        TRY_ASSIGN(const located_batch indexed, batch_at(hint->value));
        if (fits(indexed)) {
            last = indexed;
            break;
        }
        start_max = indexed.position;
    }

    while (last.position + last.header.size + kafka::batch_header_bytes <= position_max) {
        // What lies before damage is still served. The reader gets the error when it asks for more.
        const auto next = batch_at(last.position + last.header.size);
        if (!next || !fits(*next)) {
            break;
        }
        last = *next;
    }
    return last;
}

result<file_range> segment::slice_from_time(std::int64_t timestamp) const {
    TRY_ASSIGN(const auto earlier,
               times_.find_last([&](const index_entry& entry) { return entry.key < timestamp; }));
    TRY_ASSIGN(const auto first, find(base_offset_ + (earlier ? earlier->value : 0)));
    return slice(first ? first->position : size_, size_);
}

result<file_range> segment::slice(std::uint64_t position, std::uint64_t end) const {
    TRY_ASSIGN(auto handle, log_.open());
    return file_range{std::move(handle), position, end - position};
}

result<located_batch> segment::batch_at(std::uint64_t position) const {
    TRY_ASSIGN(const auto handle, log_.open());
    std::array<std::uint8_t, kafka::batch_header_bytes> bytes;
    TRY_ASSIGN(const std::size_t count, handle->read_at(position, bytes));
    const auto header = kafka::read_batch_header(byte_view{bytes}.first(count));
    if (!header || header->magic != kafka::current_magic || position + header->size > size_) {
        return fail(error_kind::malformed, "{} is damaged: no batch starts at byte {}", path(), position);
    }
    return located_batch{position, *header};
}

result<> remove_segment_files(disk& files, const std::string& directory, std::int64_t base_offset) {
    for (const std::string_view suffix :
         {file_names::log, file_names::offset_index, file_names::time_index, file_names::transaction_index}) {
        TRY(files.remove(path_at(directory, base_offset, suffix)));
    }
    return {};
}

}  // namespace ferry::broker
