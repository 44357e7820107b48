#include "checkpoint/control_log.hpp"

#include "checkpoint/acl_codec.hpp"
#include "checkpoint/failover/event_codec.hpp"
#include "checkpoint/record_codec.hpp"

namespace ferry::checkpoint {
namespace {

struct decision_writer {
    stored::Decision& out;

    void operator()(const failover_event& event) const { out.set_failover(encode_event(event)); }

    void operator()(const first_topics& topics) const {
        out.mutable_first_topics()->mutable_partition_counts()->insert(topics.partition_counts.begin(),
                                                                       topics.partition_counts.end());
    }

    void operator()(const flow_layout& layout) const {
        out.mutable_layout()->set_lanes(layout.lanes);
        out.mutable_layout()->set_source_cluster_id(layout.source_cluster_id);
        out.mutable_layout()->set_is_derived(layout.is_derived);
    }

    void operator()(const lanes_raised& raise) const { out.set_lanes_raised(raise.lanes); }

    void operator()(const pause_order& order) const {
        out.mutable_pause()->set_topic(order.topic.value_or(""));
    }

    void operator()(const copies_note& note) const {
        for (const auto& [topic, origin] : note.by_target_topic) {
            stored::Copy& copy = *out.mutable_copies()->add_copies();
            copy.set_target_topic(topic);
            copy.set_keeps_name(origin.keeps_name);
            copy.set_takes_over(origin.takes_over);
            copy.set_is_heartbeats(origin.is_heartbeats);
            copy.set_source_topic(origin.source_topic);
            copy.mutable_origins()->Add(origin.clusters.begin(), origin.clusters.end());
        }
    }

    void operator()(const acl_note& note) const { store(note, *out.mutable_acls()); }
    void operator()(const producer_note& note) const { out.set_producer_id(note.id); }

    void operator()(const reseed_order& order) const {
        out.mutable_reseed()->set_topic(order.topic);
        out.mutable_reseed()->set_target_topic_id(store_id(order.target_topic_id));
    }

    void operator()(const retire_order& order) const {
        out.mutable_retire()->set_topic(order.topic.value_or(""));
    }

    void operator()(const resume_order& order) const {
        out.mutable_resume()->set_topic(order.topic.value_or(""));
        out.mutable_resume()->set_source_cluster_id(order.source_cluster_id);
    }
};

std::optional<std::string> unless_empty(const std::string& topic) {
    return topic.empty() ? std::nullopt : std::optional{topic};
}

copies_note load_copies(const stored::Copies& in) {
    copies_note note;
    for (const stored::Copy& copy : in.copies()) {
        note.by_target_topic[copy.target_topic()] = {copy.keeps_name(),
                                                     {copy.origins().begin(), copy.origins().end()},
                                                     copy.source_topic(),
                                                     copy.takes_over(),
                                                     copy.is_heartbeats()};
    }
    return note;
}

result<decision> load_decision(const stored_record& record) {
    stored::Decision in;
    switch (in.ParseFromString(record.message) ? in.kind_case() : stored::Decision::KIND_NOT_SET) {
        case stored::Decision::kFirstTopics: {
            const auto& counts = in.first_topics().partition_counts();
            return first_topics{{counts.begin(), counts.end()}};
        }
        case stored::Decision::kLayout:
            return flow_layout{in.layout().lanes(), in.layout().source_cluster_id(),
                               in.layout().is_derived()};
        case stored::Decision::kFailover: {
            TRY_ASSIGN(failover_event event, decode_event(in.failover()));
            return event;
        }
        case stored::Decision::kLanesRaised: return lanes_raised{in.lanes_raised()};
        case stored::Decision::kPause: return pause_order{unless_empty(in.pause().topic())};
        case stored::Decision::kResume:
            return resume_order{unless_empty(in.resume().topic()), in.resume().source_cluster_id()};
        case stored::Decision::kAcls: return load(in.acls());
        case stored::Decision::kCopies: return load_copies(in.copies());
        case stored::Decision::kProducerId: return producer_note{in.producer_id()};
        case stored::Decision::kReseed:
            return reseed_order{in.reseed().topic(), load_id(in.reseed().target_topic_id())};
        case stored::Decision::kRetire: return retire_order{unless_empty(in.retire().topic())};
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
