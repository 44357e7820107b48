#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/io/environment.hpp"
#include "kafka/client/cluster_view.hpp"
#include "kafka/client/dialer.hpp"
#include "kafka/client/settings.hpp"

namespace ferry::kafka {

enum class coordinator_kind : std::int8_t { group = 0, transaction = 1 };

struct coordinator_key {
    coordinator_kind kind = coordinator_kind::group;
    std::string name;

    friend auto operator<=>(const coordinator_key&, const coordinator_key&) = default;
};

// One Kafka cluster, as seen from one event loop. It opens connections when they are needed.
//
// Every `ask` sends its request once, in the newest version that both sides know, and leaves the error
// codes in the reply to the caller: only the caller knows whether a repeat is safe. An API that the broker
// lacks fails with `unsupported`. A reply has the type Request::reply.
class cluster {
public:
    cluster(environment& env, cluster_settings settings);
    ~cluster();

    [[nodiscard]] environment& env() const { return env_; }
    [[nodiscard]] const std::string& alias() const { return settings_.alias; }
    [[nodiscard]] const cluster_settings& settings() const { return settings_; }
    // Changes only during a refresh, so keep no pointer into it across a co_await.
    [[nodiscard]] const cluster_view& view() const { return view_; }

    // These never create a topic. When no known broker answers, they go back to the bootstrap addresses.
    // If another cluster answers there, all that was known of the old one is dropped: compare cluster_id.
    task<result<>> refresh(std::vector<std::string> topics);
    task<result<>> refresh_all();

    template <class Request>
    task<result<typename Request::reply>> ask_node(node_id node, Request request, call_options options = {}) {
        CO_TRY_ASSIGN(const auto link, co_await link_to(node, options.channel));
        co_return co_await link->send(request, options);
    }

    template <class Request>
    task<result<typename Request::reply>> ask_any(Request request, call_options options = {}) {
        CO_TRY_ASSIGN(const auto link, co_await any_link());
        co_return co_await link->send(request, options);
    }

    // After NOT_CONTROLLER, refresh and ask again.
    template <class Request>
    task<result<typename Request::reply>> ask_controller(Request request, call_options options = {}) {
        CO_TRY_ASSIGN(const node_id node, co_await find_controller());
        co_return co_await ask_node(node, std::move(request), options);
    }

    // After NOT_COORDINATOR or COORDINATOR_NOT_AVAILABLE, call forget_coordinator and ask again.
    template <class Request>
    task<result<typename Request::reply>> ask_coordinator(coordinator_key key, Request request,
                                                          call_options options = {}) {
        CO_TRY_ASSIGN(const node_id node, co_await find_coordinator(key));
        auto reply = co_await ask_node(node, std::move(request), options);
        if (!reply) {
            forget_coordinator(key);
        }
        co_return reply;
    }

    // Asks in one request where the broker can take it.
    task<std::map<std::string, result<node_id>>> find_coordinators(coordinator_kind kind,
                                                                   std::vector<std::string> names);
    void note_coordinator(const coordinator_key& key, node_id node);
    void forget_coordinator(const coordinator_key& key) { coordinators_.erase(key); }

    // An open connection, for a caller that needs several requests to arrive in order. A broker answers
    // one request of a connection at a time, so requests that wait there get a channel of their own.
    task<result<std::shared_ptr<connection>>> link_to(node_id node, int channel = 0);
    // The connection closes once its callers have let go of it.
    void hang_up(node_id node, int channel);

    // For a request's own time-out field. It is half of ours, so that the broker's verdict arrives first.
    [[nodiscard]] std::int32_t broker_timeout_ms() const {
        return static_cast<std::int32_t>(to_millis(settings_.request_timeout / 2));
    }

    // What the address map makes of an advertised address.
    [[nodiscard]] const address& mapped(const address& advertised) const;

private:
    struct slot;

    task<result<>> ask_metadata(wire::metadata::request request);
    task<result<session>> session_at(address to, int channel);
    task<result<std::shared_ptr<connection>>> any_link();
    task<result<std::shared_ptr<connection>>> bootstrap();
    [[nodiscard]] std::shared_ptr<connection> idlest_link() const;
    task<result<node_id>> find_controller();
    task<result<node_id>> find_coordinator(const coordinator_key& key);
    task<result<>> ask_for_coordinators(coordinator_kind kind, std::vector<std::string> names,
                                        std::map<std::string, result<node_id>>& found);
    void drop_unused_slots();

    environment& env_;
    cluster_settings settings_;
    dialer dialer_;
    cluster_view view_;
    std::pair<bool, shared_bytes> last_metadata_;  // Whether it lists all topics, and the reply.
    std::map<coordinator_key, node_id> coordinators_;
    std::map<std::pair<address, int>, std::shared_ptr<slot>> slots_;  // By address and channel.
    std::size_t rotation_;  // Spreads first attempts over the brokers.
};

}  // namespace ferry::kafka
