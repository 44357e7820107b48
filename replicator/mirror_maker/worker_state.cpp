#include "replicator/mirror_maker/worker_state.hpp"

#include <algorithm>

#include "kafka/client/log_access.hpp"
#include "kafka/records/record_reader.hpp"
#include "kafka/wire/describe_groups.hpp"

namespace ferry::replicator {
namespace {

template <class Take>
result<> take_keyed_records(const kafka::log_page& page, std::int64_t from, const Take& take) {
    kafka::codec_set codecs;
    kafka::record_reader reader{codecs};
    for (const kafka::batch_view& batch : page.batches) {
        TRY(reader.open(batch));
        for (kafka::record_view record; reader.next(record);) {
            if (record.offset >= from && record.key) {
                take({std::string{as_text(*record.key)},
                      record.value ? std::optional{std::string{as_text(*record.value)}} : std::nullopt});
            }
        }
        TRY(reader.outcome());
    }
    return {};
}

}  // namespace

task<result<>> worker_state::read_new_records(std::string topic, record_taker take) {
    CO_TRY(co_await target_.refresh({topic}));
    const kafka::topic_view* const seen = target_.view().topic(topic);
    if (seen == nullptr) {
        co_return {};
    }
    CO_TRY(kafka::check(seen->problem));
    kafka::by_partition<std::int64_t> earliest;
    kafka::by_partition<std::int64_t> latest;
    for (std::int32_t number = 0; number < std::ssize(seen->partitions); ++number) {
        earliest[{topic, number}] = kafka::earliest_offset;
        latest[{topic, number}] = kafka::latest_offset;
    }
    constexpr auto level = kafka::isolation::read_committed;
    const auto starts = co_await kafka::list_offsets(target_, std::move(earliest), level);
    for (const auto& [which, listed] : co_await kafka::list_offsets(target_, std::move(latest), level)) {
        CO_TRY_ASSIGN(const std::int64_t start, starts.at(which));
        CO_TRY_ASSIGN(const std::int64_t end, listed);
        std::int64_t& next = read_to_[which];
        for (next = std::max(next, start); next < end;) {
            CO_TRY_ASSIGN(const kafka::log_page page, co_await kafka::read_page(target_, which, next));
            CO_TRY(take_keyed_records(page, next, take));
            if (std::exchange(next, page.next_offset) == page.next_offset) {
                co_return fail(error_kind::in_use, "its end cannot be read yet");
            }
        }
    }
    co_return {};
}

task<result<>> worker_state::read_positions() {
    const checkpoint::mirror_maker::progress_owner owner{names_.connector, names_.source_alias};
    const result<> read = co_await read_new_records(names_.offsets_topic, [&](const auto& record) {
        if (const auto progress = read_progress(owner, record)) {
            saved_[progress->source] = progress->last_copied;
        }
    });
    if (!read) {
        co_return fail(read.error().kind, "MirrorMaker 2's positions in {} cannot be read on {}: {}{}",
                       names_.offsets_topic, target_.alias(), read.error().message,
                       read.error().kind == error_kind::denied ? ". Grant ferry Read on that topic" : "");
    }
    co_return {};
}

std::optional<std::int64_t> worker_state::saved(const kafka::topic_partition& source) const {
    const auto found = saved_.find(source);
    return found == saved_.end() ? std::nullopt : found->second;
}

task<result<>> worker_state::read_assignment() {
    const result<> read = co_await read_running_tasks();
    if (!read && !kafka::is_withheld(read.error()) && read.error().kind != error_kind::not_found) {
        co_return fail(read.error().within("MirrorMaker 2's tasks cannot be read"));
    }
    blindness_.reset();
    if (!read) {
        blindness_ = fmt::format(
            "Only new records in a copy show that MirrorMaker 2 still runs: its tasks cannot be read from "
            "the topic {} "
            "and the group {} on {} ({}).",
            names_.config_topic, names_.worker_group, target_.alias(), read.error().message);
    }
    co_return {};
}

task<result<>> worker_state::read_running_tasks() {
    is_running_ = false;
    CO_TRY(co_await target_.refresh({names_.config_topic}));
    if (target_.view().topic(names_.config_topic) == nullptr) {
        co_return fail(error_kind::not_found, "there is no such topic");
    }
    CO_TRY_ASSIGN(is_running_, co_await has_workers());
    if (is_running_) {
        CO_TRY(co_await read_new_records(names_.config_topic,
                                         [this](const auto& record) { tasks_.apply(record); }));
        topics_ = tasks_.topics();
    }
    co_return {};
}

task<result<bool>> worker_state::has_workers() {
    const kafka::coordinator_key key{kafka::coordinator_kind::group, names_.worker_group};
    CO_TRY_ASSIGN(const auto reply, co_await target_.ask_coordinator(
                                        key, kafka::wire::describe_groups::request{.groups = {key.name}}));
    if (reply.groups.empty()) {
        co_return fail(error_kind::malformed, "the reply omits the group");
    }
    const auto& group = reply.groups.front();
    if (group.error_code != kafka::error_code::none &&
        group.error_code != kafka::error_code::group_id_not_found) {
        target_.forget_coordinator(key);
        co_return fail(kafka::to_error(group.error_code));
    }
    co_return !group.members.empty();
}

}  // namespace ferry::replicator
