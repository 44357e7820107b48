#include "checkpoint/control_log.hpp"

#include "checkpoint/record_codec.hpp"

namespace ferry::checkpoint {
namespace {

struct decision_writer {
    stored::Decision& out;

    void operator()(const first_topics& topics) const {
        out.mutable_first_topics()->mutable_partition_counts()->insert(topics.partition_counts.begin(),
                                                                       topics.partition_counts.end());
    }

    void operator()(const flow_layout& layout) const {
        out.mutable_layout()->set_lanes(layout.lanes);
        out.mutable_layout()->set_source_cluster_id(layout.source_cluster_id);
    }

    void operator()(const pause_order& order) const {
        out.mutable_pause()->set_topic(order.topic.value_or(""));
    }

    void operator()(const resume_order& order) const {
        out.mutable_resume()->set_topic(order.topic.value_or(""));
        out.mutable_resume()->set_source_cluster_id(order.source_cluster_id);
    }
};

std::optional<std::string> unless_empty(const std::string& topic) {
    return topic.empty() ? std::nullopt : std::optional{topic};
}

result<decision> load_decision(const stored_record& record) {
    stored::Decision in;
    switch (in.ParseFromString(record.message) ? in.kind_case() : stored::Decision::KIND_NOT_SET) {
        case stored::Decision::kFirstTopics: {
            const auto& counts = in.first_topics().partition_counts();
            return first_topics{{counts.begin(), counts.end()}};
        }
        case stored::Decision::kLayout:
            return flow_layout{in.layout().lanes(), in.layout().source_cluster_id()};
        case stored::Decision::kPause: return pause_order{unless_empty(in.pause().topic())};
        case stored::Decision::kResume:
            return resume_order{unless_empty(in.resume().topic()), in.resume().source_cluster_id()};
        case stored::Decision::KIND_NOT_SET: break;
    }
    return fail(error_kind::malformed, "the record at offset {} does not parse", record.offset);
}

}  // namespace

task<result<>> control_log::catch_up() {
    while (true) {
        const std::int64_t from = next_offset_;
        const auto page = co_await kafka::read_page(target_, log_, from);
        if (!page && kafka::code_of(page.error()) == kafka::error_code::offset_out_of_range) {
            co_return fail(error_kind::malformed, "its records from offset {} on have been deleted", from);
        }
        CO_TRY(page);

        // Another call may have read some of this page meanwhile.
        CO_TRY_ASSIGN(const auto records, records_of(*page, next_offset_));
        if (!records.empty()) {
            auto next = std::make_shared<control_state>(*state_);
            for (const stored_record& record : records) {
                CO_TRY_ASSIGN(const decision made, load_decision(record));
                next->apply(record.offset, made);
            }
            state_ = std::move(next);
        }
        next_offset_ = std::max(next_offset_, page->next_offset);
        if (page->next_offset == from || next_offset_ >= page->last_stable_offset) {
            co_return {};
        }
    }
}

task<result<>> control_log::append(decision next) {
    stored::Decision message;
    std::visit(decision_writer{message}, next);
    const shared_bytes batch = to_batch(message, target_.env().loop.wall_now());
    CO_TRY_ASSIGN(const std::int64_t offset, co_await kafka::append_batch(target_, log_, batch));
    CO_TRY(co_await catch_up());
    if (next_offset_ <= offset) {
        co_return fail(error_kind::in_use, "the decision is written, but cannot be read back yet");
    }
    co_return {};
}

}  // namespace ferry::checkpoint
