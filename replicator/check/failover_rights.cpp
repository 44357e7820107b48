#include "replicator/check/failover_rights.hpp"

#include <algorithm>

#include "replicator/failover/reverse_flow.hpp"

namespace ferry::replicator {
namespace {

needed_right right_to_fence(const flow_settings& flow) {
    if (flow.fence == fence_choice::size) {
        return {flow.source.alias,
                kafka::acl_resource::topic,
                ranges_of(flow.topics),
                {kafka::acl_operation::alter_configs},
                "fence the topics by a size limit"};
    }
    return {flow.source.alias,
            kafka::acl_resource::cluster,
            whole_cluster,
            {kafka::acl_operation::alter},
            "fence the topics by ACL. This lets ferry change any ACL, which `fence: size` avoids"};
}

name_ranges side_topics_of(const flow_settings& flow) {
    name_ranges names;
    for (const name_range& copies : copies_of(flow)) {
        names.insert(copies.is_prefix ? copies : name_range{copies.name + std::string{side_topic_suffix}});
    }
    return names;
}

}  // namespace

std::vector<needed_right> rights_to_fail_over(const flow_settings& flow) {
    using enum kafka::acl_operation;
    using kafka::acl_resource;
    const std::string& source = flow.source.alias;
    const std::string& target = flow.target.alias;
    const flow_settings reverse = reverse_of(flow);
    flow_settings unprefixed = flow;
    unprefixed.naming = topic_naming::same;

    std::vector<needed_right> rights{
        right_to_fence(flow),
        {target,
         acl_resource::topic,
         copies_of(unprefixed),
         {read, create, alter, alter_configs},
         "make the topics that applications write after a failover"},
        {source, acl_resource::group, ranges_of(flow.groups), {describe}, "see that the groups have stopped"},
    };
    for (needed_right& right : rights_to_mirror(reverse)) {
        right.purpose += ", for the flow back";
        rights.push_back(std::move(right));
    }
    rights.push_back(right_to_fence(reverse));
    rights.push_back({source,
                      acl_resource::topic,
                      ranges_of(flow.topics),
                      {create, alter, alter_configs},
                      "restore the topics at a failback"});
    rights.push_back({target,
                      acl_resource::topic,
                      side_topics_of(flow),
                      {read, write, create, describe_configs},
                      "rescue stranded records into side topics"});
    rights.push_back({source,
                      acl_resource::topic,
                      {{"__ferry-drill." + flow.name}},
                      {write, create, remove, alter_configs},
                      "run a drill"});
    rights.push_back({target,
                      acl_resource::group,
                      {{flow.journal_topic + ".drill.", true}},
                      {read, remove},
                      "run a drill"});
    return rights;
}

}  // namespace ferry::replicator
