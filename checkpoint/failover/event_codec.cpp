#include "checkpoint/failover/event_codec.hpp"

#include "checkpoint/failover/events.pb.h"
#include "checkpoint/record_codec.hpp"

namespace ferry::checkpoint {
namespace events {
namespace {

template <class Enum>
Enum as(std::int64_t number) {
    return static_cast<Enum>(number);
}

std::optional<wall_time> time_if(bool is_there, std::int64_t millis) {
    return is_there ? std::optional{wall_time_from_millis(millis)} : std::nullopt;
}

template <class Field>
auto listed(const Field& field) {
    return std::vector(field.begin(), field.end());
}

template <class Values, class Field>
void list(const Values& values, Field* field) {
    field->Add(values.begin(), values.end());
}

void put(const finding& found, stored::Finding& out) {
    out.set_level(std::to_underlying(found.level));
    out.set_code(found.code);
    out.set_text(found.text);
}

finding get(const stored::Finding& in) {
    return {as<severity>(in.level()), in.code(), in.text()};
}

void put(const scoped_topic& topic, stored::ScopedTopic& out) {
    out.set_name(topic.name);
    out.set_copy(topic.copy);
    out.set_local(topic.local);
    out.set_partitions(topic.partitions);
}

scoped_topic get(const stored::ScopedTopic& in) {
    return {in.name(), in.copy(), in.local(), in.partitions()};
}

void put(const partition_row& row, stored::PartitionRow& out) {
    out.set_topic(row.source.topic);
    out.set_partition(row.source.partition);
    out.set_source_topic_id(store_id(row.source_topic_id));
    out.set_position(row.position);
    out.set_source_end(row.source_end);
    out.set_target_end(row.target_end);
    out.set_local_end(row.local_end);
    out.set_stranded_from(row.stranded_from);
    out.set_stranded(row.stranded);
    if (row.caught_up) {
        out.set_caught_up(to_millis(*row.caught_up));
    }
    if (row.expires) {
        out.set_expires(to_millis(*row.expires));
    }
    out.set_halted(row.halted);
}

partition_row get(const stored::PartitionRow& in) {
    return {
        .source = {in.topic(), in.partition()},
        .source_topic_id = load_id(in.source_topic_id()),
        .position = in.position(),
        .source_end = in.source_end(),
        .target_end = in.target_end(),
        .local_end = in.local_end(),
        .stranded_from = in.stranded_from(),
        .stranded = in.stranded(),
        .caught_up = time_if(in.has_caught_up(), in.caught_up()),
        .expires = time_if(in.has_expires(), in.expires()),
        .halted = in.halted(),
    };
}

void put(const group_row& row, stored::GroupRow& out) {
    out.set_name(row.name);
    out.set_left_alone(row.left_alone);
    out.set_reread_at_most(row.reread_at_most);
    for (const offset_row& offset : row.offsets) {
        stored::OffsetRow& next = *out.add_offsets();
        next.set_topic(offset.source.topic);
        next.set_partition(offset.source.partition);
        next.set_on_source(offset.on_source);
        next.set_on_target(offset.on_target);
    }
}

group_row get(const stored::GroupRow& in) {
    group_row row{in.name(), in.left_alone(), in.reread_at_most()};
    for (const stored::OffsetRow& offset : in.offsets()) {
        row.offsets.push_back({{offset.topic(), offset.partition()}, offset.on_source(), offset.on_target()});
    }
    return row;
}

void put(const topic_fence& fence, stored::TopicFence& out) {
    out.set_topic(fence.topic);
    out.set_kind(std::to_underlying(fence.kind));
    out.mutable_settings()->insert(fence.settings.begin(), fence.settings.end());
    for (const kafka::acl& entry : fence.acls) {
        stored::FenceAcl& next = *out.add_acls();
        next.set_principal(entry.principal);
        next.set_operation(std::to_underlying(entry.operation));
        next.set_permission(std::to_underlying(entry.permission));
    }
    out.set_phase(std::to_underlying(fence.phase));
}

topic_fence get(const stored::TopicFence& in) {
    topic_fence fence{.topic = in.topic(),
                      .kind = as<fence_kind>(in.kind()),
                      .settings = {in.settings().begin(), in.settings().end()},
                      .phase = as<fence_phase>(in.phase())};
    for (const stored::FenceAcl& entry : in.acls()) {
        fence.acls.push_back({.name = in.topic(),
                              .principal = entry.principal(),
                              .operation = as<kafka::acl_operation>(entry.operation()),
                              .permission = as<kafka::acl_permission>(entry.permission())});
    }
    return fence;
}

void put(const handed_topic& topic, stored::HandedTopic& out) {
    out.set_name(topic.name);
    out.set_refills(topic.refills);
    list(topic.starts, out.mutable_starts());
    list(topic.passed, out.mutable_passed());
}

handed_topic get(const stored::HandedTopic& in) {
    return {in.name(), in.refills(), listed(in.starts()), listed(in.passed())};
}

template <class Value, class Field>
void put_all(const std::vector<Value>& values, Field* field) {
    for (const Value& value : values) {
        put(value, *field->Add());
    }
}

template <class Field>
auto get_all(const Field& field) {
    std::vector<decltype(get(field.Get(0)))> values;
    values.reserve(field.size());
    for (const auto& message : field) {
        values.push_back(get(message));
    }
    return values;
}

void put(const operation_request& request, stored::FailoverEvent& event) {
    stored::OperationRequest& out = *event.mutable_request();
    out.set_kind(std::to_underlying(request.kind));
    out.set_request_id(request.request_id);
    out.set_caller(request.caller);
    out.set_runner(request.runner);
    out.set_asked(to_millis(request.asked));
    if (request.deadline) {
        out.set_deadline(to_millis(*request.deadline));
    }
    for (const step_kind step : request.plan) {
        out.add_plan(std::to_underlying(step));
    }
    out.set_source_cluster_id(request.source_cluster_id);
    out.set_target_cluster_id(request.target_cluster_id);
    out.set_is_whole(request.is_whole);
    put_all(request.topics, out.mutable_topics());
    list(request.groups, out.mutable_groups());
    out.set_reverse_flow(request.reverse.name);
    out.set_reverse_journal(request.reverse.journal_topic);
    out.set_reverse_is_derived(request.reverse.is_derived);
    out.set_producers_stopped(request.producers_stopped);
    out.set_keeps_groups(request.keeps_groups);
    out.set_choice(std::to_underlying(request.choice));
    put_all(request.findings, out.mutable_findings());
    put_all(request.partitions, out.mutable_partitions());
}

operation_request get(const stored::OperationRequest& in) {
    operation_request request{
        .kind = as<operation_kind>(in.kind()),
        .request_id = in.request_id(),
        .caller = in.caller(),
        .runner = in.runner(),
        .asked = wall_time_from_millis(in.asked()),
        .deadline = time_if(in.has_deadline(), in.deadline()),
        .source_cluster_id = in.source_cluster_id(),
        .target_cluster_id = in.target_cluster_id(),
        .is_whole = in.is_whole(),
        .topics = get_all(in.topics()),
        .groups = listed(in.groups()),
        .reverse = {in.reverse_flow(), in.reverse_journal(), in.reverse_is_derived()},
        .producers_stopped = in.producers_stopped(),
        .keeps_groups = in.keeps_groups(),
        .choice = as<rescue_choice>(in.choice()),
        .findings = get_all(in.findings()),
        .partitions = get_all(in.partitions()),
    };
    for (const std::uint32_t step : in.plan()) {
        request.plan.push_back(as<step_kind>(step));
    }
    return request;
}

void put(const progress_note& note, stored::FailoverEvent& event) {
    stored::ProgressNote& out = *event.mutable_progress();
    out.set_operation(note.operation);
    out.set_runner(note.runner);
    out.set_waiting_for(note.waiting_for);
    if (note.step) {
        stored::StepRecord& step = *out.mutable_step();
        step.set_kind(std::to_underlying(note.step->kind));
        step.set_began(to_millis(note.step->began));
        step.set_ended(to_millis(note.step->ended));
        step.set_note(note.step->note);
    }
    put_all(note.report.findings, out.mutable_findings());
    put_all(note.report.partitions, out.mutable_partitions());
    put_all(note.report.groups, out.mutable_groups());
    list(note.report.bystanders, out.mutable_bystanders());
    if (note.ends) {
        out.set_ends(to_millis(*note.ends));
    }
}

progress_note get(const stored::ProgressNote& in) {
    progress_note note{
        .operation = in.operation(),
        .runner = in.runner(),
        .waiting_for = in.waiting_for(),
        .report = {get_all(in.findings()), get_all(in.partitions()), get_all(in.groups()),
                   listed(in.bystanders())},
        .ends = time_if(in.has_ends(), in.ends()),
    };
    if (in.has_step()) {
        note.step = {as<step_kind>(in.step().kind()), wall_time_from_millis(in.step().began()),
                     wall_time_from_millis(in.step().ended()), in.step().note()};
    }
    return note;
}

void put(const claim_order& order, stored::FailoverEvent& event) {
    stored::ClaimOrder& out = *event.mutable_claim();
    out.set_operation(order.operation);
    out.set_runner(order.runner);
    out.set_last_heard(order.last_heard);
}

void put(const abandon_order& order, stored::FailoverEvent& event) {
    stored::AbandonOrder& out = *event.mutable_abandon();
    out.set_operation(order.operation);
    out.set_verdict(std::to_underlying(order.verdict));
    out.set_reason(order.reason);
}

void put(const fence_note& note, stored::FailoverEvent& event) {
    stored::FenceNote& out = *event.mutable_fence();
    out.set_operation(note.operation);
    put_all(note.raised, out.mutable_raised());
    list(note.topics, out.mutable_topics());
    out.set_phase(std::to_underlying(note.phase));
}

void put(const recount_order& /*order*/, stored::FailoverEvent& event) {
    event.set_recount(true);
}

void put(const stranded_note& note, stored::FailoverEvent& event) {
    stored::StrandedNote& out = *event.mutable_stranded();
    out.set_as_of(note.as_of);
    list(note.topics, out.mutable_topics());
    put_all(note.partitions, out.mutable_partitions());
}

void put(const pass_over_order& order, stored::FailoverEvent& event) {
    put_all(order.partitions, event.mutable_pass_over()->mutable_partitions());
}

void put(const opposite_note& note, stored::FailoverEvent& event) {
    stored::OppositeNote& out = *event.mutable_opposite();
    out.set_asks(std::to_underlying(note.asks));
    out.set_key(note.key);
    out.set_is_whole(note.is_whole);
    put_all(note.topics, out.mutable_topics());
    list(note.bystanders, out.mutable_bystanders());
    put_all(note.fences, out.mutable_fences());
    out.set_has_lifted_fences(note.has_lifted_fences);
}

result<failover_event> get(const stored::FailoverEvent& in) {
    using stored::FailoverEvent;
    switch (in.kind_case()) {
        case FailoverEvent::kRequest: return get(in.request());
        case FailoverEvent::kProgress: return get(in.progress());
        case FailoverEvent::kClaim:
            return claim_order{in.claim().operation(), in.claim().runner(), in.claim().last_heard()};
        case FailoverEvent::kAbandon:
            return abandon_order{in.abandon().operation(), as<operation_state>(in.abandon().verdict()),
                                 in.abandon().reason()};
        case FailoverEvent::kFence:
            return fence_note{in.fence().operation(), get_all(in.fence().raised()),
                              listed(in.fence().topics()), as<fence_phase>(in.fence().phase())};
        case FailoverEvent::kRecount: return recount_order{};
        case FailoverEvent::kStranded:
            return stranded_note{in.stranded().as_of(), listed(in.stranded().topics()),
                                 get_all(in.stranded().partitions())};
        case FailoverEvent::kPassOver: return pass_over_order{get_all(in.pass_over().partitions())};
        case FailoverEvent::kOpposite: {
            const stored::OppositeNote& note = in.opposite();
            return opposite_note{as<opposite_note::kind>(note.asks()),
                                 note.key(),
                                 note.is_whole(),
                                 get_all(note.topics()),
                                 listed(note.bystanders()),
                                 get_all(note.fences()),
                                 note.has_lifted_fences()};
        }
        case FailoverEvent::KIND_NOT_SET: break;
    }
    return fail(error_kind::malformed, "a record about a failover does not parse");
}

}  // namespace
}  // namespace events

std::string encode_event(const failover_event& event) {
    stored::FailoverEvent out;
    std::visit([&](const auto& kind) { events::put(kind, out); }, event);
    return out.SerializeAsString();
}

result<failover_event> decode_event(const std::string& bytes) {
    stored::FailoverEvent in;
    if (!in.ParseFromString(bytes)) {
        in.Clear();
    }
    return events::get(in);
}

}  // namespace ferry::checkpoint
