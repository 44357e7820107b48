#include "replicator/lane/source/stripe_plan.hpp"

#include <algorithm>

#include "base/invariant.hpp"

namespace ferry::replicator {
namespace {

// Each stripe fetches about one batch twice, so it must hold several.
constexpr std::size_t batches_per_stripe_min = 4;
// The weight of one reply in the running average of an offset's size.
constexpr double stripe_smoothing = 0.25;
// Enough to learn the sizes from.
constexpr std::size_t batches_sampled_max = 64;

// The first offset of the first whole batch, and the end of the last.
std::optional<std::pair<source_offset, source_offset>> extent_of(byte_view records) {
    std::optional<std::pair<source_offset, source_offset>> extent;
    for (kafka::batch_splitter batches{records}; batches.has_next();) {
        const result<kafka::batch_view> batch = batches.next();
        if (!batch) {
            break;
        }
        extent = {extent ? extent->first : source_offset{batch->base_offset}, {batch->next_offset()}};
    }
    return extent;
}

}  // namespace

std::optional<stripe_plan::order> stripe_plan::next(source_offset position, std::size_t bytes_max,
                                                    bool reads_ahead) const {
    if (stripes_.empty()) {
        return order_for(position, end_, bytes_max);
    }
    if (has_gap_at(position)) {
        return order_for(position, stripes_.front().from, bytes_max);
    }
    const source_offset from = stripes_.back().to;
    if (!reads_ahead || bytes_per_offset_ == 0 || batch_bytes_ * batches_per_stripe_min > bytes_max ||
        from <= stripes_.back().from || from >= end_.value_or(from)) {
        return std::nullopt;
    }
    order ahead = order_for(from, end_, bytes_max);
    ahead.is_ahead = true;
    return ahead;
}

stripe_plan::order stripe_plan::order_for(source_offset from, std::optional<source_offset> to,
                                          std::size_t bytes_max) const {
    const double backlog =
        static_cast<double>(std::max<std::int64_t>(to.value_or(from) - from, 0)) * bytes_per_offset_;
    const auto bytes = static_cast<std::size_t>(std::min(backlog, static_cast<double>(bytes_max)));
    return {from, std::min(bytes + margin_for(bytes), bytes_max)};
}

std::size_t stripe_plan::margin_for(std::size_t bytes) const {
    return batch_bytes_ + bytes / 32;
}

void stripe_plan::begin(const order& sent) {
    const std::size_t sure_bytes =
        sent.bytes_expected - std::min(margin_for(sent.bytes_expected), sent.bytes_expected);
    const double offsets = bytes_per_offset_ > 0 ? static_cast<double>(sure_bytes) / bytes_per_offset_ : 0;
    const stripe planned{sent.from, sent.from + static_cast<std::int64_t>(offsets)};
    stripes_.insert(sent.is_ahead ? stripes_.end() : stripes_.begin(), planned);
}

std::list<stripe_plan::stripe>::iterator stripe_plan::under_way_from(source_offset from) {
    const auto found = std::ranges::find_if(
        stripes_, [&](const stripe& each) { return !each.arrived && each.from == from; });
    INVARIANT(found != stripes_.end(), "a reply came for no stripe");
    return found;
}

void stripe_plan::arrive(source_offset from, delivery brought) {
    observe(brought.reply);
    const auto place = under_way_from(from);
    // Only what may have to wait is worth a look at each batch.
    if (place != stripes_.begin() || stripes_.size() > 1) {
        const auto extent = extent_of(brought.reply.records.view()).value_or(std::pair{from, from});
        place->from = std::min(from, extent.first);
        place->to = extent.second;
    }
    place->arrived = std::move(brought);
}

void stripe_plan::give_up(source_offset from, std::size_t batch_bytes) {
    stripes_.erase(under_way_from(from));
    batch_bytes_ = std::max(batch_bytes_, batch_bytes);
}

std::optional<stripe_plan::delivery> stripe_plan::take_due(source_offset position) {
    const auto due = std::ranges::find_if(
        stripes_, [&](const stripe& each) { return each.arrived && each.from <= position; });
    if (due == stripes_.end()) {
        return std::nullopt;
    }
    std::optional<delivery> taken = std::move(due->arrived);
    stripes_.erase(due);
    return taken;
}

// One that is under way may yet turn out to begin with the batch at `position`.
bool stripe_plan::has_gap_at(source_offset position) const {
    return !stripes_.empty() && stripes_.front().arrived && stripes_.front().from > position;
}

void stripe_plan::observe(const fetch::response_partition& reply) {
    end_ = std::max(end_.value_or(source_offset{}), stable_end_in(reply));
    std::size_t bytes = 0;
    std::size_t largest = 0;
    std::int64_t first = 0;
    std::int64_t end = 0;
    kafka::batch_splitter batches{reply.records.view()};
    for (std::size_t count = 0; count < batches_sampled_max && batches.has_next(); ++count) {
        const result<kafka::batch_view> batch = batches.next();
        if (!batch) {
            break;
        }
        first = count == 0 ? batch->base_offset : first;
        end = batch->next_offset();
        bytes += batch->size;
        largest = std::max(largest, batch->size);
    }
    if (end > first) {
        const double seen = static_cast<double>(bytes) / static_cast<double>(end - first);
        bytes_per_offset_ += (seen - bytes_per_offset_) * (bytes_per_offset_ == 0 ? 1 : stripe_smoothing);
        batch_bytes_ = std::max(largest, batch_bytes_ - batch_bytes_ / 8);
    }
}

}  // namespace ferry::replicator
