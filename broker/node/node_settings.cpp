#include "broker/node/node_settings.hpp"

#include <algorithm>
#include <cctype>

#include "base/config/document.hpp"
#include "broker/metadata/config_catalog.hpp"
#include "broker/node/cluster_section.hpp"
#include "broker/security/listener_policy.hpp"

namespace ferry::broker {
namespace {

void read_address(const config::node& from, std::optional<address>& into) {
    if (address found; from.read(found)) {
        into = std::move(found);
    }
}

void read_listener(const config::node& from, node_settings& settings) {
    listener_settings added{.name = from.key(), .security = read_listener_security(from, settings.security)};
    std::ranges::transform(added.name, added.name.begin(),
                           [](unsigned char letter) { return std::toupper(letter); });
    const auto is_plain = [](unsigned char letter) {
        return std::isalnum(letter) != 0 || letter == '_' || letter == '-';
    };
    if (added.name.empty() || !std::ranges::all_of(added.name, is_plain)) {
        from.reject("a listener's name is made of letters, digits, - and _");
    } else if (std::ranges::count(settings.listeners, added.name, &listener_settings::name) > 0) {
        from.reject("another listener has this name, in other case");
    }
    from["listen"].required().read(added.listen);
    read_address(from["advertise"], added.advertise);
    settings.listeners.push_back(std::move(added));
}

}  // namespace

result<> set_config(node_settings& settings, const std::string& name, const std::string& value) {
    // Tools ask for these by Kafka's names, but they are set by ours.
    static const config_map own_names{
        {"node.id", "node_id (--node-id)"},
        {"listeners", "listen (--listen)"},
        {"advertised.listeners", "advertise (--advertise)"},
        {"log.dirs", "data (--data)"},
        {"listener.security.protocol.map", "listeners"},
        {"super.users", "acls.super_users"},
        {"allow.everyone.if.no.acl.found", "acls.allow_everyone_if_no_acl_found"}};
    if (const auto own = own_names.find(name); own != own_names.end()) {
        return fail(error_kind::invalid, "{} is set with {}", name, own->second);
    }
    if (const outcome<> checked = check_config(resource_kind::broker, name, value); !checked) {
        return fail(error_kind::invalid, "{}", checked.error().message);
    }
    settings.configs[name] = value;
    return {};
}

result<node_settings> load_node_settings(const std::string& path) {
    TRY_ASSIGN(const auto file, config::document::load(path));
    const config::node root = file->root();
    node_settings settings;
    if (root["data"].read(settings.data) && !settings.data.starts_with('/')) {
        settings.data.insert(0, path.substr(0, path.rfind('/') + 1));
    }
    read_address(root["listen"], settings.listen);
    read_address(root["advertise"], settings.advertise);
    root["node_id"].read(settings.node_id, 0, INT32_MAX);
    read_address(root["http"]["listen"], settings.http);
    for (const config::node& entry : root["configs"].entries()) {
        if (std::string value; entry.read(value)) {
            if (const result<> taken = set_config(settings, entry.key(), value); !taken) {
                entry.reject(taken.error().message);
            }
        }
    }
    settings.security = read_security_settings(root, path);
    for (const config::node& entry : root["listeners"].entries()) {
        read_listener(entry, settings);
    }
    if (root["listeners"].is_map() && settings.listeners.empty()) {
        root["listeners"].reject("is empty; name at least one");
    }
    settings.cluster = read_cluster_section(root["cluster"]);
    settings.registry = registry::read_settings(root["registry"]);
    TRY(file->finish());
    return settings;
}

std::vector<listener_settings> listeners_of(const node_settings& settings) {
    if (!settings.listeners.empty()) {
        return settings.listeners;
    }
    return {{std::string{default_listener_name}, settings.listen.value_or(address{"127.0.0.1", 9092}),
             settings.advertise}};
}

result<> check_node_settings(const node_settings& settings) {
    if (settings.data.empty()) {
        return fail(error_kind::invalid,
                    "the broker needs a directory: give --data DIR, or `data` in the file");
    }
    if (!settings.listeners.empty() && (settings.listen || settings.advertise)) {
        return fail(
            error_kind::invalid,
            "`listen` and `advertise` (--listen, --advertise) would open a port without TLS or SASL beside "
            "`listeners`. If you want one, add it there");
    }
    for (const listener_settings& each : listeners_of(settings)) {
        if (const address told = each.advertise.value_or(each.listen); told.is_wildcard()) {
            return fail(error_kind::invalid,
                        "clients cannot connect to {}. Give the address that they should use with {}",
                        told.text(),
                        settings.listeners.empty() ? "--advertise HOST:PORT" : "that listener's `advertise`");
        }
    }
    if (settings.registry && settings.cluster.controller_only) {
        return fail(error_kind::invalid,
                    "a node that is only a controller cannot serve the registry; give it to a broker");
    }
    return check_cluster_settings(settings);
}

}  // namespace ferry::broker
