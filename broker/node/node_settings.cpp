#include "broker/node/node_settings.hpp"

#include "base/config/document.hpp"
#include "broker/metadata/config_catalog.hpp"

namespace ferry::broker {
namespace {

void read_address(const config::node& from, std::optional<address>& into) {
    if (address found; from.read(found)) {
        into = std::move(found);
    }
}

bool is_wildcard(const address& where) {
    return where.host == "0.0.0.0" || where.host == "::";
}

}  // namespace

result<> set_config(node_settings& settings, const std::string& name, const std::string& value) {
    // Tools ask for these by Kafka's names, but they are set by ours.
    static const config_map own_names{{"node.id", "node_id (--node-id)"},
                                      {"listeners", "listen (--listen)"},
                                      {"advertised.listeners", "advertise (--advertise)"},
                                      {"log.dirs", "data (--data)"}};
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
    root["listen"].read(settings.listen);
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
    TRY(file->finish());
    return settings;
}

result<> check_node_settings(const node_settings& settings) {
    if (settings.data.empty()) {
        return fail(error_kind::invalid,
                    "the broker needs a directory: give --data DIR, or `data` in the file");
    }
    if (const address& told = settings.advertise.value_or(settings.listen); is_wildcard(told)) {
        return fail(
            error_kind::invalid,
            "clients cannot connect to {}. Give the address that they should use with --advertise HOST:PORT",
            told.text());
    }
    return {};
}

}  // namespace ferry::broker
