#include "replicator/lane/treatment.hpp"

namespace ferry::replicator {
namespace {

std::size_t weight_of(const dead_letter& letter) {
    return sizeof letter + letter.explanation.size() + letter.body.size();
}

std::unexpected<error> schema_is_unknown() {
    return fail(error_kind::not_found, "its schema is not known yet");
}

}  // namespace

void treatment::begin_at(std::int64_t offset) {
    obstacle_.reset();
    for (auto stale = letters_.lower_bound(offset); stale != letters_.end(); stale = letters_.erase(stale)) {
        waiting_bytes_ -= weight_of(stale->second);
    }
    while (!filtered_.empty() && filtered_.back().first >= offset) {
        filtered_.pop_back();
    }
    if (!filtered_.empty()) {
        filtered_.back().count = std::min(filtered_.back().count, offset - filtered_.back().first);
    }
}

result<bool> treatment::leaves_alone(const kafka::batch_view& batch, std::size_t bytes_max) {
    if ((flow_.dead_letters.takes_too_large && batch.size > bytes_max) ||
        (editor_ != nullptr && editor_->alters_records())) {
        return false;
    }
    if (editor_ == nullptr || !editor_->mirrors_schemas()) {
        return true;
    }
    // Only its ids can tell that a batch's schemas are on the target. Its bytes still go as they are.
    bool keeps_ids = true;
    bool knows_ids = true;
    TRY(reader_.open(batch));
    for (kafka::record_view record; reader_.next(record);) {
        knows_ids = editor_->knows_ids_of(record) && knows_ids;
        keeps_ids = keeps_ids && editor_->keeps_last_ids();
    }
    TRY(reader_.outcome());
    if (!knows_ids) {
        obstacle_ = {batch.base_offset};
        return schema_is_unknown();
    }
    return keeps_ids;
}

result<bool> treatment::edit(kafka::record_view& record) {
    if (editor_ == nullptr) {
        return true;
    }
    const result<topic_editor::fate> fate = editor_->edit(record, partition_);
    if (!fate && flow_.dead_letters.takes_unreadable) {
        add_letter(dead_letter::of(flow_, record, "unreadable", fate.error().message));
        return false;
    }
    if (!fate || *fate == topic_editor::fate::awaits_schema) {
        obstacle_ = {record.offset, fate ? std::nullopt : std::optional{fate.error()}};
        return fate ? schema_is_unknown() : fail(fate.error());
    }
    if (*fate == topic_editor::fate::kept) {
        return true;
    }
    if (filtered_.empty() || filtered_.back().first + filtered_.back().count != record.offset) {
        filtered_.push_back({record.offset, 0});
    }
    ++filtered_.back().count;
    return false;
}

bool treatment::takes_as_too_large(const shared_bytes& batch, std::int64_t offset, std::size_t bytes_max) {
    if (!flow_.dead_letters.takes_too_large || batch.size() <= bytes_max) {
        return false;
    }
    // The payload is the record as it would have been copied, so it is masked.
    kafka::record_view record;
    const result<kafka::batch_view> made = kafka::batch_view::parse(batch.view());
    if (!made || made->record_count != 1 || !reader_.open(*made) || !reader_.next(record)) {
        return false;
    }
    record.offset = offset;
    add_letter(dead_letter::of(
        flow_, record, "too_large",
        fmt::format("it takes {} bytes, and the copy's max.message.bytes is {}", batch.size(), bytes_max)));
    return true;
}

void treatment::add_letter(dead_letter letter) {
    waiting_bytes_ += weight_of(letter);
    letters_[letter.offset] = std::move(letter);
}

omissions treatment::take_before(std::int64_t position) {
    omissions taken;
    while (!letters_.empty() && letters_.begin()->first < position) {
        waiting_bytes_ -= weight_of(letters_.begin()->second);
        taken.dead_letters.push_back(std::move(letters_.extract(letters_.begin()).mapped()));
    }
    for (kafka::offset_run& run : filtered_) {
        const std::int64_t passed = std::clamp<std::int64_t>(position - run.first, 0, run.count);
        run = {run.first + passed, run.count - passed};
        taken.filtered += passed;
    }
    std::erase_if(filtered_, [](const kafka::offset_run& run) { return run.count == 0; });
    return taken;
}

}  // namespace ferry::replicator
