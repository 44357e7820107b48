#include "replicator/check/flow_check.hpp"

#include <algorithm>

#include "base/text/some_of.hpp"
#include "checkpoint/control_log.hpp"
#include "replicator/check/durability.hpp"
#include "replicator/check/probes.hpp"
#include "replicator/check/rights_check.hpp"
#include "replicator/check/takeover_check.hpp"
#include "replicator/check/transform_check.hpp"
#include "replicator/config/names.hpp"
#include "replicator/selection/topic_selector.hpp"
#include "replicator/topics/config_policy.hpp"
#include "replicator/topics/journal_topic.hpp"

namespace ferry::replicator {
namespace {

class flow_checker {
public:
    flow_checker(const flow_settings& flow, kafka::cluster* source, kafka::cluster* target)
        : flow_{flow}, source_{source}, target_{target}, selector_{flow}, policy_{flow} {
        section_.title = "flow " + flow.name;
    }

    task<check_section> run();

private:
    void list_topics();
    void check_identity();
    task<> check_source();
    task<> check_journal(topic_admin& target);
    task<> check_new_copies(topic_admin& target);
    task<> check_existing_copies(topic_admin& target);
    void check_existing_copy(const std::string& topic, const result<topic_configs>& configs,
                             topic_rights rights);
    task<> check_coordinators();
    task<> check_internal_topics();

    // Findings with the same words become one, which names the topics.
    void note(verdict level, const std::string& topic, std::string text) {
        shared_[{level, std::move(text)}].push_back(topic);
    }
    void note_lack(verdict level, const std::string& topic, const std::string& alias, std::string_view right,
                   std::string_view consequence);
    void note_unreadable(const std::string& topic, const std::string& alias, const error& why);
    void note_durability(const std::string& topic, std::optional<std::int64_t> replicas,
                         const topic_configs& configs);
    [[nodiscard]] std::optional<std::int64_t> replicas_of(const std::string& copy) const;
    [[nodiscard]] const topic_configs* source_configs(const std::string& topic) const;

    const flow_settings& flow_;
    kafka::cluster* source_;
    kafka::cluster* target_;
    topic_selector selector_;
    config_policy policy_;

