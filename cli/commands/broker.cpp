#include <csignal>
#include <filesystem>

#include <CLI/CLI.hpp>

#include "base/async/combinators.hpp"
#include "base/log.hpp"
#include "broker/node/cluster_section.hpp"
#include "cli/broker_process.hpp"
#include "cli/commands/commands.hpp"
#include "cli/large_buffers.hpp"

namespace ferry::cli {
namespace {

struct broker_options {
    std::string config_file;
    std::string data;
    std::string listen;
    std::string advertise;
    std::string http;
    std::string registry;
    std::optional<std::int32_t> node_id;
    std::string voters;
    std::string cluster_listen;
    bool controller_only = false;
    std::vector<std::string> configs;
    bool no_sync = false;
};

template <class Target>
result<> take_address_flag(std::string_view flag, const std::string& text, Target& into) {
    if (!text.empty()) {
        const result<address> parsed = address::parse(text);
        if (!parsed) {
            return fail(parsed.error().within(flag));
        }
        into = *parsed;
    }
    return {};
}

// Flags win over the file.
result<broker::node_settings> broker_settings_from(const broker_options& options) {
    TRY_ASSIGN(broker::node_settings settings, options.config_file.empty()
                                                   ? broker::node_settings{}
                                                   : broker::load_node_settings(options.config_file));
    settings.data = options.data.empty() ? settings.data : options.data;
    settings.node_id = options.node_id.value_or(settings.node_id);
    TRY(take_address_flag("--listen", options.listen, settings.listen));
    TRY(take_address_flag("--advertise", options.advertise, settings.advertise));
    TRY(take_address_flag("--http", options.http, settings.http));
    if (!options.registry.empty()) {
        settings.registry = settings.registry.value_or(broker::registry::settings{});
        TRY(take_address_flag("--registry", options.registry, settings.registry->listen));
    }
    TRY(take_address_flag("--cluster-listen", options.cluster_listen, settings.cluster.listen));
    settings.cluster.controller_only = settings.cluster.controller_only || options.controller_only;
    if (!options.voters.empty()) {
        settings.cluster.voters.clear();
        if (const result<> added = broker::add_voters(settings.cluster, options.voters); !added) {
            return fail(added.error().within("--voters"));
        }
    }
    for (const std::string& config : options.configs) {
        const std::size_t equals = config.find('=');
        if (equals == std::string::npos) {
            return fail(error_kind::invalid, "--set takes NAME=VALUE, not \"{}\"", config);
        }
        TRY(broker::set_config(settings, config.substr(0, equals), config.substr(equals + 1)));
    }
    if (options.no_sync) {
        TRY(broker::set_config(settings, "log.sync.acks.all", "false"));
    }
    TRY(broker::check_node_settings(settings));

    std::error_code problem;
    const std::filesystem::path absolute = std::filesystem::absolute(settings.data, problem);
    settings.data = problem ? settings.data : absolute.string();
    return settings;
}

task<result<exit_status>> run_broker(system_environment& system, broker::node_settings settings) {
    CO_TRY_ASSIGN(const auto node,
                  co_await broker::node::start(system.env(), settings, prepare_for_brokers(system, 1)));
    // Not before: a long recovery can be interrupted at any point.
    system.catch_signals({SIGINT, SIGTERM});
    const auto http = node->http_address();
    const std::string_view role = settings.cluster.controller_only ? "controller" : "broker";
    if (const auto registry = node->registry_address()) {
        log::info("the schema registry is at {}://{}", settings.registry->tls ? "https" : "http",
                  registry->text());
    }
    log::info("{} {} is ready at {}, with its data in {}{}", role, settings.node_id,
              node->advertised().text(), settings.data,
              http ? fmt::format(" and metrics at http://{}/metrics", http->text()) : "");

    task_group background{system.env().loop};
    background.spawn(release_unused_buffers(system));
    co_await system.next_signal();
    co_await node->stop();
    log::info("{} {} has stopped", role, settings.node_id);
    co_return exit_status::done;
}

}  // namespace

action define_broker(CLI::App& command_line) {
    auto options = std::make_shared<broker_options>();
    command_line
        .add_option("--config", options->config_file, "A file with these settings; flags win over it")
        ->type_name("FILE");
    command_line.add_option("--data", options->data, "The directory for its logs, made if it is missing")
        ->type_name("DIR");
    command_line.add_option("--listen", options->listen, "For Kafka clients; 127.0.0.1:9092 by default")
        ->type_name("HOST:PORT");
    command_line
        .add_option("--advertise", options->advertise, "Where clients are told to connect, if not there")
        ->type_name("HOST:PORT");
    command_line.add_option("--http", options->http, "Serve /metrics, /healthz and /readyz here")
        ->type_name("HOST:PORT");
    command_line.add_option("--registry", options->registry, "Serve a schema registry here")
        ->type_name("HOST:PORT");
    command_line.add_option("--node-id", options->node_id, "The broker's id; 0 by default")
        ->check(CLI::Range(0, INT32_MAX).description(""))
        ->type_name("N");
    command_line
        .add_option("--voters", options->voters, "Join a cluster: the nodes that vote on its metadata")
        ->type_name("ID@HOST:PORT,...");
    command_line
        .add_option("--cluster-listen", options->cluster_listen,
                    "For the other nodes; a voter's own entry by default")
        ->type_name("HOST:PORT");
    command_line.add_flag("--controller-only", options->controller_only, "Vote, but hold no partitions");
    command_line
        .add_option("--set", options->configs, "A config under Kafka's name, such as num.partitions=3")
        ->type_name("NAME=VALUE");
    command_line.add_flag("--no-sync", options->no_sync,
                          "Acknowledge acks=all before the disk has it, as Kafka does");

    return [options]() -> result<exit_status> {
        TRY_ASSIGN(broker::node_settings settings, broker_settings_from(*options));
        system_environment system;
        return block_on(system.env().loop, run_broker(system, std::move(settings)));
    };
}

}  // namespace ferry::cli
