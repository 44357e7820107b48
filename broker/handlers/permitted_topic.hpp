#pragma once

#include "broker/metadata/cluster_image.hpp"
#include "broker/security/access/caller.hpp"

namespace ferry::broker {

// The topic that a part of a request gives by name or by id. Null if a name is allowed and does not exist, so
// that only a client with the right learns which names do.
template <class Asked>
outcome<const topic_info*> permitted_topic(const cluster_image& cluster, const caller& sender,
                                           acl_operation operation, const Asked& asked, bool by_id) {
    const topic_info* topic = by_id ? cluster.find_topic(asked.topic_id) : cluster.find_topic(asked.name);
    if (by_id && topic == nullptr) {
        return refuse(error_code::unknown_topic_id);
    }
    TRY(sender.needs(operation, resource::topic(by_id ? topic->name : asked.name)));
    return topic;
}

inline outcome<> may_create_topic(const caller& sender, std::string_view name) {
    return sender.may(acl_operation::create, resource::cluster())
               ? outcome<>{}
               : sender.needs(acl_operation::create, resource::topic(name));
}

}  // namespace ferry::broker
