#include "broker/cluster/peer_post.hpp"

#include "base/log.hpp"
#include "kafka/wire/envelope.hpp"

namespace ferry::broker {
namespace {

constexpr duration pause_after_failure = 100ms;

std::int64_t random_number(random_source& random) {
    return static_cast<std::int64_t>(random.next() >> 2U);
}

std::string explain_refusal(error_code code) {
    switch (code) {
        case error_code::cluster_authorization_failed:
            return "it does not take this node's principal for a node's. Add it to `cluster.principals` "
                   "there";
        case error_code::inconsistent_cluster_id:
            return "it belongs to another cluster than this node's directory. Check --voters and --data";
        case error_code::inconsistent_voter_set:
            return "the node at that address has another id. Check --voters";
        case error_code::duplicate_broker_registration:
            return "another node runs under this one's id. Give each its own --node-id";
        case error_code::unsupported_version:
            return "it runs a ferry that is too old or too new for this one";
        default: return name_of(code);
    }
}

}  // namespace

peer_post::peer_post(environment& env, std::int32_t self, address own_address, const peer_settings& settings)
    : env_{env},
      self_{self},
      own_address_{std::move(own_address)},
      voters_{settings.voters},
      client_settings_{.tls = settings.tls,
                       .sasl = settings.sasl,
                       .client_id = fmt::format("ferry-node-{}", self),
                       .connect_timeout = patience,
                       .request_timeout = patience},
      dialer_{env, client_settings_},
      run_{random_number(env.random)},
      last_call_id_{random_number(env.random)},
      sending_{env.loop},
      serving_{env.loop} {}

void peer_post::close() {
    closed_ = true;
    serving_.cancel();
    sending_.cancel();
}

std::optional<address> peer_post::address_of(std::int32_t node) const {
    if (const auto voter = voters_.find(node); voter != voters_.end()) {
        return voter->second;
    }
    if (const broker_info* broker = image_->find_live_broker(node)) {
        return broker->peer;
    }
    const auto known = senders_.find(node);
    return known == senders_.end() ? std::nullopt : std::optional{known->second.at};
}

task<result<std::shared_ptr<kafka::connection>>> peer_post::dial(std::int32_t node) {
    const std::optional<address> at = address_of(node);
    if (!at) {
        co_return fail(error_kind::not_found, "its address is not known");
    }
    CO_TRY_ASSIGN(kafka::session opened, co_await dialer_.dial(*at));
    co_return std::move(opened.link);
}

task<outcome<shared_bytes>> peer_post::exchange(std::int32_t to, peer_subject subject, shared_bytes body,
                                                duration time_limit) {
    struct registration {
        std::map<std::int64_t, open_call*>& calls;
        std::int64_t id;
        ~registration() { calls.erase(id); }
    };
    open_call mine{.answered = condition{env_.loop}};
    const registration entry{open_calls_, ++last_call_id_};
    open_calls_[entry.id] = &mine;
    send(to, {subject, note_kind::call, entry.id, std::move(body)});
    if (!mine.reply) {
        co_await mine.answered.wait_for(time_limit);
    }
    co_return std::move(mine.reply)
        .value_or(refuse(error_code::request_timed_out, "Node {} did not answer.", to));
}

void peer_post::end_call(std::int64_t id, outcome<shared_bytes> reply) {
    if (const auto found = open_calls_.find(id); found != open_calls_.end() && !found->second->reply) {
        found->second->reply = std::move(reply);
        found->second->answered.notify_all();
    }
}

void peer_post::send(std::int32_t to, note content) {
    if (closed_) {
        return;
    }
    if (to == self_) {
        return take(self_, std::move(content));
    }
    route& way = routes_[to];
    if (way.queued_bytes > queued_bytes_max) {
        if (content.kind == note_kind::call) {
            end_call(content.call_id, refuse(error_code::broker_not_available));
        }
        return;
    }
    way.queued_bytes += content.body.size() + sizeof content;
    way.queued.push_back(std::move(content));
    if (!std::exchange(way.is_sending, true)) {
        sending_.spawn(send_queued(to, way));
    }
}

task<> peer_post::send_queued(std::int32_t to, route& way) {
    while (!way.queued.empty()) {
        const std::vector<note> notes = std::exchange(way.queued, {});
        way.queued_bytes = 0;
        const outcome<> delivered = co_await deliver(to, way, notes);
        if (delivered) {
            if (!std::exchange(way.trouble, {}).empty()) {
                log::info("node {} answers", to);
            }
            continue;
        }
        if (std::exchange(way.trouble, delivered.error().message) != delivered.error().message) {
            log::warning("cannot reach node {}: {}", to, way.trouble);
        }
        for (const note& each : notes) {
            if (each.kind == note_kind::call) {
                end_call(each.call_id, std::unexpected(delivered.error()));
            }
        }
        way.link.reset();
        co_await env_.loop.sleep_for(pause_after_failure);
    }
    way.is_sending = false;
}

task<outcome<>> peer_post::deliver(std::int32_t to, route& way, std::vector<note> notes) {
    if (!way.link || !way.link->is_open()) {
        auto dialed = co_await dial(to);
        if (!dialed) {
            co_return refuse(error_code::broker_not_available, "{}", dialed.error().message);
        }
        way.link = *std::move(dialed);
    }
    const letter sealed{peer_protocol, image_->cluster_id, self_,           to, own_address_,
                        run_,          ++last_sequence_,   std::move(notes)};
    const auto receipt = co_await way.link->send(kafka::wire::envelope::request{encode_fields(sealed)});
    if (!receipt) {
        co_return refuse(error_code::request_timed_out, "{}", receipt.error().message);
    }
    if (receipt->error_code != error_code::none) {
        co_return refuse(error_code::broker_not_available, "{}", explain_refusal(receipt->error_code));
    }
    co_return {};
}

error_code peer_post::check(const letter& received) const {
    const std::string& cluster_id = image_->cluster_id;
    if (!cluster_id.empty() && !received.cluster_id.empty() && received.cluster_id != cluster_id) {
        return error_code::inconsistent_cluster_id;
    }
    if (received.to != self_) {
        return error_code::inconsistent_voter_set;
    }
    const broker_info* known =
        voters_.contains(received.from) ? nullptr : image_->find_live_broker(received.from);
    if (received.from == self_ || (known != nullptr && known->peer != received.sender_at)) {
        return error_code::duplicate_broker_registration;
    }
    const bool has_room = senders_.size() < senders_max || senders_.contains(received.from);
    return has_room ? error_code::none : error_code::policy_violation;
}

error_code peer_post::receive(shared_bytes bytes) {
    if (decode_fields<std::int32_t>(bytes) != peer_protocol) {
        return error_code::unsupported_version;
    }
    result<letter> received = decode_fields<letter>(std::move(bytes));
    if (const error_code code = received ? check(*received) : error_code::invalid_request;
        code != error_code::none) {
        return code;
    }
    sender& known = senders_[received->from];
    // It lingered on a connection that the sender has given up.
    if (known.run == received->run && received->sequence <= known.sequence) {
        return error_code::request_timed_out;
    }
    known = {received->sender_at, received->run, received->sequence};
    for (note& each : received->notes) {
        take(received->from, std::move(each));
    }
    return error_code::none;
}

void peer_post::take(std::int32_t from, note content) {
    switch (content.kind) {
        case note_kind::message:
            if (const auto listener = listeners_.find(content.subject); listener != listeners_.end()) {
                listener->second(from, std::move(content.body));
            }
            break;
        case note_kind::call:
            if (servers_.contains(content.subject) && serving_.size() < calls_served_max) {
                serving_.spawn(answer_call(from, std::move(content)));
            } else {
                send(from, {content.subject, note_kind::unserved, content.call_id});
            }
            break;
        case note_kind::answer: end_call(content.call_id, std::move(content.body)); break;
        case note_kind::unserved: end_call(content.call_id, refuse(error_code::broker_not_available)); break;
    }
}

task<> peer_post::answer_call(std::int32_t from, note request) {
    shared_bytes reply = co_await servers_.at(request.subject)(std::move(request.body));
    send(from, {request.subject, note_kind::answer, request.call_id, std::move(reply)});
}

}  // namespace ferry::broker
