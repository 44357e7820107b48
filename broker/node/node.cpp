#include "broker/node/node.hpp"

#include <fmt/format.h>
#include <prometheus/text_serializer.h>

#include "base/http/server.hpp"
#include "base/log.hpp"
#include "base/system/process_metrics.hpp"
#include "broker/cluster/membership.hpp"
#include "broker/handlers/coordinators.hpp"
#include "broker/handlers/topic_services.hpp"
#include "broker/metadata/local_controller.hpp"
#include "broker/metadata/metadata_rules.hpp"
#include "broker/node/open_listeners.hpp"
#include "broker/node/peer_side.hpp"
#include "broker/partitions/partition_metrics.hpp"
#include "broker/partitions/partition_storage.hpp"
#include "broker/registry/service.hpp"
#include "broker/server/server.hpp"

namespace ferry::broker {
namespace {

constexpr duration checkpoint_time_at_stop = 10s;

// Segment files get a quarter of the process's descriptors and connections half, unless the configs say less.
// The rest is for replies that hold a file, and for what is open only briefly.
config_map start_up_configs(const node_settings& settings, const open_listeners& listeners,
                            std::size_t open_files_max) {
    config_map configs = settings.configs;
    const auto keep_within = [&](const std::string& name, std::size_t share) {
        const auto given = configs.find(name);
        const std::int64_t wanted = config_number(
            given != configs.end() ? given->second : find_config(resource_kind::broker, name)->default_value);
        if (std::cmp_greater(wanted, share)) {
            if (given != configs.end()) {
                log::warning("{} is lowered to {} by the limit on open files (ulimit -n).", name, share);
            }
            configs[name] = std::to_string(share);
        }
    };
    keep_within("max.open.files", std::max<std::size_t>(open_files_max / 4, 1));
    keep_within("max.connections", open_files_max / 2);

    // Kafka refuses to create its own topics until enough brokers exist, which for one that runs alone is
    // never.
    const std::size_t voters = settings.cluster.voters.size();
    for (const char* name :
         {"offsets.topic.replication.factor", "transaction.state.log.replication.factor"}) {
        if (voters == 0) {
            configs.erase(name);
        } else {
            configs.try_emplace(name, std::to_string(std::min<std::size_t>(voters, 3)));
        }
    }
    if (voters > 0) {
        configs.try_emplace("default.replication.factor", std::to_string(std::min<std::size_t>(voters, 3)));
    }

    configs["node.id"] = std::to_string(settings.node_id);
    configs["log.dirs"] = settings.data;
    configs.merge(listener_configs(listeners));
    if (const std::optional<acl_settings>& acls = settings.security.acls) {
        configs["super.users"] = fmt::format("{}", fmt::join(acls->super_users, ";"));
        configs["allow.everyone.if.no.acl.found"] = fmt::to_string(acls->allow_everyone_if_no_acl_found);
    }
    return configs;
}

// The two kinds of metadata cannot be merged, and taking one for the other would set every log aside.
result<> check_same_mode(disk& files, const std::string& path, bool is_in_cluster) {
    TRY_ASSIGN(const std::vector<directory_entry> entries, files.list(path));
    const std::string_view other =
        is_in_cluster ? local_controller::directory_name : quorum_controller::directory_name;
    if (std::ranges::count(entries, other, &directory_entry::name) == 0) {
        return {};
    }
    return is_in_cluster
               ? fail(error_kind::invalid,
                      "{} belongs to a broker that ran alone. Start it without --voters, or give the node "
                      "an empty directory and mirror the topics over.",
                      path)
               : fail(error_kind::invalid, "{} belongs to a node of a cluster. Give it its --voters.", path);
}

broker_info describe_self(const node_settings& settings, const open_listeners& listeners) {
    broker_info self{settings.node_id};
    for (const open_listener& each : listeners) {
        self.advertised[each.name] = each.advertised;
    }
    if (const auto rack = settings.configs.find("broker.rack"); rack != settings.configs.end()) {
        self.rack = rack->second;
    }
    return self;
}

server_limits limits_from(const configuration& configs) {
    return {
        .request_bytes_max = static_cast<std::size_t>(configs.number("socket.request.max.bytes")),
        .connections_max = static_cast<std::size_t>(configs.number("max.connections")),
        .buffered_bytes_max = static_cast<std::size_t>(configs.number("queued.max.request.bytes")),
        .idle_timeout = std::chrono::milliseconds{configs.number("connections.max.idle.ms")},
        .unauthenticated_bytes_max = static_cast<std::size_t>(configs.number("sasl.server.max.receive.size")),
        .authentication_timeout =
            std::chrono::milliseconds{configs.number("connection.authentication.timeout.ms")}};
}

}  // namespace

// In the order in which they start. Each uses only those above it.
struct node::parts {
    parts(environment& home, process_facts facts) : env{home}, process{std::move(facts)} {}
    parts(const parts&) = delete;
    parts& operator=(const parts&) = delete;
    ~parts() {
        if (peers) {
            peers->close();
        }
    }

