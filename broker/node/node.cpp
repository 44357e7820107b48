#include "broker/node/node.hpp"

#include <fmt/format.h>
#include <prometheus/text_serializer.h>

#include "base/http/server.hpp"
#include "base/log.hpp"
#include "base/system/process_metrics.hpp"
#include "broker/handlers/coordinators.hpp"
#include "broker/handlers/topic_services.hpp"
#include "broker/metadata/local_controller.hpp"
#include "broker/node/open_listeners.hpp"
#include "broker/partitions/partition_metrics.hpp"
#include "broker/partitions/partition_storage.hpp"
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

    configs["node.id"] = std::to_string(settings.node_id);
    configs["log.dirs"] = settings.data;
    configs.merge(listener_configs(listeners));
    if (const std::optional<acl_settings>& acls = settings.security.acls) {
        configs["super.users"] = fmt::format("{}", fmt::join(acls->super_users, ";"));
        configs["allow.everyone.if.no.acl.found"] = fmt::to_string(acls->allow_everyone_if_no_acl_found);
    }
    return configs;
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
    environment& env;
    process_facts process;
    open_listeners listeners;

    std::shared_ptr<data_directory> directory;
    std::optional<space_guard> space;
    std::optional<local_controller> cluster;
    std::optional<local_partitions> partitions;
    std::optional<log_upkeep> upkeep;
    std::optional<node_security> security;
    std::optional<partition_storage> storage;
    std::optional<coordinators> coordination;
    std::optional<topic_services> topics;
    handler_registry handlers;
    prometheus::Registry request_metrics;
    std::optional<server> clients;
    std::optional<http::server> pages;

    task<result<>> lock_directory(const node_settings& settings);
    task<result<>> open_storage(const node_settings& settings);
    task<result<>> start_security(const node_settings& settings);
    result<> serve_clients();
    void serve_pages(std::unique_ptr<listener> entrance);
    task<http::response> metrics_page();
};

task<result<>> node::parts::lock_directory(const node_settings& settings) {
    const directory_identity fresh{random_id(env.random).text(), settings.node_id};
    CO_TRY_ASSIGN(directory,
                  co_await run_blocking(env.loop, [&files = env.files, path = settings.data, fresh] {
                      return data_directory::open(files, path, fresh);
                  }));
    co_return {};
}

task<result<>> node::parts::open_storage(const node_settings& settings) {
    config_map configs = start_up_configs(settings, listeners, process.open_files_max);
    broker_info self{settings.node_id};
    for (const open_listener& each : listeners) {
        self.advertised[each.name] = each.advertised;
    }
    if (const auto rack = configs.find("broker.rack"); rack != configs.end()) {
        self.rack = rack->second;
    }
    const auto open_max = configuration{{}, settings.node_id, configs}.number("max.open.files");
    const auto files = std::make_shared<file_cache>(env.files, open_max);

    space.emplace(env.loop, directory);
    cluster.emplace(env.loop, env.random, *directory, files, *space, std::move(self), std::move(configs));
    CO_TRY(co_await cluster->start());
    partitions.emplace(env.loop, *cluster, cluster->configs(), directory->path(), files, *space);
    CO_TRY(co_await partitions->open());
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
    coordination.emplace(coordinator_context{env.loop, env.random, *cluster, configs, *storage});
    topics.emplace(env, *cluster, configs, *partitions, coordination->gate());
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
    std::vector<prometheus::MetricFamily> families = partition_metrics(*partitions, *upkeep, *space);
    families.push_back(under_replicated_metric(cluster->image(), cluster->configs().node_id()));
    std::ranges::move(request_metrics.Collect(), std::back_inserter(families));
    std::ranges::move(coordination->lag_metrics().Collect(), std::back_inserter(families));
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
    CO_TRY_ASSIGN(started->listeners, open_all_listeners(env.net, settings));
    std::unique_ptr<listener> page_entrance;
    if (settings.http) {
        CO_TRY_ASSIGN(page_entrance, listen_for(env.net, *settings.http, "--http"));
    }

    CO_TRY(co_await started->open_storage(settings));
    CO_TRY(co_await started->start_security(settings));
    CO_TRY(started->serve_clients());
    if (page_entrance) {
        started->serve_pages(std::move(page_entrance));
    }
    co_return std::make_unique<node>(std::move(started));
}

node::node(std::unique_ptr<parts> started) : parts_{std::move(started)} {}

node::~node() = default;

const address& node::advertised() const {
    return parts_->listeners.front().advertised;
}

std::optional<address> node::http_address() const {
    return parts_->pages ? std::optional{parts_->pages->local()} : std::nullopt;
}

task<> node::stop() {
    parts_->pages.reset();
    parts_->clients.reset();
    co_await parts_->security->audit.flush();
    parts_->upkeep.reset();
    co_await parts_->partitions->close(checkpoint_time_at_stop);
    co_await parts_->cluster->checkpoint();
}

}  // namespace ferry::broker
