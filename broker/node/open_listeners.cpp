#include "broker/node/open_listeners.hpp"

#include "base/log.hpp"

namespace ferry::broker {

result<std::unique_ptr<listener>> listen_for(network& net, const address& where, std::string_view setting) {
    auto opened = net.listen(where);
    if (!opened) {
        return fail(opened.error().kind, "{}. Choose another address with {}.", opened.error().message,
                    setting);
    }
    return opened;
}

result<open_listeners> open_all_listeners(network& net, const node_settings& settings) {
    const bool named = !settings.listeners.empty();
    open_listeners opened;
    for (const listener_settings& each : listeners_of(settings)) {
        TRY_ASSIGN(auto entrance,
                   listen_for(net, each.listen, named ? "that listener's `listen`" : "--listen"));
        const address bound{each.listen.host, entrance->local().port};
        opened.push_back(
            {each.name, bound, each.advertise.value_or(bound), each.security, std::move(entrance)});
        if (named) {
            log::info("listener {} speaks {} on {}", each.name, each.security.protocol(), bound.text());
        }
    }
    return opened;
}

config_map listener_configs(const open_listeners& listeners) {
    config_map configs;
    const auto append = [&](const std::string& name, const std::string& item) {
        std::string& list = configs[name];
        list += (list.empty() ? "" : ",") + item;
    };
    for (const open_listener& each : listeners) {
        append("listeners", fmt::format("{}://{}", each.name, each.bound.text()));
        append("advertised.listeners", fmt::format("{}://{}", each.name, each.advertised.text()));
        append("listener.security.protocol.map", fmt::format("{}:{}", each.name, each.security.protocol()));
    }
    return configs;
}

}  // namespace ferry::broker
