#include <algorithm>

#include "replicator/importing/formats.hpp"

namespace ferry::replicator::importing {
namespace {

struct connector {
    key_reader keys;
    std::string kind;  // Its class without the package.
    std::string from;
    std::string to;
};

void add_connector(sheet& owner, const std::string& file, const config::yaml_value& object,
                   std::vector<setting_map>& into) {
    setting_map& keys = into.emplace_back();
    const config::yaml_value* const nested = member_of(object, "config");
    if (const config::yaml_value* name = member_of(object, "name"); name != nullptr && nested != nullptr) {
        owner.add(keys, "name", {file, name->line, "name", name->text});
    }
    for (const config::yaml_value& each : (nested != nullptr ? *nested : object).children) {
        if (each.kind != config::yaml_kind::null) {
            owner.add(keys, each.key, {file, each.line, each.key, text_of(each)});
        }
    }
    if (!keys.contains("connector.class")) {
        owner.refuse(
            fmt::format("{}:{}: invalid: this is no connector. Give each as an object with connector.class, "
                        "or with name and config",
                        file, object.line));
        into.pop_back();
    }
}

std::vector<connector> identify(sheet& owner, const std::vector<setting_map>& all) {
    std::vector<connector> connectors;
    for (const setting_map& settings : all) {
        const key_reader keys{owner, settings};
        std::string kind = keys.plain("connector.class").value_or("");
        kind.erase(0, kind.rfind('.') + 1);
        if (kind != "MirrorSourceConnector" && kind != "MirrorCheckpointConnector" &&
            kind != "MirrorHeartbeatConnector") {
            keys.refuse_plug_in("connector.class", "Import only MirrorMaker 2's three connectors");
        } else if (!keys.has("source.cluster.alias")) {
            keys.refuse("connector.class", "invalid: the connector needs source.cluster.alias");
        } else if (!keys.flag("enabled", true)) {
            mark_idle(settings, "the connector is not enabled");
        } else {
            connectors.push_back({keys, kind, keys.plain("source.cluster.alias").value_or(""),
                                  keys.plain("target.cluster.alias").value_or("target")});
        }
    }
    return connectors;
}

const connector* partner_of(const connector& one, const std::vector<connector>& all, std::string_view kind) {
    const auto found = std::ranges::find_if(all, [&](const connector& other) {
        return other.kind == kind && other.from == one.from && other.to == one.to;
    });
    return found == all.end() ? nullptr : &*found;
}

mirror_side connector_side(const std::string& alias, setting_map client) {
    const auto bootstrap = client.find("bootstrap.servers");
    std::string identity = alias + "@" + (bootstrap == client.end() ? "" : bootstrap->second->value);
    return {std::move(identity), alias, std::move(client)};
}

mirror describe_connector(const connector& leader, const std::vector<connector>& all,
                          const setting_map& worker) {
    const key_reader& keys = leader.keys;
    const setting_map& own = keys.settings();
    const auto settings_of = [&](std::string_view kind, const char* what) {
        const connector* const partner = partner_of(leader, all, kind);
        if (partner == nullptr) {
            keys.note(
                "connector.class",
                fmt::format(
                    "no {} is given, and ferry writes {} all the same. See `mirrormaker2` in the result",
                    kind, what));
        }
        return partner != nullptr ? partner->keys.settings() : own;
    };
    const setting_map target =
        keys.has("target.cluster.bootstrap.servers") ? under(own, "target.cluster.") : worker;
    mirror found{
        .place = own.at("connector.class")->place(),
        .source =
            connector_side(leader.from, overlaid({connection_keys(under(own, "source.cluster.")),
                                                  under(own, "consumer."), under(own, "source.consumer.")})),
        .target =
            connector_side(leader.to, overlaid({connection_keys(target), under(own, "producer.override.")})),
        .copying = own,
        .checkpointing = settings_of("MirrorCheckpointConnector", "checkpoints"),
        .heartbeating = settings_of("MirrorHeartbeatConnector", "heartbeats"),
        .worker = worker,
        .worker_group = "connect-cluster",
        .offsets_topic = "connect-offsets",
        .config_topic = "connect-configs",
    };
    if (leader.kind != "MirrorSourceConnector") {
        keys.note("connector.class",
                  "this connector copies no records, but ferry's flow does. Import its MirrorSourceConnector "
                  "with it, for the right topics and positions");
    } else if (keys.has("name")) {
        found.connector_name = keys.text("name").value_or("");
    } else {
        keys.note("connector.class",
                  "the connector has no name here. Set mirrormaker2.connector to the one that it runs under");
    }
    if (worker.empty()) {
        keys.note("connector.class",
                  "a connector does not say where its worker keeps positions, so Connect's usual names are "
                  "taken. Import the worker's properties with it, or correct `mirrormaker2` in the result");
    }
    return found;
}

}  // namespace

std::vector<setting_map> read_connectors(sheet& owner, const std::string& file,
                                         const config::yaml_value& root) {
    std::vector<setting_map> connectors;
    if (root.kind == config::yaml_kind::map) {
        add_connector(owner, file, root, connectors);
        return connectors;
    }
    for (const config::yaml_value& item : root.children) {
        add_connector(owner, file, item, connectors);
    }
    return connectors;
}

std::vector<mirror> mirrors_of_connectors(sheet& owner, const std::vector<setting_map>& connectors,
                                          const setting_map& worker) {
    declare_providers({owner, worker});
    const std::vector<connector> all = identify(owner, connectors);
    std::vector<mirror> mirrors;
    for (const connector& each : all) {
        const connector* const copier = partner_of(each, all, "MirrorSourceConnector");
        if (each.kind == "MirrorSourceConnector" ||
            (each.kind == "MirrorCheckpointConnector" && copier == nullptr)) {
            mirrors.push_back(describe_connector(each, all, worker));
            mirrors.back().flow_name =
                copier != nullptr && copier != &each ? mirrors.back().connector_name : "";
        } else {
            mark_idle(each.keys.settings(),
                      "ferry has one flow for the three connectors, and takes this from the one that copies");
        }
    }
    mark_idle(worker, "it sets up the Connect worker, which ferry does not need");
    return mirrors;
}

}  // namespace ferry::replicator::importing
