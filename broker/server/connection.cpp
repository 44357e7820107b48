#include "broker/server/connection.hpp"

#include <algorithm>

#include "base/log.hpp"
#include "kafka/wire/api_versions.hpp"

namespace ferry::broker {

namespace wire = kafka::wire;

// A request, from its arrival until its reply has left.
struct connection::exchange final : request_context {
    explicit exchange(connection& of) : owner{of}, memory{of.shared_.memory} {}

    [[nodiscard]] std::int16_t version() const override { return header.version; }
    [[nodiscard]] const std::string& client_id() const override { return header.client_id; }
    [[nodiscard]] const address& peer() const override { return owner.peer_; }
    [[nodiscard]] std::size_t request_bytes() const override { return size; }
    [[nodiscard]] caller sender() const override {
        return owner.sender_of(header.client_id, handler->api->name);
    }
    session& login() override { return owner.session_; }
    client_meter& meter() override { return owner.meter_; }
    [[nodiscard]] std::size_t reply_room() const override { return owner.shared_.memory.room(); }

    void hold_memory(std::size_t bytes) override { memory.grow(bytes); }

    void let_next_request_start() override {
        lets_next_start = true;
        owner.may_have_room_.notify_all();
    }

    void omit_reply() override { silent = true; }
    void close_connection(std::string reason) override { close_reason = std::move(reason); }

    connection& owner;
    memory_budget::share memory;
    wire::request_header header;
    shared_bytes body;
    std::size_t size = 0;
    const handler_registry::entry* handler = nullptr;
    instant arrived;

