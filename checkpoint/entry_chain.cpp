#include "checkpoint/entry_chain.hpp"

#include "checkpoint/entry_codec.hpp"
#include "checkpoint/record_codec.hpp"

namespace ferry::checkpoint {
namespace {

// Start-up reads at most about this much after a snapshot, unless snapshots are larger: they never take
// more than a fifth of the journal.
constexpr std::size_t bytes_between_snapshots = 256 * kib;
constexpr std::size_t tail_per_snapshot_byte = 4;
// A batch's header and its transaction's marker.
constexpr std::size_t entry_overhead_bytes = 160;

result<stored::Part> parse_part(const std::string& message) {
    stored::Part part;
    if (!part.ParseFromString(message) || part.index() >= part.count()) {
        return fail(error_kind::malformed, "a record does not parse");
    }
    return part;
}

}  // namespace

bool entry_chain::snapshot_due() const {
    return empty() || bytes_since_snapshot_ >=
                          std::max(bytes_between_snapshots, tail_per_snapshot_byte * snapshot_bytes_);
}

sealed_entry entry_chain::seal(journal_entry entry, wall_time now, bool with_snapshot) const {
    sealed_entry sealed{.entry = std::move(entry), .has_snapshot = with_snapshot || snapshot_due()};
    const std::string bytes = encode_entry(sealed.entry, state_, sealed.has_snapshot);
    sealed.size = bytes.size();

    stored::Part part;
    part.set_previous_entry(last_entry_);
    part.set_snapshot(latest_snapshot_);
    part.set_count(static_cast<std::uint32_t>(bytes.size() / entry_part_bytes_max + 1));
    for (std::uint32_t index = 0; index < part.count(); ++index) {
        part.set_index(index);
        part.set_content(bytes.substr(index * entry_part_bytes_max, entry_part_bytes_max));
        sealed.batches.push_back(to_batch(part, now));
    }
    return sealed;
}

result<std::optional<chain_link>> entry_chain::read(std::int64_t offset, const std::string& message) {
    TRY_ASSIGN(const stored::Part part, parse_part(message));
    if (part.index() == 0) {
        assembled_.clear();
        assembled_from_ = offset;
        parts_assembled_ = 0;
    }
    // Without transactions, a writer that dies or is overtaken can leave some parts of an entry behind.
    if (part.index() != parts_assembled_ || offset != assembled_from_ + part.index()) {
        return std::nullopt;
    }
    if (assembled_.size() + part.content().size() > entry_bytes_max) {
        return fail(error_kind::malformed, "the entry at offset {} has no end", assembled_from_);
    }
    assembled_ += part.content();
    if (++parts_assembled_ < part.count() || (!empty() && part.previous_entry() < last_entry_)) {
        return std::nullopt;
    }
    if (!empty() && part.previous_entry() != last_entry_) {
        return fail(error_kind::malformed, "the entry at offset {} is missing", part.previous_entry());
    }

    TRY_ASSIGN(decoded_entry decoded, decode_entry(assembled_, empty() ? nullptr : &state_));
    if (decoded.snapshot) {
        state_ = std::move(*decoded.snapshot);
    }
    return chain_link{assembled_from_, std::move(decoded.entry), assembled_.size(),
                      decoded.snapshot.has_value()};
}

void entry_chain::apply(const chain_link& link) {
    state_.apply(link.entry);
    last_entry_ = link.offset;
    snapshot_in_use_ = latest_snapshot_;
    if (link.has_snapshot) {
        latest_snapshot_ = link.offset;
        snapshot_bytes_ = link.size;
        bytes_since_snapshot_ = 0;
    } else {
        bytes_since_snapshot_ += link.size + entry_overhead_bytes;
    }
}

result<std::int64_t> snapshot_behind(const std::string& message) {
    TRY_ASSIGN(const stored::Part part, parse_part(message));
    return part.snapshot();
}

}  // namespace ferry::checkpoint
