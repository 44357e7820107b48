#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/async/event_loop.hpp"
#include "replicator/topics/topic_admin.hpp"

namespace ferry::replicator {

// Sends many topics in as few requests as a cluster takes. No cluster states its cap: one refuses every
// topic, another leaves some out of its reply, a third hangs up. All of these halve the request.
class request_splitter {
public:
    static constexpr std::size_t topics_max = 200;
    // A restarting broker also hangs up, so what looked like a cap is not believed for long.
    static constexpr duration cap_remembered = 10min;

    explicit request_splitter(event_loop& loop) : loop_{loop} {}

    [[nodiscard]] std::optional<std::size_t> cap() const {
        return loop_.now() < cap_expires_ ? std::optional{cap_} : std::nullopt;
    }

    // `send` takes a span of names and gives a task<result<by_topic<T>>>.
    template <class T, class Send>
    task<by_topic<T>> run(std::vector<std::string> names, Send send) {
        by_topic<T> outcomes;
        std::size_t size = cap().value_or(topics_max);
        bool halved = false;
        for (std::span<const std::string> left = names; !left.empty();) {
            const auto part = left.first(std::min(size, left.size()));
            result<by_topic<T>> reply = co_await send(part);
            const bool suspect = suggests_cap(reply, part.size());
            if (suspect && part.size() > 1) {
                size = (part.size() + 1) / 2;
                halved = true;
                continue;
            }
            if (!reply) {
                fail_all(left, reply.error(), outcomes);
                break;
            }
            if (std::exchange(halved, false) && !suspect) {
                cap_ = size;
                cap_expires_ = loop_.now() + cap_remembered;
            }
            outcomes.merge(*reply);
            fail_all(part, {error_kind::malformed, "the reply leaves the topic out"}, outcomes);
            left = left.subspan(part.size());
        }
        co_return outcomes;
    }

private:
    template <class T>
    static bool suggests_cap(const result<by_topic<T>>& reply, std::size_t asked) {
        if (!reply) {
            return reply.error().kind == error_kind::unreachable ||
                   reply.error().kind == error_kind::too_large;
        }
        return reply->size() < asked ||
               std::ranges::all_of(
                   *reply,
                   [](const auto& entry) {
                       using enum kafka::error_code;
                       const kafka::error_code code =
                           entry.second ? none : kafka::code_of(entry.second.error());
                       return code == invalid_request || code == policy_violation ||
                              code == message_too_large || code == unknown_server_error;
                   });
    }

    // Those that have an outcome keep it.
    template <class T>
    static void fail_all(std::span<const std::string> names, const error& why, by_topic<T>& outcomes) {
        for (const std::string& name : names) {
            outcomes.try_emplace(name, fail(why));
        }
    }

    event_loop& loop_;
    std::size_t cap_ = topics_max;
    instant cap_expires_;
};

}  // namespace ferry::replicator
