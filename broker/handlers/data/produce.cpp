#include "kafka/wire/produce.hpp"

#include "base/async/combinators.hpp"
#include "broker/handlers/permitted_topic.hpp"
#include "broker/handlers/topic_services.hpp"

namespace ferry::broker {
namespace {

// Checking compressed batches takes time, and one request can hold thousands.
constexpr duration validation_slice = 2ms;

// One partition's part of a request, on its way from a checked batch to a place in the log.
struct partition_write {
    wire::produce::response_partition* reply = nullptr;
    std::shared_ptr<partition> replica;
    stored_batch batch;
    outcome<write_ticket> ticket;
};

// Producers know fewer codes than the coordinator's other clients, and retry only some.
refusal translate_admission(error_code code, std::int16_t version) {
    switch (code) {
        case error_code::producer_fenced: return {error_code::invalid_producer_epoch};
        case error_code::transaction_abortable:
        case error_code::invalid_txn_state:
            return {version >= 11 ? code : error_code::invalid_txn_state,
                    "The partition was not added to the transaction."};
        case error_code::concurrent_transactions:
            if (version >= 12) {
                return {code};
            }
            [[fallthrough]];
        case error_code::coordinator_load_in_progress:
        case error_code::coordinator_not_available:
        case error_code::not_coordinator:
            return {error_code::not_enough_replicas,
                    fmt::format("The transaction cannot be checked yet: {}.", kafka::name_of(code))};
        default: return {code};
    }
}

class produce_operation {
public:
    produce_operation(topic_services& node, caller sender, std::int16_t version,
                      const wire::produce::request& request)
        : node_{node}, sender_{sender}, version_{version}, request_{request} {}

    // Gives every batch its place in its log, or refuses it.
    task<> place_batches() {
        std::vector<task<>> admissions;
        writes_.reserve(prepare_reply());
        const outcome<> owns_id = may_use_transactional_id();
        instant slice_end = node_.env.loop.now() + validation_slice;
        for (std::size_t t = 0; t < request_.topic_data.size(); ++t) {
            const auto& topic = request_.topic_data[t];
            const outcome<> allowed = owns_id ? may_write(topic) : owns_id;
            for (std::size_t p = 0; p < topic.partition_data.size(); ++p) {
                partition_write& write = writes_.emplace_back(&reply_.responses[t].partition_responses[p]);
                if (const outcome<> checked =
                        allowed ? check(topic, topic.partition_data[p], write) : allowed;
                    !checked) {
                    write.ticket = std::unexpected(checked.error());
                } else if (needs_admission(write)) {
                    admissions.push_back(admit_and_append(write));
                } else {
                    append(write);
                }
                if (node_.env.loop.now() > slice_end) {
                    co_await node_.env.loop.yield();
                    slice_end = node_.env.loop.now() + validation_slice;
                }
            }
        }
        if (!admissions.empty()) {
            co_await when_all(node_.env.loop, std::move(admissions));
        }
    }

    task<wire::produce::response> await_writes() {
        const instant deadline = node_.env.loop.now() + std::chrono::milliseconds{request_.timeout_ms};
        for (partition_write& write : writes_) {
            const outcome<std::int64_t> written = co_await await_write(write.ticket, deadline);
            auto& reply = *write.reply;
            put_outcome(reply, written);
            if (reply.error_code == error_code::kafka_storage_error && version_ < 4) {
                reply.error_code =
                    error_code::not_leader_or_follower;  // The nearest that such a client retries.
            }
            reply.base_offset = written.value_or(-1);
            if (write.replica) {
                reply.log_start_offset = write.replica->start_offset();
            }
            if (written && write.replica->topic().config.log_append_time) {
                reply.log_append_time_ms = write.ticket->timestamp;
            }
        }
        co_return std::move(reply_);
    }

private:
    // Gives the number of partitions.
    std::size_t prepare_reply() {
        std::size_t count = 0;
        for (const auto& topic : request_.topic_data) {
            auto& answered = reply_.responses.emplace_back(topic.name, topic.topic_id);
            for (const auto& data : topic.partition_data) {
                answered.partition_responses.push_back({.index = data.index});
            }
            count += topic.partition_data.size();
        }
        return count;
    }

    // As in Kafka, the id matters only if a batch belongs to a transaction.
    [[nodiscard]] outcome<> may_use_transactional_id() const {
        const auto is_transactional = [](const wire::produce::request_partition& data) {
            const auto header = kafka::read_batch_header(data.records.view());
            return header && header->producer.transactional;
        };
        const auto has_one = [&](const auto& topic) {
            return std::ranges::any_of(topic.partition_data, is_transactional);
        };
        if (!request_.transactional_id || std::ranges::none_of(request_.topic_data, has_one)) {
            return {};
        }
        return sender_.needs(acl_operation::write, resource::transactional_id(*request_.transactional_id));
    }

