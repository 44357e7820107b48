#pragma once

#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "checkpoint/acl_ledger.hpp"
#include "checkpoint/failover/operation.hpp"
#include "replicator/groups/sync_rules.hpp"
#include "replicator/selection/topic_selector.hpp"

// What ACL sync decides. There is no I/O here.
namespace ferry::replicator {

struct target_survey {
    std::string cluster_id;
    std::set<kafka::acl> entries;
    std::set<std::string> topics;
};

struct acl_survey {
    checkpoint::traced_acls source_entries;  // Without ferry's own fences.
    std::set<std::string> source_groups;
    target_survey target;
    std::map<std::string, std::string>
        copies;                         // Of the topics that are being mirrored, by the source's name.
    std::set<std::string> untouchable;  // The target's names for failed-over and retired topics.
    bool has_promoted = false;
};

// Journal the note, then create, then remove.
struct acl_plan {
    checkpoint::acl_note note;
    std::vector<kafka::acl> create;
    std::vector<kafka::acl> remove;
};

class acl_rules {
public:
    explicit acl_rules(const flow_settings& flow);

    // Brings the target's reading rights, and what the journal holds for a promotion, in line with the
    // source.
    [[nodiscard]] acl_plan follow(const acl_survey& seen, const checkpoint::acl_ledger& ledger) const;

    // Gives applications on the target the rights that they had on the source, on the topics that they write
    // there. Prefixes stay prefixes only if the whole flow is promoted.
    [[nodiscard]] acl_plan promote(std::span<const checkpoint::scoped_topic> promoted, bool is_whole_flow,
                                   const target_survey& target, const checkpoint::acl_ledger& ledger) const;

private:
    struct renaming {
        const std::map<std::string, std::string>& names;
        std::string prefix;
        bool may_keep_prefixes = true;
    };

    [[nodiscard]] checkpoint::traced_acls in_scope(const acl_survey& seen) const;
    [[nodiscard]] checkpoint::traced_acls renamed(const checkpoint::traced_acls& entries, const renaming& to,
                                                  const target_survey& target) const;
    [[nodiscard]] bool stays_a_prefix(const std::string& start, const renaming& to,
                                      const target_survey& target) const;
    void add_group_entry(const kafka::acl& entry, const std::set<std::string>& path,
                         const std::set<std::string>& groups, checkpoint::traced_acls& scope) const;
    void add_transaction_entry(const kafka::acl& entry, const std::set<std::string>& path,
                               checkpoint::traced_acls& scope) const;
    [[nodiscard]] bool is_excluded(const kafka::acl& entry) const;

    topic_selector topics_;
    group_selector groups_;
    std::vector<name_pattern> excluded_principals_;
    std::set<std::string> own_principals_;
    std::string prefix_;
    std::string own_group_;
    std::string own_ids_prefix_;
};

}  // namespace ferry::replicator
