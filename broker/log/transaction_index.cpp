#include "broker/log/transaction_index.hpp"

#include <algorithm>

#include "broker/log/append_big_endian.hpp"
#include "broker/log/small_files.hpp"
#include "kafka/records/record_fields.hpp"

namespace ferry::broker {
namespace {

constexpr std::int16_t aborted_entry_version = 0;
constexpr std::size_t aborted_entry_bytes = 34;

}  // namespace

result<bool> transaction_index::load() {
    TRY_ASSIGN(const auto contents, read_small_file(files_, path_));
    kafka::field_cursor from{contents ? as_bytes(*contents) : byte_view{}};
    while (!from.at_end() && !file_has_more_) {
        const auto version = from.big_endian<std::int16_t>();
        const aborted_transaction entry{.producer_id = from.big_endian<std::int64_t>(),
                                        .first_offset = from.big_endian<std::int64_t>(),
                                        .marker_offset = from.big_endian<std::int64_t>(),
                                        .stable_offset = from.big_endian<std::int64_t>()};
        file_has_more_ =
            !from.ok() || version != aborted_entry_version || entry.marker_offset <= entry.first_offset;
        if (!file_has_more_) {
            entries_.push_back(entry);
        }
    }
    stored_ = entries_.size();
    return !file_has_more_;
}

void transaction_index::forget_from(std::int64_t offset) {
    entries_.erase(std::ranges::lower_bound(entries_, offset, {}, &aborted_transaction::marker_offset),
                   entries_.end());
    file_has_more_ = file_has_more_ || entries_.size() < stored_;
    stored_ = std::min(stored_, entries_.size());
}

result<> transaction_index::store() {
    if (stored_ == entries_.size() && !file_has_more_) {
        return {};
    }
    std::string bytes;
    for (const aborted_transaction& entry : entries().subspan(stored_)) {
        append_big_endian(bytes, aborted_entry_version);
        append_big_endian(bytes, entry.producer_id);
        append_big_endian(bytes, entry.first_offset);
        append_big_endian(bytes, entry.marker_offset);
        append_big_endian(bytes, entry.stable_offset);
    }
    TRY_ASSIGN(const auto handle, files_.open(path_, open_mode::create_if_missing));
    TRY(handle->write_at(stored_ * aborted_entry_bytes, std::array{as_bytes(bytes)}));
    TRY(handle->truncate(entries_.size() * aborted_entry_bytes));
    TRY(handle->sync());
    stored_ = entries_.size();
    file_has_more_ = false;
    return {};
}

}  // namespace ferry::broker