    [[nodiscard]] outcome<> may_write(const wire::produce::request_topic& topic) const {
        TRY(permitted_topic(node_.cluster.image(), sender_, acl_operation::write, topic, version_ >= 13));
        return {};
    }

    outcome<> check(const wire::produce::request_topic& topic, const wire::produce::request_partition& data,
                    partition_write& write) {
        TRY_ASSIGN(auto replica, version_ >= 13 ? node_.partitions.find_replica(topic.topic_id, data.index)
                                                : node_.partitions.find_replica(topic.name, data.index));
        if (request_.acks < -1 || request_.acks > 1) {
            return refuse(error_code::invalid_required_acks);
        }
        if (is_internal_topic(replica->topic().name)) {
            return refuse(error_code::invalid_topic_exception, "Only the broker writes to {}.",
                          replica->topic().name);
        }
        write.replica = std::move(replica);

        const kafka::batch_header header =
            kafka::read_batch_header(data.records.view()).value_or(kafka::batch_header{});
        if (const outcome<> serving = write.replica->check_serving(); !serving) {
            // It may lead by the time the next batch comes, which must not overtake this one.
            write.replica->expect_retry(header.producer);
            return serving;
        }
        if (header.codec == kafka::compression::zstd && version_ < 7) {
            return refuse(error_code::unsupported_compression_type, "zstd needs Produce version 7.");
        }
        if (header.producer.transactional && !request_.transactional_id) {
            return refuse(error_code::transactional_id_authorization_failed);
        }

        std::vector<record_fault> faults;
        auto batch = node_.validator.validate(data.records, write.replica->topic().config,
                                              to_millis(node_.env.loop.wall_now()), faults);
        for (record_fault& fault : faults) {
            write.reply->record_errors.push_back({fault.index, std::move(fault.message)});
        }
        if (header.producer.transactional && code_of(batch) == error_code::message_too_large) {
            write.replica->expect_retry(header.producer);  // The client splits the batch, and sends it again.
        }
        TRY_ASSIGN(write.batch, std::move(batch));
        return {};
    }

    static bool needs_admission(const partition_write& write) {
        const kafka::producer_stamp& producer = write.batch.header.producer;
        const producer_table& known = write.replica->producers();
        return producer.transactional && known.check_epoch(producer) &&
               !known.in_transaction(producer.id, producer.epoch);
    }

    task<> admit_and_append(partition_write& write) {
        const kafka::producer_stamp producer = write.batch.header.producer;
        const auto markers_seen = [&] {
            const producer_state* state = write.replica->producers().find(producer.id);
            return state == nullptr ? 0 : state->markers_seen;
        };
        const std::int32_t leader_epoch = write.replica->leader_epoch();
        // If a marker arrives meanwhile, the answer may be about the transaction that it ended.
        for (std::int64_t markers = -1; markers != markers_seen() && needs_admission(write);) {
            markers = markers_seen();
            error_code code =
                co_await node_.transactions.admit({*request_.transactional_id, producer.id, producer.epoch,
                                                   write.replica->name(), version_ >= 12});
            if (write.replica->leader_epoch() != leader_epoch) {
                code = error_code::not_leader_or_follower;
            }
            if (code != error_code::none) {
                write.ticket = std::unexpected(translate_admission(code, version_));
                if (kafka::is_retriable(write.ticket.error().code)) {
                    write.replica->expect_retry(producer);
                }
                co_return;
            }
        }
        if (version_ >= 12) {
            // Such a producer has a new epoch for each transaction, so its sequences start at 0.
            write.replica->expect_retry({.id = producer.id, .epoch = producer.epoch, .base_sequence = 0});
        }
        append(write);
    }

    void append(partition_write& write) const {
        write.ticket = write.replica->append_from_producer(std::move(write.batch), request_.acks == -1);
    }

    topic_services& node_;
    caller sender_;
    std::int16_t version_;
    const wire::produce::request& request_;
    wire::produce::response reply_;
    std::vector<partition_write> writes_;
};

task<wire::produce::response> handle_produce(topic_services& node, request_context& context,
                                             const wire::produce::request& request) {
    context.meter().charge(quota_kind::produced_bytes, context.client_id(), context.request_bytes());
    produce_operation operation{node, context.sender(), context.version(), request};
    co_await operation.place_batches();
    context.let_next_request_start();
    // Also with acks=0, so that a producer cannot get further ahead of the disk than the server allows.
    wire::produce::response reply = co_await operation.await_writes();

    if (request.acks == 0) {
        context.omit_reply();
        error_counts errors;
        count_errors(reply, context.version(), errors);
        if (!errors.empty()) {
            // It is the only way to make the client look at the metadata again.
            context.close_connection(
                fmt::format("a write with acks=0 failed: {}", kafka::name_of(errors.begin()->first)));
        }
    }
    co_return reply;
}

}  // namespace

void serve_produce(handler_registry& handlers, topic_services& node) {
    handlers.add({.oldest = 3, .newest = 13, .advertised_oldest = 0}, node, handle_produce);
}

}  // namespace ferry::broker
