#pragma once

#include "broker/cluster/peer_messages.hpp"
#include "broker/cluster/peer_settings.hpp"
#include "broker/metadata/field_codec.hpp"
#include "kafka/client/dialer.hpp"

namespace ferry::broker {

// Carries messages and calls between nodes, in Kafka's Envelope requests, so that they pass through the same
// TLS, SASL and limits as any request. A message arrives at most once, and never after one that was sent
// later. Nothing is sent again. A node may write to itself.
class peer_post {
public:
    // Beyond these, a message is dropped and a call fails.
    static constexpr std::size_t queued_bytes_max = 64 * mib;  // For one node.
    static constexpr std::size_t calls_served_max = 10'000;
    static constexpr std::size_t senders_max = 256;
    static constexpr duration patience = 3s;  // With a silent connection.

    peer_post(environment& env, std::int32_t self, address own_address, const peer_settings& settings);

    // It tells the cluster's id and the brokers' addresses. Call this before the loop turns.
    void consult(const cluster_image& image) { image_ = &image; }
    // Ends all work, which may use what is about to be destroyed.
    void close();

    [[nodiscard]] std::int32_t self() const { return self_; }
    [[nodiscard]] const address& own_address() const { return own_address_; }
    [[nodiscard]] const std::map<std::int32_t, address>& voters() const { return voters_; }
    // A connection of the caller's own.
    task<result<std::shared_ptr<kafka::connection>>> dial(std::int32_t node);

    template <class Message>
    void tell(std::int32_t to, const Message& message) {
        send(to, {Message::subject, note_kind::message, 0, encode_fields(message)});
    }

    // BROKER_NOT_AVAILABLE means that the call was not made. After REQUEST_TIMED_OUT it may have been.
    template <class Call, class Answer = outcome<typename Call::answer>>
    task<Answer> call(std::int32_t to, Call request, duration time_limit = patience) {
        CO_TRY_ASSIGN(shared_bytes reply,
                      co_await exchange(to, Call::subject, encode_fields(request), time_limit));
        result<Answer> answer = decode_fields<Answer>(std::move(reply));
        if (!answer) {
            co_return refuse(error_code::unknown_server_error, "node {}: {}", to, answer.error().message);
        }
        co_return *std::move(answer);
    }

    template <class Message>
    void listen(std::function<void(std::int32_t from, Message)> take) {
        listeners_[Message::subject] = [take = std::move(take)](std::int32_t from, shared_bytes body) {
            if (result<Message> message = decode_fields<Message>(std::move(body))) {
                take(from, *std::move(message));
            }
        };
    }

    template <class Call, class Answer = outcome<typename Call::answer>>
    void serve(std::type_identity_t<std::function<task<Answer>(Call)>> answer) {
        servers_[Call::subject] = [answer = std::move(answer)](shared_bytes body) {
            return run_call<Call, Answer>(answer, std::move(body));
        };
    }

    // Takes what an Envelope request holds.
    error_code receive(shared_bytes bytes);

private:
    enum class note_kind : std::uint8_t { message, call, answer, unserved };

    struct note {
        peer_subject subject = peer_subject::raft;
        note_kind kind = note_kind::message;
        std::int64_t call_id = 0;
        shared_bytes body;
    };

    struct letter {
        std::int32_t protocol = peer_protocol;
        std::string cluster_id;  // Empty until the sender knows it.
        std::int32_t from = 0;
        std::int32_t to = 0;
        address sender_at;
        std::int64_t run = 0;  // Of the sender's process.
        std::int64_t sequence = 0;
        std::vector<note> notes;
    };

    struct sender {
        address at;
        std::int64_t run = 0;
        std::int64_t sequence = 0;
    };

    struct route {
        std::vector<note> queued;
        std::size_t queued_bytes = 0;
        bool is_sending = false;
        std::shared_ptr<kafka::connection> link;
        std::string trouble;  // As last logged.
    };

    struct open_call {
        std::optional<outcome<shared_bytes>> reply;
        condition answered;
    };

    template <class Call, class Answer>
    static task<shared_bytes> run_call(const std::function<task<Answer>(Call)>& answer, shared_bytes body) {
        result<Call> request = decode_fields<Call>(std::move(body));
        if (!request) {
            co_return encode_fields(Answer{refuse(error_code::invalid_request)});
        }
        co_return encode_fields(co_await answer(*std::move(request)));
    }

    task<outcome<shared_bytes>> exchange(std::int32_t to, peer_subject subject, shared_bytes body,
                                         duration time_limit);
    void send(std::int32_t to, note content);
    task<> send_queued(std::int32_t to, route& way);
    task<outcome<>> deliver(std::int32_t to, route& way, std::vector<note> notes);
    void take(std::int32_t from, note content);
    task<> answer_call(std::int32_t from, note request);
    void end_call(std::int64_t id, outcome<shared_bytes> reply);
    [[nodiscard]] error_code check(const letter& received) const;
    [[nodiscard]] std::optional<address> address_of(std::int32_t node) const;

    environment& env_;
    std::int32_t self_;
    address own_address_;
    std::map<std::int32_t, address> voters_;
    kafka::cluster_settings client_settings_;
    kafka::dialer dialer_;
    const cluster_image* image_ = nullptr;

    std::int64_t run_;
    std::int64_t last_sequence_ = 0;
    std::int64_t last_call_id_;
    bool closed_ = false;
    std::map<std::int32_t, sender> senders_;
    std::map<std::int32_t, route> routes_;
    std::map<std::int64_t, open_call*> open_calls_;
    std::map<peer_subject, std::function<void(std::int32_t, shared_bytes)>> listeners_;
    std::map<peer_subject, std::function<task<shared_bytes>(shared_bytes)>> servers_;
    task_group sending_;
    task_group serving_;
};

}  // namespace ferry::broker
