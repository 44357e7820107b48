#include "replicator/flow/group_protocols.hpp"

#include <algorithm>
#include <set>

#include "kafka/records/crc32c.hpp"
#include "replicator/selection/topic_selector.hpp"

namespace ferry::replicator {
namespace {

std::string digest_of(const std::set<std::string>& parts) {
    std::string text;
    for (const std::string& part : parts) {
        text += part + '\n';
    }
    return fmt::format("{:08x}", kafka::crc32c(as_bytes(text)));
}

bool continues(const flow_settings& flow, const checkpoint::control_state& journal) {
    const topic_selector selector{flow};
    return journal.copies().empty() || std::ranges::any_of(journal.copies(), [&](const auto& entry) {
               return selector.select(entry.second.source_topic).selected;
           });
}

}  // namespace

std::vector<std::string> group_protocols_for(const flow_settings& flow,
                                             const checkpoint::control_state& journal) {
    std::set<std::string> parts{"from " + flow.source.alias, fmt::format("naming {}", name_of(flow.naming)),
                                fmt::format("delivery {}", name_of(flow.delivery))};
    if (flow.separator != ".") {
        parts.insert("separator " + flow.separator);
    }
    for (const address& broker : flow.source.bootstrap) {
        parts.insert("at " + broker.text());
    }
    for (std::size_t rank = 0; rank < flow.renames.size(); ++rank) {
        parts.insert(fmt::format("rename {} {} {}", rank, flow.renames[rank].from, flow.renames[rank].to));
    }
    const std::string route = "route-" + digest_of(parts);
    for (const std::string& pattern : flow.topics) {
        parts.insert("with " + pattern);
    }
    for (const std::string& pattern : flow.exclude_topics) {
        parts.insert("without " + pattern);
    }
    std::vector<std::string> protocols{"lanes-" + digest_of(parts)};
    if (continues(flow, journal)) {
        protocols.push_back(route);
    }
    return protocols;
}

}  // namespace ferry::replicator