    bool lets_next_start = false;
    bool silent = false;
    std::optional<std::string> close_reason;
    std::optional<result<encoded_reply>> outcome;
};

namespace {

// A client that knows nothing of us yet starts with its newest version, and is told ours in version 0.
encoded_reply refuse_api_versions(const api_options& served, std::int32_t correlation_id) {
    const wire::message_info& api = wire::api_versions::definition;
    encoded_reply reply{wire::begin_response(api, 0, correlation_id),
                        {{kafka::error_code::unsupported_version, 1}}};
    write(reply.frame, wire::api_versions::response{.error_code = kafka::error_code::unsupported_version,
                                                    .api_keys = {{api.key, served.oldest, served.newest}}});
    reply.frame.finish_frame();
    return reply;
}

bool serves_version(const api_options& served, std::int16_t version) {
    return served.oldest <= version && version <= served.newest;
}

}  // namespace

connection::connection(server_resources& shared, const listener_policy& policy,
                       std::unique_ptr<stream> client)
    : shared_{shared},
      client_{std::move(client)},
      peer_{client_->peer()},
      session_{shared.loop, policy, peer_},
      meter_{shared.loop, shared.security.quotas, session_.who()},
      may_have_room_{shared.loop},
      reply_ready_{shared.loop},
      ended_{shared.loop},
      last_active_{shared.loop.now()},
      lasting_handlers_{shared.loop},
      cancellable_{shared.loop} {}

connection::~connection() = default;

task<> connection::run() {
    cancellable_.spawn(start_serving());
    // One slow timer for the connection is cheaper than one for each read and write.
    const duration check_interval =
        std::min(shared_.limits.idle_timeout, shared_.limits.transfer_timeout) / 4;
    while (!is_ended_) {
        const std::optional<instant> since = session_.authenticating_since();
        const instant deadline = since ? *since + shared_.limits.authentication_timeout : instant::max();
        if (!co_await ended_.wait_until(std::min(shared_.loop.now() + check_interval, deadline))) {
            enforce_timeouts();
        }
    }
    cancellable_.cancel();
    client_.reset();
    co_await lasting_handlers_.join();
}

task<> connection::start_serving() {
    if (const result<> secured = co_await accept_tls(); !secured) {
        // Probes connect and leave all the time.
        co_return secured.error().kind == error_kind::unreachable ? end()
                                                                  : turn_away(secured.error().message);
    }
    frames_.emplace(*client_);
    cancellable_.spawn(write_replies());
    co_await read_requests();
}

task<result<>> connection::accept_tls() {
    if (const std::shared_ptr<kafka::tls_server>& tls = session_.policy().tls) {
        CO_TRY_ASSIGN(kafka::accepted_tls accepted, co_await tls->accept(std::move(client_)));
        client_ = std::move(accepted.secured);
        session_.tls_accepted(accepted.subject);
    }
    co_return {};
}

task<> connection::read_requests() {
    while (!is_ended_) {
        result<std::unique_ptr<exchange>> next = co_await read_request();
        if (!next) {
            switch (const error& problem = next.error(); problem.kind) {
                case error_kind::too_large: drop(drop_cause::request_too_large, problem.message); break;
                case error_kind::malformed: drop(drop_cause::malformed_request, problem.message); break;
                case error_kind::unsupported: drop(drop_cause::unsupported_request, problem.message); break;
                case error_kind::denied: turn_away(problem.message); break;
                default: end();
            }
            co_return;
        }
        co_await wait_for_turn(**next);
        if (const result<> admitted = session_.admits((*next)->header.key, (*next)->arrived); !admitted) {
            co_return turn_away(admitted.error().message);
        }
        exchange& request = *unanswered_.emplace_back(std::move(*next));
        (request.handler->options.cancel_on_disconnect ? cancellable_ : lasting_handlers_)
            .spawn(handle(request));
        // A client that always has the next request ready must not keep the loop to itself.
        co_await shared_.loop.yield();
        // The handler was next in line before this, so it has run up to its first wait.
        meter_.stop_clock();
    }
}

task<result<std::unique_ptr<connection::exchange>>> connection::read_request() {
    CO_TRY_ASSIGN(const std::size_t size, co_await frames_->read_size(shared_.limits.request_bytes_max));
    // The request before may be the one that logs it in.
    while (session_.authenticating_since() && !unanswered_.empty()) {
        co_await may_have_room_.wait();
    }
    // Strangers stay outside the budget: they can neither use it up, nor be kept from logging in by others.
    const bool is_known = session_.is_authenticated(shared_.loop.now());
    if (!is_known && size > shared_.limits.unauthenticated_bytes_max) {
        co_return fail(error_kind::denied, "it is not logged in, and sent more than {} bytes",
                       shared_.limits.unauthenticated_bytes_max);
    }
    if (is_known && size > small_request_bytes_max) {
        co_await shared_.memory.wait_for_room();
    }
    auto request = std::make_unique<exchange>(*this);
    request->size = size;
    request->memory.resize(is_known ? size : 0);

    reading_since_ = shared_.loop.now();
    CO_TRY_ASSIGN(request->body, co_await frames_->read_body(size));
    reading_since_.reset();
    request->arrived = last_active_ = shared_.loop.now();
    shared_.metrics.received(sizeof(std::int32_t) + size);

    CO_TRY_ASSIGN(request->header, wire::take_request_header(request->body));
    CO_TRY(route(*request));
    co_return request;
}

result<> connection::route(exchange& request) const {
    request.handler = shared_.handlers.find(request.header.key);
    if (request.handler == nullptr) {
        return fail(error_kind::unsupported, "API key {} is not served", request.header.key);
    }
    const api_options& served = request.handler->options;
    if (!serves_version(served, request.version()) &&
        request.header.key != wire::api_versions::definition.key) {
        return fail(error_kind::unsupported, "client '{}' sent {} version {}, but {} to {} are served",
                    request.client_id(), request.handler->api->name, request.version(), served.oldest,
                    served.newest);
    }
    return {};
}

// Waiting for earlier replies to leave, and not just to exist, keeps a client that does not read from
// piling them up.
bool connection::may_start(const exchange& request) const {
    if (unanswered_.empty()) {
        return true;
    }
    const exchange& previous = *unanswered_.back();
    return previous.lets_next_start && previous.handler == request.handler &&
           unanswered_.size() < requests_in_flight_max;
}

task<> connection::wait_for_turn(const exchange& request) {
    next_is_waiting_ = true;
    while (!may_start(request)) {
        co_await may_have_room_.wait();
    }
    // A client over its quota is told to pause (KIP-219). This is for one that does not.
    while (shared_.loop.now() < meter_.muted_until()) {
        co_await shared_.loop.sleep_until(meter_.muted_until());
    }
    next_is_waiting_ = false;
}

task<> connection::handle(exchange& request) {
    if (session_.is_authenticated(request.arrived) && session_.policy().has_quotas) {
        meter_.start_clock();
    }
    const handler_registry::entry& handler = *request.handler;
    if (serves_version(handler.options, request.version())) {
        wire::reader body = wire::open_request(*handler.api, request.version(), std::move(request.body));
        request.outcome = co_await handler.handle(request, body, request.header.correlation_id);
    } else {
        request.outcome = refuse_api_versions(handler.options, request.header.correlation_id);
    }
    if (const result<encoded_reply>& reply = *request.outcome) {
        request.memory.resize(reply->frame.size());
        shared_.metrics.request_done(*handler.api, shared_.loop.now() - request.arrived, reply->errors);
    }
    reply_ready_.notify_all();
}

task<> connection::write_replies() {
    while (true) {
        while (unanswered_.empty() || !unanswered_.front()->outcome) {
            co_await reply_ready_.wait();
        }
        const exchange& oldest = *unanswered_.front();
        const result<encoded_reply>& reply = *oldest.outcome;
        if (!reply) {
            co_return drop(drop_cause::malformed_request, reply.error().message);
        }
        if (oldest.close_reason) {
            co_return drop(drop_cause::handler, *oldest.close_reason);
        }
        if (!oldest.silent) {
            writing_since_ = shared_.loop.now();
            if (!co_await reply->frame.send(*client_)) {
                co_return end();
            }
            writing_since_.reset();
            shared_.metrics.sent(reply->frame.size());
        }
        if (session_.has_failed()) {
            shared_.metrics.connection_dropped(drop_cause::unauthenticated);
            co_return end();
        }
        last_active_ = shared_.loop.now();
        unanswered_.pop_front();
        may_have_room_.notify_all();
    }
}

caller connection::sender_of(std::string_view client_id, std::string_view request) const {
    return {shared_.security.rules,
            shared_.security.audit,
            {session_.who(), session_.policy().name, client_id, request}};
}

// The audit log counts repeats, so strangers cannot flood it as they could the process's log.
void connection::turn_away(std::string reason) {
    if (!is_ended_) {
        sender_of("", "").record(audit_kind::login_failed, std::move(reason));
        shared_.metrics.connection_dropped(drop_cause::unauthenticated);
        end();
    }
}

void connection::enforce_timeouts() {
    const instant now = shared_.loop.now();
    const auto overdue = [&](std::optional<instant> since) {
        return since && now - *since > shared_.limits.transfer_timeout;
    };
    // While a request waits its turn nothing is read, so a client that has gone would not be noticed.
    const bool may_be_idle = unanswered_.empty() || next_is_waiting_;
    if (now - session_.authenticating_since().value_or(now) >= shared_.limits.authentication_timeout) {
        turn_away("it did not finish logging in in time");
    } else if (overdue(reading_since_)) {
        drop(drop_cause::stalled, "it stopped in the middle of a request");
    } else if (overdue(writing_since_)) {
        drop(drop_cause::stalled, "it does not read its replies");
    } else if (may_be_idle && now - last_active_ > shared_.limits.idle_timeout) {
        shared_.metrics.connection_dropped(drop_cause::idle);
        end();
    }
}

void connection::drop(drop_cause cause, std::string_view reason) {
    if (session_.authenticating_since()) {
        turn_away(std::string{reason});
    } else if (!is_ended_) {
        log::warning("closing the connection from {}: {}", peer_.text(), reason);
        shared_.metrics.connection_dropped(cause);
        end();
    }
}

void connection::end() {
    is_ended_ = true;
    ended_.notify_all();
}

}  // namespace ferry::broker
