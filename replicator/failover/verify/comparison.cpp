#include "replicator/failover/verify/comparison.hpp"

#include <algorithm>

namespace ferry::replicator {
namespace {

using checkpoint::side;

constexpr std::size_t recent_records_max = 100'000;

std::size_t digest_of(const std::string& bytes) {
    return std::hash<std::string>{}(bytes);
}

bool has_been_primary(const failover_context& context, const checkpoint::partition_record& record) {
    const checkpoint::topic_standing& stands = context.failover().standing(record.source.topic);
    const auto copies_back = [&](const inbound_flow& flow) {
        return flow.control->origin_of(record.source.topic) != nullptr;
    };
    return context.flow.naming == topic_naming::same &&
           (stands.promoted_by != 0 || stands.is_handed ||
            std::ranges::any_of(context.journals.flows(), copies_back));
}

std::string_view differing_part(const kept_record& original, const kept_record& copy) {
    if (original.key != copy.key) {
        return "key";
    }
    return original.body != copy.body ? "value or headers" : "timestamp";
}

}  // namespace

comparison::comparison(failover_context& context, compared_range range, verification& totals)
    : context_{context},
      range_{std::move(range)},
      totals_{totals},
      is_shared_{has_been_primary(context, range_.record)},
      originals_{context.source, codecs_, range_.record.source, range_.source_first, range_.source_end},
      copies_{context.target, codecs_, range_.record.target(), range_.target_first, range_.target_end},
      source_offset_{range_.source_first} {
    originals_.edit_with(context.editors);
}

task<result<bool>> comparison::go_on() {
    const auto bytes_read = [this] {
        return originals_.bytes_read() + copies_.bytes_read() + (beyond_ ? beyond_->bytes_read() : 0);
    };
    const std::int64_t before = bytes_read();
    bool more = true;
    while (more && !found_ && bytes_read() == before) {
        CO_TRY_ASSIGN(more, co_await (beyond_ ? look_beyond() : step()));
    }
    totals_.bytes_read += bytes_read() - before;
    co_return more && !found_;
}

task<result<bool>> comparison::step() {
    CO_TRY_ASSIGN(const kept_record* original, co_await originals_.peek());
    CO_TRY_ASSIGN(const kept_record* copy, co_await copies_.peek());
    if (copy != nullptr && is_shared_ && !is_ferrys(copy->producer_id)) {
        cleaned_keys_.erase(digest_of(copy->key.value_or("")));
        copies_.pop();
        co_return true;
    }
    // What came from the target is the opposite flow's to answer for, unless it went back to refill it.
    if (original != nullptr && is_shared_ && context_.is_returning(original->producer_id) &&
        (copy == nullptr || !original->has_content_of(*copy))) {
        originals_.pop();
        co_return true;
    }
    if (original == nullptr && copy == nullptr) {
        CO_TRY_ASSIGN(const std::int64_t end,
                      co_await kafka::list_offset(context_.target, range_.record.target(),
                                                  kafka::latest_offset, kafka::isolation::read_committed));
        beyond_.emplace(context_.target, codecs_, range_.record.target(), range_.target_end, end);
        co_return true;
    }
    source_offset_ = original != nullptr ? original->offset : source_offset_;
    if (original == nullptr || copy == nullptr || !original->has_content_of(*copy)) {
        CO_TRY(co_await judge_mismatch(original, copy));
        co_return true;
    }
    ++totals_.equal_records;
    if (!cleaned_keys_.empty()) {
        cleaned_keys_.erase(digest_of(copy->key.value_or("")));
    }
    recent_.push_back(digest_of(copy->body));
    if (recent_.size() > recent_records_max) {
        recent_.pop_front();
    }
    originals_.pop();
    copies_.pop();
    co_return true;
}

task<result<std::int64_t>> comparison::mapped(side given, std::int64_t offset) {
    const translator::place place = *context_.offsets.place_of(range_.record.source);
    CO_TRY_ASSIGN(const checkpoint::counterpart other,
                  co_await place.map->translate(place.slot, given, offset));
    co_return other.offset;
}

task<result<>> comparison::judge_mismatch(const kept_record* original, const kept_record* copy) {
    if (original == nullptr) {
        co_return co_await judge_lone_copy(*copy);
    }
    CO_TRY_ASSIGN(const std::int64_t place, co_await mapped(side::source, original->offset));
    if (copy != nullptr && copy->offset < place) {
        co_return co_await judge_lone_copy(*copy);
    }
    CO_TRY_ASSIGN(const std::int64_t owner, co_await mapped(side::target, place));
    if (copy == nullptr || copy->offset > place || owner != original->offset) {
        co_return co_await judge_lone_original(*original);
    }

    found_ = {"altered", range_.record.source, original->offset, copy->offset,
              fmt::format("The copy differs in its {}.", differing_part(*original, *copy))};
    co_return {};
}

task<result<>> comparison::judge_lone_original(kept_record original) {
    originals_.pop();
    if (context_.failover().was_left(range_.record.source, original.offset)) {
        has_passed_over_ = true;
        co_return {};
    }
    CO_TRY_ASSIGN(const std::int64_t place, co_await mapped(side::source, original.offset));
    CO_TRY_ASSIGN(const std::int64_t owner, co_await mapped(side::target, place));
    if (owner != original.offset &&
        may_be_dead_letter(context_.flow, original, range_.target_batch_bytes_max)) {
        ++too_large_;
        co_return {};
    }
    if (!range_.target_is_compacted || owner != original.offset) {
        found_ = {"missing", range_.record.source, original.offset, place, "The copy lacks this record."};
        co_return {};
    }
    ++totals_.compacted_records;
    // A tombstone goes too in the end, and leaves nothing behind to show for its key.
    const std::size_t key = digest_of(original.key.value_or(""));
    if (original.is_tombstone) {
        cleaned_keys_.erase(key);
    } else if (cleaned_keys_.size() < cleaned_keys_max || cleaned_keys_.contains(key)) {
        cleaned_keys_[key] = original.offset;
    }
    co_return {};
}

task<result<>> comparison::judge_lone_copy(kept_record copy) {
    copies_.pop();
    CO_TRY_ASSIGN(const std::int64_t original, co_await mapped(side::target, copy.offset));
    CO_TRY_ASSIGN(const std::int64_t place, co_await mapped(side::source, original));
    if (range_.source_is_compacted && place == copy.offset && is_ferrys(copy.producer_id)) {
        ++totals_.compacted_records;
        cleaned_keys_.erase(digest_of(copy.key.value_or("")));
        co_return {};
    }
    report_surplus(copy);
    co_return {};
}

// Later records of the copy may be strangers, or explain a key that it has cleaned.
task<result<bool>> comparison::look_beyond() {
    const bool looks_for_strangers = range_.is_to_the_end && !is_shared_;
    const kept_record* later = nullptr;
    if (looks_for_strangers || !cleaned_keys_.empty()) {
        CO_TRY_ASSIGN(later, co_await beyond_->peek());
    }
    if (later != nullptr && looks_for_strangers && !is_ferrys(later->producer_id)) {
        report_surplus(*later);
    } else if (later != nullptr) {
        cleaned_keys_.erase(digest_of(later->key.value_or("")));
        beyond_->pop();
    } else if (!cleaned_keys_.empty() && range_.is_to_the_end) {
        const auto first =
            std::ranges::min_element(cleaned_keys_, {}, [](const auto& entry) { return entry.second; });
        found_ = {"missing", range_.record.source, first->second, std::nullopt,
                  "The copy lacks this record, and has no later one of its key."};
    }
    co_return later != nullptr;
}

void comparison::report_surplus(const kept_record& copy) {
    const bool is_repeat = std::ranges::count(recent_, digest_of(copy.body)) > 0;
    found_ = {is_repeat ? "doubled" : "extra", range_.record.source, std::nullopt, copy.offset,
              fmt::format("The copy {}, and {} wrote it.",
                          is_repeat ? "has this record twice" : "has a record that the source lacks",
                          is_ferrys(copy.producer_id) ? "ferry" : "another producer")};
}

bool comparison::is_ferrys(std::int64_t producer_id) const {
    return context_.control()->producer_ids().contains(producer_id);
}

}  // namespace ferry::replicator
