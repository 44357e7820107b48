#include "kafka/client/cluster.hpp"

#include <algorithm>
#include <set>

#include "base/async/async_mutex.hpp"
#include "base/async/backoff.hpp"
#include "base/async/combinators.hpp"
#include "kafka/wire/find_coordinator.hpp"

namespace ferry::kafka {
namespace {

// Each dead broker can cost a whole connect time-out, so the bootstrap addresses get their turn early.
constexpr std::size_t brokers_tried_before_bootstrap = 2;
// Groups come and go. When this many are known, all are forgotten and looked up again.
constexpr std::size_t known_coordinators_max = 100'000;
constexpr std::int16_t first_batched_find_coordinator = 4;

}  // namespace

// The one connection for an address and a channel, or the reason why there is none.
struct cluster::slot {
    explicit slot(event_loop& loop) : dialling{loop} {}

    [[nodiscard]] bool usable() const { return current && current->link->is_open(); }

    result<session> current = fail(error_kind::unreachable, "not connected");
    instant next_attempt;
    backoff pauses{50ms, 2s};
    async_mutex dialling;
};

cluster::cluster(environment& env, cluster_settings settings)
    : env_{env}, settings_{std::move(settings)}, dialer_{env, settings_}, rotation_{env.random.below(1024)} {}

cluster::~cluster() = default;

task<result<>> cluster::refresh(std::vector<std::string> topics) {
    wire::metadata::request request;
    for (std::string& name : topics) {
        request.topics->push_back({.name = std::move(name)});
    }
    return ask_metadata(std::move(request));
}

task<result<>> cluster::refresh_all() {
    return ask_metadata({.topics = std::nullopt});
}

task<result<>> cluster::ask_metadata(wire::metadata::request request) {
    request.allow_auto_topic_creation = false;
    auto link = co_await any_link();
    if (!link) {
        link = co_await bootstrap();
    }
    CO_TRY(link);

    // Metadata comes from a broker's memory. One that is slow to give it has hung, and another will do.
    const instant deadline = env_.loop.now() + settings_.connect_timeout;
    const auto ticket = (*link)->submit(request);
    CO_TRY(ticket);
    const auto frame = co_await with_deadline(env_.loop, deadline, connection::frame_for(*ticket));
    if (!frame) {
        const error silence{error_kind::timed_out, "no reply to a metadata request"};
        if (!(*link)->throttled()) {
            (*link)->close(silence);
        }
        co_return fail(silence);
    }
    CO_TRY(*frame);
    // With thousands of partitions, decoding what has not changed would be most of an idle flow's work.
    const std::pair heard{!request.topics, **frame};
    if (heard == last_metadata_) {
        drop_unused_slots();
        co_return {};
    }
    last_metadata_ = {};
    CO_TRY_ASSIGN(const auto reply, (*link)->decode<wire::metadata::response>(*ticket, **frame));
    if (reply.error_code == error_code::rebootstrap_required) {
        view_.brokers.clear();
        slots_.clear();
    }
    if (reply.cluster_id != view_.cluster_id) {
        coordinators_.clear();
    }
    CO_TRY(view_.apply(reply, !request.topics));
    if (reply.throttle_time_ms == 0) {
        last_metadata_ = heard;
    }
    drop_unused_slots();
    co_return {};
}

const address& cluster::mapped(const address& advertised) const {
    const auto found = settings_.address_map.find(advertised);
    return found == settings_.address_map.end() ? advertised : found->second;
}

task<result<session>> cluster::session_at(address to, int channel) {
    auto& entry = slots_[{to, channel}];
    if (!entry) {
        entry = std::make_shared<slot>(env_.loop);
    }
    const std::shared_ptr<slot> place = entry;
    const auto turn = co_await place->dialling.lock();
    if (place->usable() || (!place->current && env_.loop.now() < place->next_attempt)) {
        co_return place->current;
    }
    place->current = co_await dialer_.dial(std::move(to));
    if (place->current) {
        place->pauses.reset();
    } else {
        place->next_attempt = env_.loop.now() + place->pauses.next(env_.random);
    }
    co_return place->current;
}

task<result<std::shared_ptr<connection>>> cluster::link_to(node_id node, int channel) {
    const auto broker = view_.brokers.find(node);
    if (broker == view_.brokers.end()) {
        co_return fail(error_kind::unreachable, "broker {} is not in the cluster", node);
    }
    const address to = mapped(broker->second);
    CO_TRY_ASSIGN(const session opened, co_await session_at(to, channel));
    if (opened.cluster_id != view_.cluster_id) {
        co_return fail(error_kind::unreachable, "{} belongs to cluster {}, not {}", to.text(),
                       opened.cluster_id.value_or("(no id)"), view_.cluster_id.value_or("(no id)"));
    }
    co_return opened.link;
}

void cluster::hang_up(node_id node, int channel) {
    if (const auto broker = view_.brokers.find(node); broker != view_.brokers.end()) {
        slots_.erase({mapped(broker->second), channel});
    }
}

std::shared_ptr<connection> cluster::idlest_link() const {
    std::shared_ptr<connection> idlest;
    for (const auto& [key, place] : slots_) {
        const bool fits =
            key.second == 0 && place->usable() && place->current->cluster_id == view_.cluster_id;
        if (fits && (!idlest || place->current->link->in_flight() < idlest->in_flight())) {
            idlest = place->current->link;
        }
    }
    return idlest;
}

task<result<std::shared_ptr<connection>>> cluster::any_link() {
    if (auto idlest = idlest_link()) {
        co_return idlest;
    }
    result<std::shared_ptr<connection>> link = fail(error_kind::unreachable, "no broker is known yet");
    for (std::size_t tried = 0;
         !link && tried < std::min(view_.brokers.size(), brokers_tried_before_bootstrap); ++tried) {
        const auto place = static_cast<std::ptrdiff_t>(rotation_++ % view_.brokers.size());
        link = co_await link_to(std::next(view_.brokers.begin(), place)->first);
    }
    co_return link;
}

// The only way to a cluster with another id: what the operator's addresses lead to is the cluster.
task<result<std::shared_ptr<connection>>> cluster::bootstrap() {
    error last_failure{error_kind::invalid, "no bootstrap address is given"};
    const std::size_t first = rotation_++;
    for (std::size_t i = 0; i < settings_.bootstrap.size(); ++i) {
        const auto opened =
            co_await session_at(settings_.bootstrap[(first + i) % settings_.bootstrap.size()], 0);
        if (opened) {
            co_return opened->link;
        }
        last_failure = opened.error();
    }
    co_return fail(std::move(last_failure));
}

task<result<node_id>> cluster::find_controller() {
    if (!view_.brokers.contains(view_.controller)) {
        CO_TRY(co_await refresh({}));
    }
    // Some services name no controller. Their brokers forward the request.
    co_return view_.brokers.contains(view_.controller) ? view_.controller : view_.brokers.begin()->first;
}

task<result<node_id>> cluster::find_coordinator(const coordinator_key& key) {
    const auto found = co_await find_coordinators(key.kind, {key.name});
    co_return found.at(key.name);
}

void cluster::note_coordinator(const coordinator_key& key, node_id node) {
    if (coordinators_.size() >= known_coordinators_max) {
        coordinators_.clear();
    }
    coordinators_[key] = node;
}

task<std::map<std::string, result<node_id>>> cluster::find_coordinators(coordinator_kind kind,
                                                                        std::vector<std::string> names) {
    std::map<std::string, result<node_id>> found;
    std::vector<std::string> unknown;
    for (std::string& name : names) {
        if (const auto known = coordinators_.find({kind, name}); known != coordinators_.end()) {
            found[name] = known->second;
        } else {
            unknown.push_back(std::move(name));
        }
    }
    if (!unknown.empty()) {
        const result<> asked = co_await ask_for_coordinators(kind, unknown, found);
        const error otherwise =
            asked ? error{error_kind::malformed, "the reply omits a coordinator"} : asked.error();
        for (const std::string& name : unknown) {
            found.try_emplace(name, fail(otherwise));
        }
    }
    co_return found;
}

task<result<>> cluster::ask_for_coordinators(coordinator_kind kind, std::vector<std::string> names,
                                             std::map<std::string, result<node_id>>& found) {
    namespace find = wire::find_coordinator;
    CO_TRY_ASSIGN(const auto link, co_await any_link());
    CO_TRY_ASSIGN(const std::int16_t version, link->apis().choose(find::definition));
    std::vector<find::response_coordinator> answers;
    if (version >= first_batched_find_coordinator) {
        const find::request request{.key_type = std::to_underlying(kind),
                                    .coordinator_keys = std::move(names)};
        CO_TRY_ASSIGN(auto reply, co_await link->send(request));
        answers = std::move(reply.coordinators);
    } else {
        for (const std::string& name : names) {
            CO_TRY_ASSIGN(const auto reply,
                          co_await link->send(find::request{name, std::to_underlying(kind)}));
            answers.push_back({name, reply.node_id, reply.host, reply.port, reply.error_code});
        }
    }
    for (const find::response_coordinator& answer : answers) {
        if (answer.error_code != error_code::none) {
            found[answer.key] = fail(to_error(answer.error_code));
            continue;
        }
        last_metadata_ = {};
        view_.brokers[answer.node_id] = {answer.host, static_cast<std::uint16_t>(answer.port)};
        note_coordinator({kind, answer.key}, answer.node_id);
        found[answer.key] = answer.node_id;
    }
    co_return {};
}

void cluster::drop_unused_slots() {
    std::set<address> in_use{settings_.bootstrap.begin(), settings_.bootstrap.end()};
    for (const auto& [node, advertised] : view_.brokers) {
        in_use.insert(mapped(advertised));
    }
    std::erase_if(slots_, [&](const auto& entry) { return !in_use.contains(entry.first.first); });
}

}  // namespace ferry::kafka