    environment& env;
    process_facts process;
    open_listeners listeners;

    std::shared_ptr<data_directory> directory;
    std::unique_ptr<space_guard> space;
    std::shared_ptr<file_cache> files;
    // It has one of these two, and `cluster` is that one's controller.
    std::unique_ptr<local_controller> alone;
    std::unique_ptr<peer_side> peers;
    deciding_controller* cluster = nullptr;

    // A node that is only a controller has none of these.
    std::optional<node_security> security;
    std::optional<local_partitions> partitions;
    std::unique_ptr<membership> member;
    std::optional<log_upkeep> upkeep;
    std::optional<partition_storage> storage;
    std::optional<coordinators> coordination;
    std::optional<topic_services> topics;
    std::optional<login_services> logins;
    handler_registry handlers;
    prometheus::Registry request_metrics;
    std::optional<server> clients;

    std::optional<http::server> pages;
    std::unique_ptr<http::server> schema_registry;

    task<result<>> lock_directory(const node_settings& settings);
    task<result<>> open_metadata(const node_settings& settings, std::unique_ptr<listener> peer_entrance);
    task<result<>> start_security(const node_settings& settings);
    task<result<>> open_partitions(const node_settings& settings);
    result<> serve_clients();
    void serve_pages(std::unique_ptr<listener> entrance);
    task<http::response> metrics_page();
    task<> stop_broker();
};

task<result<>> node::parts::lock_directory(const node_settings& settings) {
    const directory_identity fresh{random_id(env.random).text(), settings.node_id};
    CO_TRY_ASSIGN(directory,
                  co_await run_blocking(env.loop, [&store = env.files, path = settings.data, fresh] {
                      return data_directory::open(store, path, fresh);
                  }));
    co_return co_await run_blocking(env.loop, [&store = env.files, path = settings.data,
                                               is_in_cluster = !settings.cluster.voters.empty()] {
        return check_same_mode(store, path, is_in_cluster);
    });
}

task<result<>> node::parts::open_metadata(const node_settings& settings,
                                          std::unique_ptr<listener> peer_entrance) {
    config_map configs = start_up_configs(settings, listeners, process.open_files_max);
    const auto open_max = configuration{{}, settings.node_id, configs}.number("max.open.files");
    files = std::make_shared<file_cache>(env.files, open_max);
    space = std::make_unique<space_guard>(env.loop, directory);
    if (peer_entrance) {
        peers =
            std::make_unique<peer_side>(env, settings, std::move(peer_entrance), *space, std::move(configs));
        cluster = &peers->quorum();
        return peers->start();
    }
    alone = std::make_unique<local_controller>(env.loop, *directory, files, *space,
                                               describe_self(settings, listeners), std::move(configs));
    cluster = alone.get();
    return alone->start();
}

task<result<>> node::parts::open_partitions(const node_settings& settings) {
    partitions.emplace(env.loop, *cluster, cluster->configs(), directory->path(), files, *space);
    if (peers) {
        broker_info self = describe_self(settings, listeners);
        // The id that a directory is born with. The cluster's own comes from the quorum.
        self.directory = directory->identity().cluster_id;
        member =
            std::make_unique<membership>(env, peers->post(), peers->quorum(), *partitions, std::move(self));
        CO_TRY(co_await member->join());
    } else {
        CO_TRY(co_await partitions->open());
        partitions->take_roles(0);
    }
    upkeep.emplace(env.loop, *partitions, cluster->configs(), *space);
    co_return {};
}

task<result<>> node::parts::start_security(const node_settings& settings) {
    const security_settings& wanted = settings.security;
    const cluster_image& image = cluster->image();
    if (!wanted.acls && image.acls.size() > 0) {
        log::warning("{} ACLs are stored, and none is enforced, since the configuration has no `acls`",
                     image.acls.size());
    }
    const bool audited = wanted.acls || !wanted.audit_file.empty() || !settings.listeners.empty();
    security.emplace(env, image, cluster->configs(), wanted, audited);
    return security->audit.check();
}

result<> node::parts::serve_clients() {
    const configuration& configs = cluster->configs();
    storage.emplace(env.loop, *partitions);
    coordination.emplace(coordinator_context{env.loop, env.random, *cluster, configs, *storage},
                         peers ? &peers->post() : nullptr);
    topics.emplace(env, *cluster, configs, *partitions, coordination->gate());
    logins.emplace(env.loop, configs).add_handlers(handlers);
    if (peers) {
        serve_replica_fetch(peers->handlers(), *topics);
    }
    topics->add_handlers(handlers);
    coordination->add_handlers(handlers);
    clients.emplace(env.loop, handlers, *security, limits_from(configs), request_metrics);
    for (open_listener& each : listeners) {
        result<listener_policy> policy = security->policy_for(each.name, each.security);
        if (!policy) {
            return fail(policy.error().within("listener " + each.name));
        }
        clients->serve(std::move(each.entrance), *std::move(policy));
    }
    return {};
}

void node::parts::serve_pages(std::unique_ptr<listener> entrance) {
    // The pages are served only once the node is ready.
    const auto fine = []() -> task<http::response> { co_return {.body = "ok\n"}; };
    pages.emplace(
        env.loop, std::move(entrance),
        http::routes{{"/metrics", [this] { return metrics_page(); }}, {"/healthz", fine}, {"/readyz", fine}});
}

task<http::response> node::parts::metrics_page() {
    std::vector<prometheus::MetricFamily> families =
        replication_metrics(cluster->image(), cluster->configs().node_id(), cluster->is_active());
    if (partitions) {
        std::ranges::move(partition_metrics(*partitions, *upkeep, *space), std::back_inserter(families));
        std::ranges::move(request_metrics.Collect(), std::back_inserter(families));
        std::ranges::move(coordination->lag_metrics().Collect(), std::back_inserter(families));
    }
    if (process.idle_time) {
        families.push_back({"ferry_broker_loop_idle_seconds_total",
                            "Time that the event loop waited for work. Its rate is the idle share.",
                            prometheus::MetricType::Counter,
                            {{.counter = {to_seconds(process.idle_time())}}}});
    }
    // With many partitions, the text takes far longer than the numbers.
    std::string text = co_await run_blocking(env.loop, [families = std::move(families)] {
        return prometheus::TextSerializer{}.Serialize(families) + process_metrics_text();
    });
    co_return {.content_type = std::string{http::metrics_content_type}, .body = std::move(text)};
}

task<result<std::unique_ptr<node>>> node::start(environment& env, node_settings settings,
                                                process_facts process) {
    CO_TRY(check_node_settings(settings));
    auto started = std::make_unique<parts>(env, std::move(process));
    CO_TRY(co_await started->lock_directory(settings));

    // Before recovery, so that a busy port is known at once. Early clients wait in the listener's queue.
    const bool is_broker = !settings.cluster.controller_only;
    if (is_broker) {
        CO_TRY_ASSIGN(started->listeners, open_all_listeners(env.net, settings));
    }
    std::unique_ptr<listener> peer_entrance;
    if (!settings.cluster.voters.empty()) {
        CO_TRY_ASSIGN(peer_entrance, peer_side::listen(env.net, settings));
    }
    std::unique_ptr<listener> page_entrance;
    if (settings.http) {
        CO_TRY_ASSIGN(page_entrance, listen_for(env.net, *settings.http, "--http"));
    }

    std::unique_ptr<listener> registry_entrance;
    if (settings.registry) {
        CO_TRY_ASSIGN(registry_entrance, listen_for(env.net, settings.registry->listen, "--registry"));
    }
    CO_TRY(co_await started->open_metadata(settings, std::move(peer_entrance)));
    if (is_broker) {
        CO_TRY(co_await started->start_security(settings));
        CO_TRY(co_await started->open_partitions(settings));
        CO_TRY(started->serve_clients());
    }
    if (registry_entrance) {
        if (settings.registry->store.bootstrap.empty()) {
            settings.registry->store.bootstrap = {started->listeners.front().advertised};
        }
        CO_TRY_ASSIGN(started->schema_registry,
                      registry::serve(env, std::move(registry_entrance), *settings.registry));
    }
    if (page_entrance) {
        started->serve_pages(std::move(page_entrance));
    }
    co_return std::make_unique<node>(std::move(started));
}

node::node(std::unique_ptr<parts> started) : parts_{std::move(started)} {}

node::~node() = default;

const address& node::advertised() const {
    return parts_->listeners.empty() ? parts_->peers->post().own_address()
                                     : parts_->listeners.front().advertised;
}

std::optional<address> node::http_address() const {
    return parts_->pages ? std::optional{parts_->pages->local()} : std::nullopt;
}

std::optional<address> node::registry_address() const {
    return parts_->schema_registry ? std::optional{parts_->schema_registry->local()} : std::nullopt;
}

task<> node::parts::stop_broker() {
    if (member) {
        co_await member->leave();
    }
    clients.reset();
    co_await security->audit.flush();
    upkeep.reset();
    const bool all_synced = co_await partitions->close(checkpoint_time_at_stop);
    if (member) {
        co_await member->note_stop(all_synced);
    }
}

task<> node::stop() {
    parts_->pages.reset();
    parts_->schema_registry.reset();
    if (parts_->partitions) {
        co_await parts_->stop_broker();
    }
    co_await (parts_->peers ? parts_->peers->quorum().retire() : parts_->alone->checkpoint());
}

}  // namespace ferry::broker
