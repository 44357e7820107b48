#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "base/async/task_group.hpp"
#include "base/io/network.hpp"
#include "kafka/client/api_support.hpp"
#include "kafka/wire/codec.hpp"

namespace ferry::kafka {

// Above Kafka's default limit on a request, so that any batch that a broker took can be fetched. A larger
// reply closes the connection.
inline constexpr std::size_t reply_bytes_max = 128 * mib;
// More than this on one connection means that the broker is not keeping up. The request fails unsent.
inline constexpr std::size_t requests_in_flight_max = 1024;

struct call_options {
    int channel = 0;
    duration broker_wait{};  // How long the broker may hold the request, on top of the usual time-out.
    std::int16_t version_max = wire::no_version;
    bool passes_hold = false;
    // Is told the reply's size before memory is taken for it, and may wait. A refusal closes the connection.
    std::function<task<result<>>(std::size_t)> admit;
};

// A socket to one broker, with requests pipelined on it. Silence, a reply that makes no sense and a lost
// peer all close it for good, and fail every request that is still waiting.
class connection {
public:
    // A request on its way. Dropping it does not take the request back.
    struct call {
        explicit call(event_loop& loop) : answered{loop} {}

        std::int32_t correlation_id = 0;
        std::int16_t version = 0;
        duration patience{};
        decltype(call_options::admit) admit;
        std::optional<result<shared_bytes>> outcome;
        condition answered;
    };
    using ticket = std::shared_ptr<call>;

    connection(event_loop& loop, std::unique_ptr<stream> socket, std::string name, std::string client_id,
               duration timeout);
    ~connection();

    template <class Request>
    task<result<typename Request::reply>> send(const Request& request, call_options options = {}) {
        CO_TRY_ASSIGN(ticket sent, submit(request, options));
        co_return co_await reply_to<Request>(std::move(sent));
    }

    // The two halves of send. Requests reach the broker in the order of submission.
    template <class Request>
    result<ticket> submit(const Request& request, const call_options& options = {}) {
        TRY_ASSIGN(const std::int16_t version, apis_.choose(Request::info, options.version_max));
        wire::writer frame = wire::begin_request(Request::info, version, next_correlation_id_, client_id_);
        write(frame, request);
        return enqueue(std::move(frame), options);
    }

    template <class Request, class Reply = typename Request::reply>
    task<result<Reply>> reply_to(ticket sent) {
        CO_TRY_ASSIGN(shared_bytes frame, co_await frame_for(sent));
        co_return decode<Reply>(sent, std::move(frame));
    }

    // The two halves of reply_to.
    static task<result<shared_bytes>> frame_for(const ticket& sent);

    template <class Reply>
    result<Reply> decode(const ticket& sent, shared_bytes frame) {
        wire::reader in = wire::open_response(Reply::info, sent->version, std::move(frame));
        result<Reply> reply = wire::decode<Reply>(in);
        if (!reply) {
            close(reply.error());
            return fail(reply.error().within(name_));
        }
        if constexpr (requires { reply->throttle_time_ms; }) {
            throttle(std::chrono::milliseconds{reply->throttle_time_ms});
        }
        return reply;
    }

    // Must come before any other request.
    task<result<>> negotiate_versions();
    [[nodiscard]] const api_support& apis() const { return apis_; }
    // How long that took.
    [[nodiscard]] duration round_trip() const { return round_trip_; }

    // In the midst of an authentication a broker takes no other request. Those that are submitted between
    // these two calls go out afterwards, in order.
    void hold_requests() { holding_ = true; }
    void release_requests();
    // Runs for as long as the connection exists, and closes it by failing.
    void attend(task<result<>> duty) { duties_.spawn(close_after(std::move(duty))); }

    void close(const error& why);
    [[nodiscard]] bool is_open() const { return !closed_; }
    [[nodiscard]] std::size_t in_flight() const { return waiting_.size() + held_.size(); }
    [[nodiscard]] bool throttled() const { return loop_.now() < throttled_until_; }

private:
    class watched_stream;

    result<ticket> enqueue(wire::writer frame, const call_options& options);
    void dispatch(ticket sent, wire::writer frame);
    void throttle(duration pause);

    task<result<>> write_requests();
    task<result<>> read_replies();
    task<result<>> watch_for_silence();
    task<> close_after(task<result<>> duty);

    event_loop& loop_;
    std::string name_;
    std::string client_id_;
    duration timeout_;
    api_support apis_;

    duration round_trip_{};
    bool admitting_ = false;
    instant last_heard_;
    instant throttled_until_;
    std::unique_ptr<stream> socket_;
    std::int32_t next_correlation_id_ = 0;
    std::vector<wire::writer> unwritten_;
    std::deque<ticket> waiting_;
    bool holding_ = false;
    std::vector<std::pair<ticket, wire::writer>> held_;
    std::optional<error> closed_;
    condition submitted_;
    task_group duties_;
};

}  // namespace ferry::kafka
