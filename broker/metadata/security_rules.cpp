#include <algorithm>

#include "broker/metadata/metadata_rules.hpp"

namespace ferry::broker {

outcome<metadata_step> plan_acl_creation(const cluster_image& image, const std::vector<acl>& rules) {
    metadata_step step;
    for (const acl& rule : std::set<acl>{rules.begin(), rules.end()}) {
        TRY(check_acl(rule));
        if (!image.acls.contains(rule)) {
            step.emplace_back(acl_added{{rule}});
        }
    }
    if (image.acls.size() + step.size() > acls_max) {
        return refuse(error_code::policy_violation, "There would be more than {} ACLs, which is the limit.",
                      acls_max);
    }
    return step;
}

outcome<metadata_step> plan_acl_deletion(const cluster_image& image, const std::vector<acl_filter>& filters) {
    std::set<acl> matched;
    for (const acl_filter& filter : filters) {
        std::ranges::move(image.acls.matching(filter), std::inserter(matched, matched.end()));
        if (matched.size() > acls_in_request_max) {
            return refuse(error_code::invalid_request, "One request may delete {} ACLs. Narrow the filters.",
                          acls_in_request_max);
        }
    }
    metadata_step step;
    for (const acl& rule : matched) {
        step.emplace_back(acl_removed{{rule}});
    }
    return step;
}

outcome<metadata_step> plan_scram_change(const cluster_image& image, const scram_change& change) {
    const auto known = image.scram_users.find(change.user);
    if (!change.credential) {
        if (known == image.scram_users.end() || !known->second.contains(change.mechanism)) {
            return refuse(error_code::resource_not_found, "The user has no such credential to delete.");
        }
        return metadata_step{scram_credential_removed{change.user, change.mechanism}};
    }
    if (known == image.scram_users.end() && image.scram_users.size() >= scram_users_max) {
        return refuse(error_code::policy_violation, "There are {} SCRAM users, which is the limit.",
                      scram_users_max);
    }
    return metadata_step{scram_credential_set{change.user, change.mechanism, *change.credential}};
}

outcome<metadata_step> plan_quota_change(const cluster_image& image, const quota_change& change) {
    const auto known = image.quotas.find(change.entity);
    const quota_values before = known == image.quotas.end() ? quota_values{} : known->second;
    quota_values after = before;
    for (const auto& [kind, value] : change.edits) {
        if (value) {
            after[kind] = *value;
        } else {
            after.erase(kind);
        }
    }
    if (after == before) {
        return metadata_step{};
    }
    if (before.empty() && image.quotas.size() >= quota_entities_max) {
        return refuse(error_code::policy_violation, "{} users and clients have quotas, which is the limit.",
                      quota_entities_max);
    }
    return metadata_step{quotas_replaced{change.entity, std::move(after)}};
}

}  // namespace ferry::broker
