#include "replicator/check/needed_rights.hpp"

#include <algorithm>
#include <map>

#include <re2/re2.h>

#include "checkpoint/mirror_maker/formats.hpp"
#include "replicator/config/names.hpp"
#include "replicator/selection/topic_selector.hpp"

namespace ferry::replicator {
namespace {

using kafka::acl_operation;
using kafka::acl_resource;

name_range range_of(const name_pattern& pattern) {
    if (pattern.literal()) {
        return {*pattern.literal()};
    }
    std::string lowest;
    std::string highest;
    if (!RE2{pattern.text(), RE2::Quiet}.PossibleMatchRange(&lowest, &highest, topic_name_length_max)) {
        return {"", true};
    }
    const bool is_one_name = lowest == highest;
    lowest.erase(std::ranges::mismatch(lowest, highest).in1, lowest.end());
    // Two characters may share their first bytes.
    while (!is_one_name && !lowest.empty() && static_cast<unsigned char>(lowest.back()) >= 0x80) {
        lowest.pop_back();
    }
    return {lowest, !is_one_name};
}

name_ranges without_included(const name_ranges& all) {
    name_ranges widest;
    for (const name_range& range : all) {
        if (std::ranges::none_of(
                all, [&](const auto& other) { return other != range && other.includes(range); })) {
            widest.insert(range);
        }
    }
    return widest;
}

// As Kafka's authorizer has it.
bool implies(acl_operation held, acl_operation wanted) {
    using enum acl_operation;
    return held == wanted || (wanted == describe_configs && held == alter_configs) ||
           (wanted == describe && (held == read || held == write || held == remove || held == alter));
}

name_ranges journals_on_source(const flow_settings& flow) {
    name_ranges journals;
    for (const std::string& journal : flow.source_journals) {
        journals.insert({journal});
    }
    // Only the journals show what came from the target, and other deployments' are not in this file.
    if (flow.naming == topic_naming::same || flow.sync_acls) {
        journals.insert({std::string{journal_topic_prefix}, true});
    }
    return without_included(journals);
}

void add_source_rights(const flow_settings& flow, std::vector<needed_right>& rights) {
    using enum acl_operation;
    const auto need = [&](acl_resource resource, name_ranges names, std::set<acl_operation> operations,
                          const char* purpose) {
        rights.push_back({flow.source.alias, resource, std::move(names), std::move(operations), purpose});
    };
    need(acl_resource::topic, ranges_of(flow.topics), {read, describe_configs},
         "read the topics and their configs");
    need(acl_resource::topic, journals_on_source(flow), {read},
         "read the journals of flows into it, to send nothing back");
    if (flow.sync_groups) {
        need(acl_resource::group, ranges_of(flow.groups), {describe}, "read the groups' offsets");
    }
    if (const auto* const start = std::get_if<start_at_group>(&flow.start)) {
        need(acl_resource::group, {{start->group}}, {describe}, "find the start position");
    }
    if (flow.sync_acls) {
        need(acl_resource::cluster, whole_cluster, {describe}, "read the ACLs");
    }
}

void add_target_rights(const flow_settings& flow, std::vector<needed_right>& rights) {
    using enum acl_operation;
    const auto need = [&](acl_resource resource, name_ranges names, std::set<acl_operation> operations,
                          const char* purpose) {
        rights.push_back({flow.target.alias, resource, std::move(names), std::move(operations), purpose});
    };
    need(acl_resource::topic, copies_of(flow), {read, write, create, alter, alter_configs},
         "create, write, grow and configure the copies");
    if (flow.follow_deleted_records || flow.follow_deleted_topics) {
        need(acl_resource::topic, copies_of(flow), {remove}, "follow deletions");
    }
    need(acl_resource::topic, {{flow.journal_topic}}, {read, write, create, remove, alter, describe_configs},
         "keep the journal");
    if (flow.dead_letters.is_in_use()) {
        need(acl_resource::topic, {{flow.dead_letters.topic}}, {read, write, create, describe_configs},
             "write dead letters");
    }
    need(acl_resource::group, {{group_id_of(flow)}}, {read}, "share out the lanes");
    if (flow.delivery == delivery_mode::exactly_once) {
        need(acl_resource::transactional_id, {{flow.journal_topic + ".", true}}, {write},
             "write exactly once");
    }
    if (flow.sync_groups) {
        need(acl_resource::group, ranges_of(flow.groups), {read}, "commit the groups' offsets");
    }
    if (flow.sync_acls) {
        need(acl_resource::cluster, whole_cluster, {alter}, "change the ACLs");
    }
}

void add_mirror_maker_rights(const flow_settings& flow, std::vector<needed_right>& rights) {
    using enum acl_operation;
    const mirror_maker_settings& other = flow.mirror_maker;
    const auto need = [&](bool is_needed, const kafka::cluster_settings& cluster, name_ranges topics,
                          std::set<acl_operation> operations, const char* purpose) {
        if (is_needed) {
            rights.push_back(
                {cluster.alias, acl_resource::topic, std::move(topics), std::move(operations), purpose});
        }
    };
    const std::string beats{checkpoint::mirror_maker::heartbeats_topic};
    need(flow.takes_over(), flow.target, {{other.offsets_topic}}, {read, write},
         "read MirrorMaker 2's positions, and hand them back");
    need(flow.takes_over(), flow.target, {{other.config_topic}}, {read},
         "see which topics MirrorMaker 2 still copies");
    if (flow.takes_over()) {
        rights.push_back({flow.target.alias,
                          acl_resource::group,
                          {{other.worker_group}},
                          {describe},
                          "see whether MirrorMaker 2 runs"});
    }
    need(other.checkpoints, flow.target, {{other.checkpoints_topic}}, {write, create}, "write checkpoints");
    need(other.heartbeats, flow.target, {{beats}}, {write, create}, "write heartbeats");
    need(other.heartbeats_on_source, flow.source, {{beats}}, {write, create}, "write heartbeats");
    need(other.copy_heartbeats, flow.source, {{beats}}, {read, describe_configs}, "copy heartbeats");
    need(other.copy_heartbeats, flow.target, {{topic_selector{flow}.target_name(beats)}},
         {read, write, create, alter, alter_configs}, "copy heartbeats");
}

}  // namespace

name_ranges ranges_of(const std::vector<std::string>& patterns) {
    name_ranges ranges;
    for (const name_pattern& pattern : compile_patterns(patterns)) {
        ranges.insert(range_of(pattern));
    }
    return without_included(ranges);
}

name_ranges copies_of(const flow_settings& flow) {
    const topic_selector selector{flow};
    const std::string prefix = flow.prefix();
    name_ranges copies;
    for (const name_range& originals : ranges_of(flow.topics)) {
        if (!originals.is_prefix) {
            copies.insert({selector.target_name(originals.name)});
            continue;
        }
        copies.insert({prefix + originals.name, true});
        for (const rename_rule& rule : flow.renames) {
            const name_range renamed = *ranges_of({rule.from}).begin();
            if (originals.includes(renamed) || renamed.includes(originals)) {
                copies.insert({prefix + rule.to.substr(0, rule.to.find('\\')), rule.to.contains('\\')});
            }
        }
    }
    return without_included(copies);
}

std::vector<needed_right> rights_to_mirror(const flow_settings& flow) {
    std::vector<needed_right> rights;
    add_source_rights(flow, rights);
    add_target_rights(flow, rights);
    add_mirror_maker_rights(flow, rights);
    return rights;
}

std::vector<needed_right> without_repeats(const std::vector<needed_right>& rights) {
    std::vector<needed_right> kept;
    for (const needed_right& right : rights) {
        std::map<std::set<acl_operation>, name_ranges> lacking;
        for (const name_range& names : right.names) {
            std::set<acl_operation> operations = right.operations;
            for (const needed_right& earlier : kept) {
                if (earlier.cluster == right.cluster && earlier.resource == right.resource &&
                    std::ranges::any_of(earlier.names,
                                        [&](const auto& each) { return each.includes(names); })) {
                    std::erase_if(operations, [&](acl_operation wanted) {
                        return std::ranges::any_of(earlier.operations,
                                                   [&](auto held) { return implies(held, wanted); });
                    });
                }
            }
            lacking[operations].insert(names);
        }
        lacking.erase(std::set<acl_operation>{});
        for (const auto& [operations, names] : lacking) {
            kept.push_back({right.cluster, right.resource, names, operations, right.purpose});
        }
    }
    return kept;
}

}  // namespace ferry::replicator
