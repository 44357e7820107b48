#include "kafka/client/leader_queries.hpp"

#include <variant>

#include "base/async/combinators.hpp"
#include "kafka/wire/delete_records.hpp"
#include "kafka/wire/describe_producers.hpp"
#include "kafka/wire/list_offsets.hpp"
#include "kafka/wire/offset_for_leader_epoch.hpp"

namespace ferry::kafka {
namespace {

// The answers of one leader. It keeps only those to questions that were asked.
template <class T>
struct answer_sheet {
    by_partition<result<T>> answers;

    void enter(const topic_partition& which, error_code code, T value) {
        if (const auto asked = answers.find(which); asked != answers.end()) {
            asked->second = code == error_code::none ? result<T>{std::move(value)} : fail(to_error(code));
        }
    }
};

// A Query says how to add a question to its request, and how to read the reply.
template <class Query, class Question, class Answer = typename Query::answer>
task<by_partition<result<Answer>>> ask_leader(cluster& kafka, node_id leader, Query query,
                                              by_partition<Question> questions) {
    for (const auto& [which, question] : questions) {
        const partition_view* known = kafka.view().partition(which);
        query.add(which, question, known != nullptr ? known->leader_epoch : -1);
    }
    result<typename decltype(query.request)::reply> reply = fail(to_error(error_code::leader_not_available));
    if (leader != no_node) {
        reply = co_await kafka.ask_node(leader, std::move(query.request));
    }
    const error unanswered =
        reply ? error{error_kind::malformed, "the reply omits the partition"} : reply.error();
    answer_sheet<Answer> sheet;
    for (const auto& [which, question] : questions) {
        sheet.answers.emplace(which, fail(unanswered));
    }
    if (reply) {
        for (const auto& topic : reply->topics) {
            Query::read(topic, sheet);
        }
    }
    co_return std::move(sheet.answers);
}

template <class Query, class Question, class Answer = typename Query::answer>
task<by_partition<result<Answer>>> ask_leaders(cluster& kafka, Query query,
                                               by_partition<Question> questions) {
    std::map<node_id, by_partition<Question>> by_leader;
    for (const auto& [which, question] : questions) {
        by_leader[kafka.view().leader_of(which)].emplace(which, question);
    }
    std::vector<task<by_partition<result<Answer>>>> calls;
    calls.reserve(by_leader.size());
    for (auto& [leader, share] : by_leader) {
        calls.push_back(ask_leader(kafka, leader, query, std::move(share)));
    }
    by_partition<result<Answer>> answers;
    for (auto& share : co_await when_all(kafka.env().loop, std::move(calls))) {
        answers.merge(share);
    }
    co_return answers;
}

struct offset_query {
    using answer = std::int64_t;
    wire::list_offsets::request request;

    void add(const topic_partition& which, std::int64_t timestamp, std::int32_t leader_epoch) {
        entry_for(request.topics, which.topic, &wire::list_offsets::request_topic::name)
            .partitions.push_back({which.partition, leader_epoch, timestamp});
    }

    static void read(const wire::list_offsets::response_topic& topic, answer_sheet<answer>& sheet) {
        for (const auto& partition : topic.partitions) {
            sheet.enter({topic.name, partition.partition_index}, partition.error_code, partition.offset);
        }
    }
};

struct epoch_query {
    using answer = epoch_end;
    wire::offset_for_leader_epoch::request request{.replica_id = -1};

    void add(const topic_partition& which, std::int32_t epoch, std::int32_t leader_epoch) {
        entry_for(request.topics, which.topic, &wire::offset_for_leader_epoch::request_topic::topic)
            .partitions.push_back({which.partition, leader_epoch, epoch});
    }

    static void read(const wire::offset_for_leader_epoch::response_topic& topic,
                     answer_sheet<answer>& sheet) {
        for (const auto& partition : topic.partitions) {
            sheet.enter({topic.topic, partition.partition}, partition.error_code,
                        {partition.leader_epoch, partition.end_offset});
        }
    }
};

struct producer_query {
    using answer = std::vector<active_producer>;
    wire::describe_producers::request request;

    void add(const topic_partition& which, std::monostate /*question*/, std::int32_t /*leader_epoch*/) {
        entry_for(request.topics, which.topic, &wire::describe_producers::request_topic::name)
            .partition_indexes.push_back(which.partition);
    }

    static void read(const wire::describe_producers::response_topic& topic, answer_sheet<answer>& sheet) {
        for (const auto& partition : topic.partitions) {
            answer producers;
            for (const auto& producer : partition.active_producers) {
                producers.push_back(
                    {producer.producer_id, producer.producer_epoch, producer.current_txn_start_offset});
            }
            sheet.enter({topic.name, partition.partition_index}, partition.error_code, std::move(producers));
        }
    }
};

struct deletion_query {
    using answer = std::int64_t;
    wire::delete_records::request request;

    void add(const topic_partition& which, std::int64_t offset, std::int32_t /*leader_epoch*/) {
        entry_for(request.topics, which.topic, &wire::delete_records::request_topic::name)
            .partitions.push_back({which.partition, offset});
    }

    static void read(const wire::delete_records::response_topic& topic, answer_sheet<answer>& sheet) {
        for (const auto& partition : topic.partitions) {
            sheet.enter({topic.name, partition.partition_index}, partition.error_code,
                        partition.low_watermark);
        }
    }
};

}  // namespace

task<by_partition<result<std::int64_t>>> list_offsets(cluster& kafka, by_partition<std::int64_t> timestamps,
                                                      isolation level) {
    const offset_query query{{
        .replica_id = -1,
        .isolation_level = std::to_underlying(level),
        .timeout_ms = kafka.broker_timeout_ms(),
    }};
    return ask_leaders(kafka, query, std::move(timestamps));
}

task<result<std::int64_t>> list_offset(cluster& kafka, topic_partition which, std::int64_t timestamp,
                                       isolation level) {
    const auto answers = co_await list_offsets(kafka, {{which, timestamp}}, level);
    co_return answers.at(which);
}

task<by_partition<result<epoch_end>>> find_epoch_ends(cluster& kafka, by_partition<std::int32_t> epochs) {
    return ask_leaders(kafka, epoch_query{}, std::move(epochs));
}

task<by_partition<result<std::vector<active_producer>>>> describe_producers(
    cluster& kafka, std::vector<topic_partition> partitions) {
    by_partition<std::monostate> questions;
    for (topic_partition& which : partitions) {
        questions[std::move(which)];
    }
    return ask_leaders(kafka, producer_query{}, std::move(questions));
}

task<by_partition<result<std::int64_t>>> delete_records_before(cluster& kafka,
                                                               by_partition<std::int64_t> offsets) {
    return ask_leaders(kafka, deletion_query{{.timeout_ms = kafka.broker_timeout_ms()}}, std::move(offsets));
}

}  // namespace ferry::kafka
