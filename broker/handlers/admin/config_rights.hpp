#pragma once

#include "broker/metadata/cluster_image.hpp"
#include "broker/security/access/caller.hpp"

namespace ferry::broker {

// Whose ACLs decide about these configs.
inline resource resource_guarding(const config_resource& configured) {
    switch (configured.kind) {
        case resource_kind::topic: return resource::topic(configured.name);
        case resource_kind::group: return resource::group(configured.name);
        default: return resource::cluster();
    }
}

// For the audit log.
inline std::string text_of(const config_map& values) {
    std::string text;
    for (const auto& [name, value] : values) {
        text += fmt::format("{}{}={}", text.empty() ? "" : " ", name, value);
    }
    return text;
}

}  // namespace ferry::broker
