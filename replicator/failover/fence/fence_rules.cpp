#include "replicator/failover/fence/fence_rules.hpp"

#include <algorithm>
#include <set>

namespace ferry::replicator {
namespace {

using kafka::acl;
using kafka::acl_operation;
using kafka::acl_permission;

result<std::vector<acl>> entries_of_acl_fence(const fence_case& facts) {
    TRY(facts.acls);
    std::set<std::string> writers;
    bool has_entries = false;
    for (const acl& entry : *facts.acls) {
        if (!entry.covers(kafka::acl_resource::topic, facts.topic)) {
            continue;
        }
        has_entries = true;
        const bool is_about_writing =
            entry.operation == acl_operation::write || entry.operation == acl_operation::all;
        if (is_about_writing && entry.permission == acl_permission::allow) {
            writers.insert(entry.principal);
        }
    }

    const std::string everyone{kafka::every_principal};
    // Such a topic is open to all or to super users alone, and the first entry would change either.
    if (!has_entries) {
        return fail(error_kind::refused, "it has no ACLs");
    }
    if (!facts.ferry_writes) {
        writers = {everyone};
    } else if (!facts.principal || writers.contains(everyone)) {
        return fail(error_kind::refused, "no ACL can tell its writers from ferry, which must write it too");
    } else {
        writers.erase(*facts.principal);
    }
    if (writers.empty()) {
        return fail(error_kind::refused, "its writers are super users, or share ferry's principal");
    }

    std::vector<acl> added;
    for (const std::string& principal : writers) {
        acl denial{.name = facts.topic,
                   .principal = principal,
                   .operation = acl_operation::write,
                   .permission = acl_permission::deny};
        // An entry that was there before is not ferry's to remove.
        if (std::ranges::count(*facts.acls, denial) == 0) {
            added.push_back(std::move(denial));
        }
    }
    return added;
}

}  // namespace

result<checkpoint::topic_fence> choose_fence(const fence_case& facts) {
    checkpoint::topic_fence fence{.topic = facts.topic};
    if (facts.configs) {
        fence.settings = settings_to_keep(*facts.configs);
    }
    const result<std::vector<acl>> entries = facts.choice == fence_choice::size
                                                 ? fail(error_kind::refused, "the flow has `fence: size`")
                                                 : entries_of_acl_fence(facts);
    if (entries) {
        fence.kind = checkpoint::fence_kind::acl;
        fence.acls = *entries;
        return fence;
    }
    if (facts.choice != fence_choice::acl && facts.configs) {
        fence.kind = checkpoint::fence_kind::size;
        return fence;
    }
    return fail(
        error_kind::refused, "by an ACL: {}; by size: {}", entries.error().message,
        facts.choice == fence_choice::acl ? "the flow has `fence: acl`" : facts.configs.error().message);
}

config_values settings_to_keep(const topic_configs& configs) {
    config_values kept;
    for (const auto& [key, entry] : configs.entries) {
        if (entry.set_on_topic && (size_fence().contains(key) || key.starts_with("message.timestamp."))) {
            kept[key] = entry.value;
        }
    }
    return kept;
}

// A marker must fit, since one that is refused leaves its transaction stuck. A tiny record would fit too, but
// not once the broker has compressed it.
config_changes size_fence() {
    return {{config_key::max_message_bytes, std::to_string(size_fence_bytes)},
            {config_key::compression, "gzip"}};
}

bool has_size_fence(const topic_configs& configs) {
    return std::ranges::all_of(
        size_fence(), [&](const auto& setting) { return configs.text(setting.first) == setting.second; });
}

config_changes without_size_fence(const checkpoint::topic_fence& fence, const topic_configs& now) {
    config_changes changes;
    for (const auto& [key, value] : size_fence()) {
        if (now.text(key) == value) {
            changes[key] =
                fence.settings.contains(key) ? std::optional{fence.settings.at(key)} : std::nullopt;
        }
    }
    return changes;
}

}  // namespace ferry::replicator