    check_section section_;
    std::map<std::pair<verdict, std::string>, std::vector<std::string>> shared_;
    std::map<std::string, std::string> copies_;  // By source name.
    by_topic<topic_configs> source_configs_;
    std::optional<topic_configs> model_;
};

constexpr topic_rights all_rights{-1};

topic_rights rights_or_all(const std::map<std::string, topic_rights>& known, const std::string& topic) {
    return known.contains(topic) ? known.at(topic) : all_rights;
}

task<check_section> flow_checker::run() {
    if (source_ != nullptr) {
        list_topics();
        co_await check_source();
        std::ranges::move(co_await check_transforms(flow_, *source_, names_in(copies_)),
                          std::back_inserter(section_.findings));
    }
    if (target_ != nullptr) {
        const std::unique_ptr<topic_admin> admin = make_topic_admin(*target_);
        co_await check_journal(*admin);
        co_await check_new_copies(*admin);
        co_await check_existing_copies(*admin);
        co_await check_coordinators();
        co_await check_internal_topics();
    }
    if (source_ != nullptr && target_ != nullptr) {
        check_identity();
        std::ranges::move(co_await check_sync_rights(flow_, *source_, *target_),
                          std::back_inserter(section_.findings));
        if (flow_.takes_over()) {
            std::ranges::move(co_await check_takeover(flow_, *source_, *target_, copies_),
                              std::back_inserter(section_.findings));
        }
    } else {
        section_.add(verdict::warning, "not fully checked, since a cluster does not answer");
    }
    for (const auto& [found, topics] : shared_) {
        section_.add(found.first, fmt::format("{}: {}", some_of(topics, 20), found.second));
    }
    std::ranges::sort(section_.findings, {},
                      [](const finding& each) { return std::tie(each.level, each.text); });
    co_return std::move(section_);
}

void flow_checker::list_topics() {
    for (const auto& [name, topic] : source_->view().topics) {
        const topic_choice choice = selector_.select(name);
        const std::string copy = choice.selected ? selector_.target_name(name) : "";
        section_.topics.push_back({name, copy, partition_count(source_->view(), name), choice.reason});
        if (choice.selected) {
            copies_[name] = copy;
        } else if (choice.impossible) {
            note(verdict::problem, name, choice.reason);
        }
        if (choice.selected && !topic.id.known()) {
            note(verdict::warning, name,
                 "the source gives no topic id, so a re-created topic may go unnoticed");
        }
    }
    const std::vector<std::string> names = names_in(source_->view().topics);
    for (const std::string& text : flow_.topics) {
        const result<name_pattern> pattern = name_pattern::compile(text);
        if (pattern &&
            std::ranges::none_of(names, [&](const auto& name) { return pattern->matches(name); })) {
            section_.add(verdict::warning,
                         fmt::format("\"{}\" in topics matches nothing on {} yet. A topic is hidden from a "
                                     "user who lacks Describe on it",
                                     text, flow_.source.alias));
        }
    }
}

void flow_checker::check_identity() {
    if (!source_->view().cluster_id || source_->view().cluster_id != target_->view().cluster_id) {
        return;
    }
    const bool loops = flow_.naming == topic_naming::same ||
                       std::ranges::any_of(
                           copies_, [&](const auto& each) { return selector_.select(each.second).selected; });
    section_.add(
        loops ? verdict::problem : verdict::warning,
        fmt::format("{} and {} are one cluster{}; check their bootstrap addresses", flow_.source.alias,
                    flow_.target.alias, loops ? ", and the flow would copy its own copies" : ""));
}

task<> flow_checker::check_source() {
    const std::vector<std::string> topics = names_in(copies_);
    const std::unique_ptr<topic_admin> admin = make_topic_admin(*source_);
    source_configs_ = co_await admin->describe(topics);
    const auto rights = co_await rights_on(*source_, topics);
    for (const std::string& topic : topics) {
        if (!rights.contains(topic)) {
            note(verdict::warning, topic,
                 flow_.source.alias + " does not tell ferry's rights, which need Read");
        } else if (!rights.at(topic).has(topic_right::read)) {
            note_lack(verdict::problem, topic, flow_.source.alias, "Read", "nothing is copied");
        }
        if (const result<topic_configs>& configs = source_configs_.at(topic); !configs) {
            note_unreadable(topic, flow_.source.alias, configs.error());
        }
    }
}

task<> flow_checker::check_journal(topic_admin& target) {
    const std::string& name = flow_.journal_topic;
    const std::int32_t partitions = partition_count(target.view(), name);
    const std::int32_t needed = checkpoint::journal_partition_of(flow_.lanes);
    if (partitions == 0) {
        const topic_order order = journal_order(flow_, needed);
        const result<rehearsed_topic> planned =
            (co_await rehearse_creation(target, {{name, order}})).at(name);
        if (!planned) {
            section_.add(verdict::problem, planned.error().message);
            co_return;
        }
        note(verdict::ok, name, "will be created on " + target.alias());
        note_durability(name, planned->preview.replication_factor, planned->preview.configs);
        if (!planned->preview.configs.entries.empty()) {
            model_ = planned->preview.configs;
        }
        co_return;
    }

    const topic_rights rights = rights_or_all(co_await rights_on(*target_, {name}), name);
    if (!rights.has(topic_right::read)) {
        note_lack(verdict::problem, name, target.alias(), "Read", "the flow cannot start");
    }
    if (!rights.has(topic_right::remove)) {
        note_lack(verdict::warning, name, target.alias(), "Delete", "the journal is never trimmed");
    }
    if (partitions < needed && !rights.has(topic_right::alter)) {
        note_lack(verdict::problem, name, target.alias(), "Alter",
                  fmt::format("it cannot get the {} partitions that `lanes` asks for", needed));
    }
    const result<topic_configs> configs = (co_await target.describe({name})).at(name);
    if (!configs) {
        note_unreadable(name, target.alias(), configs.error());
        co_return;
    }
    model_ = *configs;
    note_durability(name, replicas_of(name), *configs);
    const result<> sound = check_journal_configs(flow_, *configs);
    section_.add(sound ? verdict::ok : verdict::problem,
                 sound ? name + ": keeps its records for ever" : sound.error().message);
}

task<> flow_checker::check_new_copies(topic_admin& target) {
    std::map<std::string, topic_order> orders;
    for (const auto& [topic, copy] : copies_) {
        if (target.view().topic(copy) == nullptr) {
            const config_values configs =
                policy_.for_new_copy(source_configs(topic), model_ ? &*model_ : nullptr);
            orders[copy] = {{partition_count(source_->view(), topic), flow_.replication_factor, configs},
                            policy_.essentials_of(configs)};
        }
    }
    for (const auto& [copy, planned] : co_await rehearse_creation(target, orders)) {
        if (!planned) {
            section_.add(verdict::problem, planned.error().message);
            continue;
        }
        note(verdict::ok, copy, "will be created on " + target.alias());
        note_durability(copy, planned->preview.replication_factor, planned->preview.configs);
        if (planned->topic.configs != orders.at(copy).topic.configs) {
            note(verdict::warning, copy, target.alias() + " refuses some of its configs, so it gets fewer");
        }
    }
}

task<> flow_checker::check_existing_copies(topic_admin& target) {
    std::vector<std::string> existing;
    for (const auto& [topic, copy] : copies_) {
        if (target.view().topic(copy) != nullptr) {
            existing.push_back(copy);
        }
    }
    const by_topic<topic_configs> described = co_await target.describe(existing);
    const auto rights = co_await rights_on(*target_, existing);
    for (const auto& [topic, copy] : copies_) {
        if (described.contains(copy)) {
            check_existing_copy(topic, described.at(copy), rights_or_all(rights, copy));
        }
    }
}

void flow_checker::check_existing_copy(const std::string& topic, const result<topic_configs>& configs,
                                       topic_rights rights) {
    const std::string& copy = copies_.at(topic);
    const std::string& alias = flow_.target.alias;
    const bool is_expected = flow_.takes_over() || target_->view().topic(flow_.journal_topic) != nullptr;
    note(is_expected ? verdict::ok : verdict::warning, copy,
         is_expected ? "exists on " + alias
                     : fmt::format("exists on {} before the flow's first start, and must be empty", alias));
    if (!rights.has(topic_right::write)) {
        note_lack(verdict::problem, copy, alias, "Write", "nothing can be written");
    }
    if (!rights.has(topic_right::read) && flow_.sync_groups) {
        note_lack(verdict::warning, copy, alias, "Read", "no group's offsets are committed in it");
    }
    if (!rights.has(topic_right::alter)) {
        const bool too_few = partition_count(target_->view(), copy) < partition_count(source_->view(), topic);
        note_lack(too_few ? verdict::problem : verdict::warning, copy, alias, "Alter",
                  too_few ? "the partitions that it lacks are not copied" : "it cannot grow with its source");
    }
    if (!configs) {
        note_unreadable(copy, alias, configs.error());
        return;
    }
    note_durability(copy, replicas_of(copy), *configs);
    if (const config_values altering = record_altering(*configs); !altering.empty()) {
        note(verdict::problem, copy,
             fmt::format("{} would alter the records; set message.timestamp.type=CreateTime and "
                         "compression.type=producer",
                         listed(altering)));
    }
    if (const config_changes changes = policy_.changes_for(source_configs(topic), *configs);
        !changes.empty()) {
        if (rights.has(topic_right::alter_configs)) {
            note(verdict::ok, copy, "will get " + listed(changes));
        } else {
            note_lack(verdict::warning, copy, alias, "AlterConfigs", "it does not get " + listed(changes));
        }
    }
}

task<> flow_checker::check_coordinators() {
    const std::string& alias = flow_.target.alias;
    const auto report = [&](const std::string& what, std::string_view right, const error& why) {
        if (why.kind == error_kind::denied) {
            note_lack(verdict::problem, what, alias, right, "the flow cannot start");
        } else {
            note(verdict::problem, what, why.message);
        }
    };
    if (const result<> joined = co_await probe_group(*target_, group_id_of(flow_)); !joined) {
        report("group " + group_id_of(flow_), "Read", joined.error());
    }
    if (flow_.delivery != delivery_mode::exactly_once) {
        co_return;
    }
    std::vector<std::string> written{flow_.journal_topic};
    for (const auto& [topic, copy] : copies_) {
        if (target_->view().topic(copy) == nullptr) {
            written.push_back(copy);
        }
    }
    for (std::int32_t lane = 0; lane < flow_.lanes; ++lane) {
        const std::string id = transactional_id_of(flow_, lane);
        const auto denied = co_await probe_transaction(*target_, id, written);
        if (!denied && denied.error().kind == error_kind::unsupported) {
            section_.add(verdict::problem, alias + " has no transactions; choose `delivery: at-least-once`");
            co_return;
        }
        if (!denied) {
            report("transactional id " + id, "Write", denied.error());
        } else if (lane == 0) {
            for (const std::string& topic : *denied) {
                note_lack(verdict::problem, topic, alias, "Write", "nothing can be written");
            }
        }
    }
}

task<> flow_checker::check_internal_topics() {
    const auto broker = co_await broker_configs(*target_, {transaction_log_replicas, offsets_log_replicas});
    const auto judge = [&](const char* key, std::string_view topic) {
        const kafka::cluster_view& view = target_->view();
        if (auto found =
                judge_internal_topic(*broker, key, view.topic(topic) != nullptr, view.brokers.size())) {
            section_.findings.push_back(*std::move(found));
        }
    };
    // Ferry itself has no need to read a broker's settings, so being refused is no finding.
    if (broker) {
        judge(offsets_log_replicas, "__consumer_offsets");
    }
    if (broker && flow_.delivery == delivery_mode::exactly_once) {
        judge(transaction_log_replicas, "__transaction_state");
    }
}

void flow_checker::note_lack(verdict level, const std::string& topic, const std::string& alias,
                             std::string_view right, std::string_view consequence) {
    note(level, topic, fmt::format("ferry lacks {} on {}, so {}", right, alias, consequence));
}

void flow_checker::note_unreadable(const std::string& topic, const std::string& alias, const error& why) {
    note(verdict::warning, topic,
         fmt::format("configs cannot be read on {} ({}), so they are neither checked nor copied", alias,
                     reason_for(why, "DescribeConfigs")));
}

void flow_checker::note_durability(const std::string& topic, std::optional<std::int64_t> replicas,
                                   const topic_configs& configs) {
    for (std::string& weakness : durability_weaknesses(replicas, configs)) {
        note(verdict::warning, topic, std::move(weakness));
    }
}

std::optional<std::int64_t> flow_checker::replicas_of(const std::string& copy) const {
    const kafka::topic_view* const topic = target_->view().topic(copy);
    if (topic == nullptr || topic->partitions.empty()) {
        return std::nullopt;
    }
    return std::ranges::min(topic->partitions, {}, &kafka::partition_view::replicas).replicas;
}

const topic_configs* flow_checker::source_configs(const std::string& topic) const {
    const result<topic_configs>& configs = source_configs_.at(topic);
    return configs ? &*configs : nullptr;
}

}  // namespace

task<check_section> check_flow(const flow_settings& flow, kafka::cluster* source, kafka::cluster* target) {
    flow_checker checker{flow, source, target};
    co_return co_await checker.run();
}

}  // namespace ferry::replicator
