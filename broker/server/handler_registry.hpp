#pragma once

#include <functional>
#include <map>
#include <optional>
#include <type_traits>

#include "base/async/task.hpp"
#include "broker/server/decoded_size.hpp"
#include "broker/server/request_context.hpp"
#include "broker/server/response_errors.hpp"
#include "kafka/wire/codec.hpp"

namespace ferry::broker {

struct api_options {
    // A request outside this range closes the connection, as in Kafka.
    std::int16_t oldest = 0;
    std::int16_t newest = 0;
    // Where ApiVersions must claim more than is served: librdkafka stops compressing without Produce 0.
    std::optional<std::int16_t> advertised_oldest;
    // A handler runs to its end even if its client goes away. One that may wait for long, and can be
    // cancelled at any point, sets this.
    bool cancel_on_disconnect = false;
};

struct encoded_reply {
    kafka::wire::writer frame;
    error_counts errors;
};

// The APIs that a broker serves. ApiVersions is answered from it, so only what has a handler is advertised.
//
//   task<list_offsets::response> handle_list_offsets(services& broker, request_context& context,
//                                                    const list_offsets::request& request);
//   handlers.add({.oldest = 1, .newest = 10}, broker, handle_list_offsets);
//
// A handler that never waits returns the response itself.
class handler_registry {
public:
    using handler = std::function<task<result<encoded_reply>>(
        request_context& context, kafka::wire::reader& body, std::int32_t correlation_id)>;

    struct entry {
        const kafka::wire::message_info* api;
        api_options options;
        handler handle;
    };

    // `state` is passed to every call, and must outlive the server.
    template <class State, class Request, class Outcome>
    void add(api_options options, std::type_identity_t<State>& state,
             Outcome (*function)(State&, request_context&, const Request&)) {
        insert({&Request::info, options,
                [&state, function](request_context& context, kafka::wire::reader& body, std::int32_t id) {
                    return serve(state, function, context, body, id);
                }});
    }

    // Null if the API has no handler.
    [[nodiscard]] const entry* find(std::int16_t key) const;
    [[nodiscard]] const std::map<std::int16_t, entry>& entries() const { return entries_; }

private:
    void insert(entry added);

    template <class State, class Request, class Outcome>
    static task<result<encoded_reply>> serve(State& state,
                                             Outcome (*function)(State&, request_context&, const Request&),
                                             request_context& context, kafka::wire::reader& body,
                                             std::int32_t correlation_id) {
        CO_TRY_ASSIGN(const Request request, kafka::wire::decode<Request>(body));
        context.hold_memory(decoded_size(request));
        if constexpr (std::same_as<Outcome, typename Request::reply>) {
            co_return encode(function(state, context, request), context, correlation_id);
        } else {
            co_return encode(co_await function(state, context, request), context, correlation_id);
        }
    }

    template <class Response>
    static encoded_reply encode(Response&& response, request_context& context, std::int32_t correlation_id) {
        if constexpr (requires { response.throttle_time_ms; }) {
            response.throttle_time_ms = context.meter().settle(context.client_id());
        }
        const std::int16_t version = context.version();
        encoded_reply reply{kafka::wire::begin_response(Response::info, version, correlation_id)};
        write(reply.frame, response);
        reply.frame.finish_frame();
        count_errors(response, version, reply.errors);
        return reply;
    }

    std::map<std::int16_t, entry> entries_;
};

}  // namespace ferry::broker
