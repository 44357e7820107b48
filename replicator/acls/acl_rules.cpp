#include "replicator/acls/acl_rules.hpp"

#include <algorithm>
#include <optional>

#include "kafka/client/principal.hpp"
#include "replicator/config/names.hpp"

namespace ferry::replicator {
namespace {

using checkpoint::traced_acls;
using kafka::acl;
using kafka::acl_operation;
using kafka::acl_resource;

// If a pattern matches a prefix with this after it, it is taken to match whatever comes after it.
constexpr std::string_view any_ending = "Zz-9_any.name";

bool is_denial(const acl& entry) {
    return entry.permission == kafka::acl_permission::deny;
}

// What all the names that it covers start with. Nothing if it covers one name.
std::optional<std::string> prefix_in(const acl& entry) {
    if (entry.pattern == kafka::acl_pattern::prefixed) {
        return entry.name;
    }
    return entry.name == "*" ? std::optional<std::string>{""} : std::nullopt;
}

acl with_name(acl entry, std::string name, kafka::acl_pattern pattern = kafka::acl_pattern::literal) {
    entry.name = std::move(name);
    entry.pattern = pattern;
    return entry;
}

void add_traced(traced_acls& entries, const acl& entry, const std::set<std::string>& path) {
    entries[entry].insert(path.begin(), path.end());
}

std::string_view key_of(const std::string& name) {
    return name;
}

std::string_view key_of(const std::pair<const std::string, std::string>& pair) {
    return pair.first;
}

template <class Sorted>
auto starting_with(const Sorted& names, const std::string& start) {
    const auto first = names.lower_bound(start);
    return std::ranges::subrange{first, std::find_if(first, names.end(), [&](const auto& each) {
                                     return !key_of(each).starts_with(start);
                                 })};
}

template <class Sorted>
auto covered_by(const Sorted& names, const acl& entry) {
    if (const std::optional<std::string> start = prefix_in(entry)) {
        return starting_with(names, *start);
    }
    const auto [first, last] = names.equal_range(entry.name);
    return std::ranges::subrange{first, last};
}

// The part of a denial that bears on what an allowance covers. A copied allowance must not outrun it.
std::optional<acl> narrowed_to(const acl& allowance, const acl& denial) {
    if (allowance.resource != denial.resource) {
        return std::nullopt;
    }
    const std::optional<std::string> allowed = prefix_in(allowance);
    const std::optional<std::string> denied = prefix_in(denial);
    if (allowed && denied.value_or(denial.name).starts_with(*allowed)) {
        return denial;
    }
    if (denial.covers(allowance.resource, allowed.value_or(allowance.name)) && (denied || !allowed)) {
        return with_name(denial, allowance.name, allowance.pattern);
    }
    return std::nullopt;
}

// Those of `entries` that bear on one of the allowances, cut down to it.
traced_acls denials_for(const std::vector<acl>& allowances, const traced_acls& entries) {
    traced_acls found;
    for (const auto& [entry, path] : entries) {
        for (const acl& allowance : is_denial(entry) ? std::span{allowances} : std::span<const acl>{}) {
            if (const std::optional<acl> part = narrowed_to(allowance, entry)) {
                add_traced(found, *part, path);
            }
        }
    }
    return found;
}

// What may be in force on a standby: reading and looking, but no change to a topic and no group's deletion.
traced_acls reading_part_of(const traced_acls& entries) {
    traced_acls reading;
    for (const auto& [entry, path] : entries) {
        for (const acl_operation harmless :
             {acl_operation::read, acl_operation::describe, acl_operation::describe_configs}) {
            const bool is_implied =
                entry.operation == acl_operation::all &&
                (entry.resource == acl_resource::topic || harmless != acl_operation::describe_configs);
            if (entry.resource != acl_resource::transactional_id &&
                (entry.operation == harmless || is_implied)) {
                acl part = entry;
                part.operation = harmless;
                add_traced(reading, part, path);
            }
        }
    }
    return reading;
}

bool lets_write(const acl& entry) {
    return entry.resource == acl_resource::topic && !is_denial(entry) &&
           (entry.operation == acl_operation::write || entry.operation == acl_operation::all);
}

// An entry that is on the target already, and not by ferry's doing, is somebody else's.
void plan_additions(const traced_acls& wanted, const target_survey& target,
                    const checkpoint::acl_ledger& ledger, acl_plan& plan) {
    for (const auto& [entry, path] : wanted) {
        const auto own = ledger.added.find(entry);
        const bool is_missing = !target.entries.contains(entry);
        if (own == ledger.added.end() ? is_missing : own->second != path) {
            plan.note.added[entry] = path;
        }
        if (is_missing) {
            plan.create.push_back(entry);
        }
    }
}

// An entry is disowned a round after its removal, so that a flow out of the target which has just listed it
// still finds whose it was.
void plan_removals(const traced_acls& wanted, const target_survey& target,
                   const checkpoint::acl_ledger& ledger, acl_plan& plan) {
    for (const auto& [entry, path] : ledger.added) {
        if (wanted.contains(entry)) {
            continue;
        }
        if (target.entries.contains(entry)) {
            plan.remove.push_back(entry);
        } else {
            plan.note.disowned.insert(entry);
        }
    }
}

void plan_holding(const traced_acls& held, const checkpoint::acl_ledger& ledger, acl_plan& plan) {
    std::ranges::set_difference(held, ledger.held, std::inserter(plan.note.held, plan.note.held.end()));
    for (const auto& [entry, path] : ledger.held) {
        if (!held.contains(entry)) {
            plan.note.dropped.insert(entry);
        }
    }
}

// The rights on these topics stay as they are. A prefix that has to go leaves them its rights by name.
void keep_untouchable(const acl_survey& seen, const checkpoint::acl_ledger& ledger, traced_acls& wanted) {
    for (const auto& [entry, path] : ledger.added) {
        if (entry.resource != acl_resource::topic || !seen.target.entries.contains(entry) ||
            wanted.contains(entry)) {
            continue;
        }
        for (const std::string& topic : covered_by(seen.untouchable, entry)) {
            add_traced(wanted, with_name(entry, topic), path);
        }
    }
}

}  // namespace

acl_rules::acl_rules(const flow_settings& flow)
    : topics_{flow},
      groups_{flow},
      excluded_principals_{compile_patterns(flow.exclude_principals)},
      own_principals_{kafka::principal_of(flow.source).value_or(""),
                      kafka::principal_of(flow.target).value_or("")},
      prefix_{flow.prefix()},
      own_group_{group_id_of(flow)},
      own_ids_prefix_{flow.journal_topic + "."} {}

acl_plan acl_rules::follow(const acl_survey& seen, const checkpoint::acl_ledger& ledger) const {
    // What came from the target must not go back under its own name: it would keep itself alive there after
    // its revocation.
    const auto is_echo = [&](const auto& traced) { return traced.second.contains(seen.target.cluster_id); };
    traced_acls held = in_scope(seen);
    traced_acls reading = reading_part_of(held);
    std::erase_if(held, is_echo);
    std::erase_if(reading, [&](const auto& traced) {
        return is_echo(traced) && (prefix_.empty() || traced.first.resource != acl_resource::topic);
    });

    traced_acls wanted = renamed(reading, {seen.copies, prefix_}, seen.target);
    for (const auto& [entry, path] : held) {
        if (seen.has_promoted && entry.resource != acl_resource::topic) {
            add_traced(wanted, entry, path);
        }
    }
    keep_untouchable(seen, ledger, wanted);

    acl_plan plan;
    plan_additions(wanted, seen.target, ledger, plan);
    plan_removals(wanted, seen.target, ledger, plan);
    // A promotion may have added an entry since the target was surveyed.
    std::erase_if(plan.note.disowned, [&](const acl& entry) {
        return entry.resource == acl_resource::topic && !covered_by(seen.untouchable, entry).empty();
    });
    plan_holding(held, ledger, plan);
    return plan;
}

acl_plan acl_rules::promote(std::span<const checkpoint::scoped_topic> promoted, bool is_whole_flow,
                            const target_survey& target, const checkpoint::acl_ledger& ledger) const {
    std::map<std::string, std::string> written;
    for (const checkpoint::scoped_topic& topic : promoted) {
        if (!topic.local.empty()) {
            written[topic.name] = topic.local;
        }
    }
    acl_plan plan;
    plan_additions(renamed(ledger.held, {written, "", is_whole_flow}, target), target, ledger, plan);
    return plan;
}

traced_acls acl_rules::in_scope(const acl_survey& seen) const {
    traced_acls entries = seen.source_entries;
    std::erase_if(entries, [this](const auto& traced) { return is_excluded(traced.first); });

    traced_acls scope;
    std::set<std::string> writers;
    for (const auto& [entry, path] : entries) {
        if (entry.resource == acl_resource::group) {
            add_group_entry(entry, path, seen.source_groups, scope);
        } else if (entry.resource == acl_resource::topic && !covered_by(seen.copies, entry).empty()) {
            add_traced(scope, entry, path);
            if (lets_write(entry)) {
                writers.insert(entry.principal);
            }
        }
    }
    // A transactional producer can do nothing with Write alone.
    const std::string everyone{kafka::every_principal};
    for (const auto& [entry, path] : entries) {
        const bool is_a_writers = writers.contains(entry.principal) || writers.contains(everyone) ||
                                  (entry.principal == everyone && !writers.empty());
        if (entry.resource == acl_resource::transactional_id && !is_denial(entry) && is_a_writers) {
            add_transaction_entry(entry, path, scope);
        }
    }

    std::vector<acl> allowances;
    for (const auto& [entry, path] : scope) {
        if (!is_denial(entry) && (prefix_in(entry) || entry.resource != acl_resource::topic)) {
            allowances.push_back(entry);
        }
    }
    std::erase_if(entries, [&](const auto& traced) { return scope.contains(traced.first); });
    scope.merge(denials_for(allowances, entries));
    return scope;
}

// Nobody but ferry may be able to fence its lanes.
void acl_rules::add_transaction_entry(const acl& entry, const std::set<std::string>& path,
                                      traced_acls& scope) const {
    const bool is_wider = prefix_in(entry) && entry.covers(entry.resource, own_ids_prefix_);
    if (entry.name.starts_with(own_ids_prefix_) || (is_wider && entry.principal == kafka::every_principal)) {
        return;
    }
    add_traced(scope, entry, path);
    if (is_wider) {
        acl denial = with_name(entry, own_ids_prefix_, kafka::acl_pattern::prefixed);
        denial.permission = kafka::acl_permission::deny;
        add_traced(scope, denial, path);
    }
}

void acl_rules::add_group_entry(const acl& entry, const std::set<std::string>& path,
                                const std::set<std::string>& groups, traced_acls& scope) const {
    const std::optional<std::string> start = prefix_in(entry);
    const auto is_selected = [this](const std::string& group) { return groups_.selects(group); };
    const bool reaches_others =
        !is_denial(entry) && (entry.covers(entry.resource, own_group_) ||
                              !std::ranges::all_of(covered_by(groups, entry), is_selected));
    if (is_selected(start ? *start + std::string{any_ending} : entry.name) && !reaches_others) {
        add_traced(scope, entry, path);
        return;
    }
    for (const std::string& group : covered_by(groups, entry)) {
        if (groups_.selects(group)) {
            add_traced(scope, with_name(entry, group), path);
        }
    }
}

traced_acls acl_rules::renamed(const traced_acls& entries, const renaming& to,
                               const target_survey& target) const {
    traced_acls outcome;
    traced_acls cut_down;       // Entries that now name their topics one by one.
    std::vector<acl> prefixes;  // Allowances that will also cover topics yet to come.
    for (const auto& [entry, path] : entries) {
        const std::optional<std::string> start = prefix_in(entry);
        if (entry.resource != acl_resource::topic) {
            add_traced(outcome, entry, path);
        } else if (start && stays_a_prefix(*start, to, target)) {
            add_traced(outcome, with_name(entry, to.prefix + *start, kafka::acl_pattern::prefixed), path);
            if (!is_denial(entry)) {
                prefixes.push_back(entry);
            }
        } else {
            for (const auto& [original, name] : covered_by(to.names, entry)) {
                add_traced(outcome, with_name(entry, name), path);
            }
            if (start || !to.names.contains(entry.name)) {
                add_traced(cut_down, entry, path);
            }
        }
    }
    for (const auto& [denial, path] : denials_for(prefixes, cut_down)) {
        const std::optional<std::string> start = prefix_in(denial);
        add_traced(outcome,
                   with_name(denial, to.prefix + start.value_or(denial.name),
                             start ? kafka::acl_pattern::prefixed : kafka::acl_pattern::literal),
                   path);
    }
    return outcome;
}

// Only if, on the target, it covers what it covers on the source and nothing of anybody else's.
bool acl_rules::stays_a_prefix(const std::string& start, const renaming& to,
                               const target_survey& target) const {
    const std::string there = to.prefix + start;
    if (!to.may_keep_prefixes || there.empty() || !topics_.select(start + std::string{any_ending}).selected) {
        return false;
    }
    std::set<std::string> covered;
    for (const auto& [original, name] : starting_with(to.names, start)) {
        covered.insert(name);
    }
    const auto is_renamed_into_it = [&](const auto& pair) {
        return pair.second.starts_with(there) != pair.first.starts_with(start);
    };
    return !covered.empty() && std::ranges::none_of(to.names, is_renamed_into_it) &&
           std::ranges::includes(covered, starting_with(target.topics, there));
}

// Ferry's rights differ between the two sides, and a denial meant for the source could lock it out. Anybody
// else's denial stays, or an allowance for everyone would reach further on the target than on the source.
bool acl_rules::is_excluded(const acl& entry) const {
    return own_principals_.contains(entry.principal) ||
           (!is_denial(entry) && first_match(excluded_principals_, entry.principal) != nullptr);
}

}  // namespace ferry::replicator
