#include <algorithm>

#include "base/text/nearest.hpp"
#include "replicator/failover/readiness/assessment.hpp"
#include "replicator/selection/topic_selector.hpp"

namespace ferry::replicator {
namespace {

bool is_on_the_target(const assessment& check, const std::string& topic) {
    const checkpoint::topic_standing& stands = check.context.failover().standing(topic);
    return stands.promoted_by != 0 && !(check.is_forced() && stands.may_have_left);
}

// The flow's topics, with their numbers of partitions. A planned failover also waits for those that the
// source has and the lanes have yet to take on.
std::map<std::string, std::int32_t> topics_in_motion(const assessment& check) {
    const failover_context& context = check.context;
    std::map<std::string, std::int32_t> counts;
    for (const checkpoint::partition_record* record : context.offsets.records()) {
        if (!record->source_deleted && context.target.view().topic(record->target_topic) != nullptr) {
            std::int32_t& count = counts[record->source.topic];
            count = std::max(count, record->source.partition + 1);
        }
    }
    if (!check.is_forced() && context.source.view().cluster_id == context.control()->source_cluster_id()) {
        counts.clear();
        for (const auto& [name, topic] : context.source.view().topics) {
            counts[name] = static_cast<std::int32_t>(topic.partitions.size());
        }
    }
    const topic_selector selector{context.flow};
    std::erase_if(counts, [&](const auto& entry) {
        const std::string& name = entry.first;
        const checkpoint::topic_standing& stands = context.failover().standing(name);
        const bool is_left_out = context.host.plan()->left_out.contains(name) &&
                                 !context.failover().is_stopped(name) && !stands.is_held;
        return !selector.select(name).selected || selector.is_heartbeats(name) || is_left_out ||
               is_on_the_target(check, name) || (context.flow.is_derived && !stands.is_handed);
    });
    return counts;
}

scoped_topic describe_topic(const failover_context& context, const std::string& name,
                            std::int32_t partitions) {
    const topic_selector selector{context.flow};
    scoped_topic topic{name, selector.target_name(name), selector.target_name(name), partitions};
    if (context.flow.naming == topic_naming::prefix) {
        const checkpoint::copy_origin* origin = context.control()->origin_of(topic.copy);
        const bool is_relayed = origin != nullptr && origin->clusters.size() > 1;
        topic.local = is_relayed ? "" : topic.copy.substr(context.flow.prefix().size());
    }
    return topic;
}

// Along a configured flow, only what the other flow has failed over comes back.
std::vector<std::string> topics_to_fail_back(assessment& check) {
    const failover_context& context = check.context;
    const auto other =
        std::ranges::find(context.flow.opposites, check.order.fails_back, &opposite_flow::name);
    const shared_control opposite =
        other == context.flow.opposites.end() ? nullptr : context.opposite(other->journal_topic);
    std::vector<std::string> topics;
    if (!opposite) {
        return topics;
    }
    for (const auto& [number, promoted] : opposite->failover().promotions()) {
        const shared_operation by = opposite->failover().find(number);
        const auto is_asked_for = [&](const scoped_topic& topic) {
            return check.order.topics.empty() || std::ranges::count(check.order.topics, topic.name) > 0;
        };
        if (by->request.reverse.journal_topic != context.flow.journal_topic ||
            std::ranges::none_of(promoted, is_asked_for)) {
            continue;
        }
        if (!context.failover().was_handed(by->key())) {
            check.note(severity::blocker, "not_reversed",
                       fmt::format("{} does not copy {} yet. See `ferry status {}`.", context.flow.name,
                                   a_few_of(names_of(promoted)), check.order.fails_back));
            continue;
        }
        for (const scoped_topic& topic : promoted) {
            if (topic.is_reversible()) {
                topics.push_back(topic.local);
            }
        }
    }
    return topics;
}

result<> check_named(const assessment& check, const std::vector<std::string>& known,
                     std::string_view otherwise) {
    for (const std::string& name : check.order.topics) {
        if (std::ranges::count(known, name) == 0) {
            return fail(error_kind::not_found, "\"{}\" {}; {}", name, otherwise, suggestion(name, known));
        }
    }
    return {};
}

// Whether no flow has filled this selected topic of the source, and this flow would copy it.
bool is_applications_own(const failover_context& context, const std::string& topic) {
    const auto has_filled_it = [&](const inbound_flow& flow) {
        return flow.control->origin_of(topic) != nullptr;
    };
    const checkpoint::topic_standing& stands = context.failover().standing(topic);
    return std::ranges::none_of(context.journals.flows(), has_filled_it) &&
           !context.control()->retired_topics().contains(topic) &&
           (!context.flow.is_derived || (stands.is_handed && stands.promoted_by == 0));
}

void check_other_writers(assessment& check) {
    const failover_context& context = check.context;
    for (const scoped_topic& topic : check.draft.request.topics) {
        const inbound_flow* writer = context.writer_of(topic.name);
        const bool is_foreign = writer != nullptr &&
                                writer->control->source_cluster_id() != check.draft.request.target_cluster_id;
        if (topic.local.empty() ? !check.draft.request.is_whole : is_foreign) {
            check.note(check.unless_forced(), "written_by_another_flow",
                       fmt::format("{} is a copy that another flow writes on {}. Fail that flow over, or "
                                   "leave the topic out.",
                                   topic.name, context.source.alias()));
        }
    }
}

}  // namespace

result<> choose_failover_scope(assessment& check) {
    const failover_context& context = check.context;
    checkpoint::operation_request& request = check.draft.request;
    const std::map<std::string, std::int32_t> moving = topics_in_motion(check);
    for (const std::string& name : check.order.topics) {
        if (is_on_the_target(check, name)) {
            return fail(error_kind::refused, "{} is failed over already. See `ferry status {}`", name,
                        context.flow.name);
        }
    }
    if (moving.empty()) {
        return fail(error_kind::refused, "{} {}. See `ferry status {}`", context.flow.name,
                    context.failover().promotions().empty() ? "copies no topic" : "is failed over already",
                    context.flow.name);
    }
    TRY(check_named(check, names_in(moving),
                    fmt::format("is not a topic that {} copies", context.flow.name)));

    std::vector<std::string> names = check.order.topics;
    request.is_whole = names.empty();
    if (check.order.kind == operation_kind::failback) {
        const std::vector<std::string> promoted = topics_to_fail_back(check);
        request.is_whole = request.is_whole && context.flow.is_derived;
        names = names.empty() ? promoted : names;
    }
    for (const auto& [name, partitions] : moving) {
        if (request.is_whole || std::ranges::count(names, name) > 0) {
            request.topics.push_back(describe_topic(context, name, partitions));
        }
    }
    if (request.topics.empty() && check.draft.findings.empty()) {
        return fail(error_kind::refused, "{} is not failed over", check.order.fails_back);
    }
    check_other_writers(check);
    return {};
}

std::vector<std::string> outside_scope(const failover_context& context, const operation& subject) {
    const topic_selector selector{context.flow};
    const std::int32_t promoted_by = subject.done(step_kind::promote) ? subject.number : 0;
    std::vector<std::string> names;
    for (const auto& [name, topic] : context.source.view().topics) {
        if (context.failover().standing(name).promoted_by != promoted_by) {
            continue;
        }
        const scoped_topic* scoped = subject.topic(name);
        const bool has_grown = scoped != nullptr && std::ssize(topic.partitions) > scoped->partitions &&
                               context.writer_of(name) == nullptr;
        const bool is_new = scoped == nullptr && subject.request.is_whole && selector.select(name).selected &&
                            !selector.is_heartbeats(name) && is_applications_own(context, name);
        if (has_grown || is_new) {
            names.push_back(name);
        }
    }
    return names;
}

result<> choose_promoted_scope(assessment& check) {
    scoped_topics& topics = check.draft.request.topics;
    for (const auto& [number, promoted] : check.context.failover().promotions()) {
        topics.insert(topics.end(), promoted.begin(), promoted.end());
    }
    if (topics.empty()) {
        return fail(error_kind::refused, "{} is not failed over", check.context.flow.name);
    }
    TRY(check_named(check, names_of(topics), "is not failed over"));
    std::erase_if(topics, [&](const scoped_topic& topic) {
        return !check.order.topics.empty() && std::ranges::count(check.order.topics, topic.name) == 0;
    });
    std::ranges::sort(topics, {}, &scoped_topic::name);
    return {};
}

}  // namespace ferry::replicator
