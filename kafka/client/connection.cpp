#include "kafka/client/connection.hpp"

#include <algorithm>

#include "kafka/wire/frame_reader.hpp"

namespace ferry::kafka {
namespace {

// A broker that asks for a longer pause is asked again after this one, and may repeat itself.
constexpr duration throttle_max = 60s;
// How often silence is looked for.
constexpr duration silence_check_interval = 500ms;

}  // namespace

// Time-outs measure silence, so a large reply on a slow link is not cut off while its bytes keep coming.
class connection::watched_stream final : public stream {
public:
    watched_stream(connection& owner, std::unique_ptr<stream> inner)
        : owner_{owner}, inner_{std::move(inner)} {}

    task<result<std::size_t>> read_some(byte_span into) override { return watch(inner_->read_some(into)); }

    task<result<std::size_t>> read_expected(byte_span into) override {
        return watch(inner_->read_expected(into));
    }

    task<result<>> write(std::span<const byte_view> pieces) override { return inner_->write(pieces); }
    [[nodiscard]] address peer() const override { return inner_->peer(); }

private:
    task<result<std::size_t>> watch(task<result<std::size_t>> read) {
        auto count = co_await read;
        owner_.last_heard_ = owner_.loop_.now();
        co_return count;
    }

    connection& owner_;
    std::unique_ptr<stream> inner_;
};

connection::connection(event_loop& loop, std::unique_ptr<stream> socket, std::string name,
                       std::string client_id, duration timeout)
    : loop_{loop},
      name_{std::move(name)},
      client_id_{std::move(client_id)},
      timeout_{timeout},
      socket_{std::make_unique<watched_stream>(*this, std::move(socket))},
      submitted_{loop},
      duties_{loop} {
    attend(write_requests());
    attend(read_replies());
    attend(watch_for_silence());
}

connection::~connection() {
    close({error_kind::unreachable, "the connection was closed"});
}

task<result<>> connection::negotiate_versions() {
    using wire::api_versions::request;
    const request greeting{.client_software_name = "ferry", .client_software_version = FERRY_VERSION};
    for (const std::int16_t version : {std::int16_t{3}, std::int16_t{0}}) {
        wire::writer frame = wire::begin_request(request::info, version, next_correlation_id_, client_id_);
        write(frame, greeting);
        CO_TRY_ASSIGN(const ticket sent, enqueue(std::move(frame), {}));
        const instant began = loop_.now();
        CO_TRY_ASSIGN(const shared_bytes bytes, co_await frame_for(sent));
        round_trip_ = loop_.now() - began;
        // A broker that does not know the version says so in the layout of version 0 (KIP-511).
        wire::reader in{bytes, version, false};
        if (error_code{in.integer<std::int16_t>()} != error_code::unsupported_version) {
            CO_TRY_ASSIGN(const auto offer, wire::decode<request::reply>(bytes, version));
            apis_ = api_support{offer};
            co_return check(offer.error_code);
        }
    }
    co_return check(error_code::unsupported_version);
}

void connection::close(const error& why) {
    if (closed_) {
        return;
    }
    closed_ = why.within(name_);
    release_requests();
    for (const ticket& sent : std::exchange(waiting_, {})) {
        sent->outcome = fail(*closed_);
        sent->answered.notify_all();
    }
    unwritten_.clear();
}

result<connection::ticket> connection::enqueue(wire::writer frame, const call_options& options) {
    if (closed_) {
        return fail(*closed_);
    }
    if (in_flight() >= requests_in_flight_max && !options.passes_hold) {
        return fail(error_kind::too_large, "{}: {} requests are waiting for replies", name_, in_flight());
    }
    auto sent = std::make_shared<call>(loop_);
    sent->correlation_id = next_correlation_id_;
    sent->version = frame.version();
    sent->patience = timeout_ + options.broker_wait;
    sent->admit = options.admit;
    next_correlation_id_ = next_correlation_id_ == INT32_MAX ? 0 : next_correlation_id_ + 1;

    frame.finish_frame();
    if (holding_ && !options.passes_hold) {
        held_.emplace_back(sent, std::move(frame));
    } else {
        dispatch(sent, std::move(frame));
    }
    return sent;
}

void connection::dispatch(ticket sent, wire::writer frame) {
    if (waiting_.empty()) {
        last_heard_ = loop_.now();
    }
    waiting_.push_back(std::move(sent));
    unwritten_.push_back(std::move(frame));
    submitted_.notify_all();
}

void connection::release_requests() {
    holding_ = false;
    for (auto& [sent, frame] : held_) {
        dispatch(std::move(sent), std::move(frame));
    }
    held_.clear();
}

task<result<shared_bytes>> connection::frame_for(const ticket& sent) {
    while (!sent->outcome) {
        co_await sent->answered.wait();
    }
    co_return std::move(*sent->outcome);
}

// The broker answers at once and then ignores the connection for this long (KIP-219).
void connection::throttle(duration pause) {
    if (pause > duration::zero()) {
        throttled_until_ = std::max(throttled_until_, loop_.now() + std::min(pause, throttle_max));
    }
}

task<result<>> connection::write_requests() {
    std::vector<byte_view> pieces;
    while (!closed_) {
        if (unwritten_.empty()) {
            co_await submitted_.wait();
        } else if (throttled()) {
            co_await loop_.sleep_until(throttled_until_);
        } else {
            const std::vector<wire::writer> frames = std::exchange(unwritten_, {});
            pieces.clear();
            for (const wire::writer& frame : frames) {
                frame.append_pieces(pieces);
            }
            CO_TRY(co_await socket_->write(pieces));
        }
    }
    co_return {};
}

task<result<>> connection::read_replies() {
    wire::frame_reader frames{*socket_};
    while (true) {
        CO_TRY_ASSIGN(const std::size_t size, co_await frames.read_size(reply_bytes_max));
        if (waiting_.empty() || size < sizeof(std::int32_t)) {
            co_return fail(error_kind::malformed, "the peer sent {} bytes that answer no request", size);
        }
        const ticket answered = waiting_.front();
        if (answered->admit) {
            admitting_ = true;
            CO_TRY(co_await answered->admit(size));
            admitting_ = false;
            last_heard_ = loop_.now();
        }
        CO_TRY_ASSIGN(const shared_bytes frame, co_await frames.read_body(size));
        const auto correlation_id = load_big_endian<std::int32_t>(frame.view().data());
        if (waiting_.empty() || waiting_.front()->correlation_id != correlation_id) {
            co_return fail(error_kind::malformed, "the peer's reply is not for the request that was sent");
        }
        waiting_.front()->outcome = frame.slice(sizeof correlation_id);
        waiting_.front()->answered.notify_all();
        waiting_.pop_front();
    }
}

task<result<>> connection::watch_for_silence() {
    while (!closed_) {
        co_await loop_.sleep_for(silence_check_interval);
        const duration silence = loop_.now() - std::max(last_heard_, throttled_until_);
        if (!waiting_.empty() && !admitting_ && silence > waiting_.front()->patience) {
            co_return fail(error_kind::timed_out, "no reply for {:.0f} s", to_seconds(silence));
        }
    }
    co_return {};
}

task<> connection::close_after(task<result<>> duty) {
    if (const result<> outcome = co_await duty; !outcome) {
        close(outcome.error());
    }
}

}  // namespace ferry::kafka
