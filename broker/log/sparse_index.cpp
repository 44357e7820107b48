#include "broker/log/sparse_index.hpp"

#include <algorithm>

#include "broker/log/append_big_endian.hpp"

namespace ferry::broker {
namespace {

// A search reads single entries until this few are left, and then all of them at once.
constexpr std::size_t entries_read_together = 256;

std::optional<index_entry> last_entry_where(std::span<const index_entry> entries,
                                            const sparse_index::test& holds) {
    const auto after = std::ranges::partition_point(entries, std::cref(holds));
    return after == entries.begin() ? std::nullopt : std::optional{*std::prev(after)};
}

}  // namespace

result<> sparse_index::create() {
    TRY(file_.open(open_mode::create_empty));
    return {};
}

result<bool> sparse_index::load() {
    auto opened = file_.open();
    if (!opened && opened.error().kind == error_kind::not_found) {
        return false;
    }
    TRY_ASSIGN(const auto handle, std::move(opened));
    TRY_ASSIGN(const std::uint64_t size, handle->size());
    if (size % entry_bytes_ != 0) {
        return false;
    }
    stored_ = size / entry_bytes_;
    if (stored_ > 0) {
        TRY_ASSIGN(const auto entries, read(stored_ - 1, 1));
        last_ = entries.front();
    }
    return true;
}

result<> sparse_index::keep_while(const test& holds) {
    TRY_ASSIGN(const auto entries, read(0, stored_));
    stored_ = 0;
    last_.reset();
    for (const index_entry& entry : entries) {
        if (!holds(entry) || entry.value < 0 || (last_ && entry.key <= last_->key)) {
            break;
        }
        last_ = entry;
        ++stored_;
    }
    return {};
}

result<std::optional<index_entry>> sparse_index::find_last(const test& holds) const {
    if (!last_ || holds(*last_)) {
        return last_;
    }
    if (const auto found = last_entry_where(unwritten_, holds)) {
        return found;
    }
    std::size_t first = 0;
    std::size_t end = stored_;
    while (end - first > entries_read_together) {
        const std::size_t middle = first + (end - first) / 2;
        TRY_ASSIGN(const auto probe, read(middle, 1));
        (holds(probe.front()) ? first : end) = middle;
    }
    TRY_ASSIGN(const auto candidates, read(first, end - first));
    return last_entry_where(candidates, holds);
}

void sparse_index::add(index_entry entry) {
    if (!last_ || entry.key > last_->key) {
        unwritten_.push_back(entry);
        last_ = entry;
    }
}

result<> sparse_index::write() {
    std::string bytes;
    for (const index_entry& entry : unwritten_) {
        if (entry_bytes_ == std::to_underlying(layout::times)) {
            append_big_endian(bytes, entry.key);
        } else {
            append_big_endian(bytes, static_cast<std::int32_t>(entry.key));
        }
        append_big_endian(bytes, static_cast<std::int32_t>(entry.value));
    }
    TRY_ASSIGN(const auto handle, file_.open(open_mode::create_if_missing));
    const std::uint64_t position = stored_ * entry_bytes_;
    TRY(handle->write_at(position, std::array{as_bytes(bytes)}));
    TRY(handle->truncate(position + bytes.size()));
    stored_ += std::exchange(unwritten_, {}).size();
    return {};
}

result<std::vector<index_entry>> sparse_index::read(std::size_t first, std::size_t count) const {
    std::vector<index_entry> entries;
    if (count == 0) {
        return entries;
    }
    std::vector<std::uint8_t> bytes(count * entry_bytes_);
    TRY_ASSIGN(const auto handle, file_.open());
    TRY(handle->read_exactly_at(first * entry_bytes_, bytes));

    entries.reserve(count);
    const bool wide_keys = entry_bytes_ == std::to_underlying(layout::times);
    for (std::size_t at = 0; at < bytes.size(); at += entry_bytes_) {
        const std::uint8_t* key = &bytes[at];
        entries.push_back(
            {wide_keys ? load_big_endian<std::int64_t>(key) : load_big_endian<std::int32_t>(key),
             load_big_endian<std::int32_t>(key + entry_bytes_ - sizeof(std::int32_t))});
    }
    return entries;
}

}  // namespace ferry::broker
