#include "replicator/topics/topic_book.hpp"

#include <algorithm>
#include <tuple>

#include "base/text/some_of.hpp"

namespace ferry::replicator {
namespace {

topic_shape shape_in(const kafka::cluster_view& view, std::string_view name) {
    const kafka::topic_view* const topic = view.topic(name);
    if (topic == nullptr) {
        return {};
    }
    return {topic->id, static_cast<std::int32_t>(topic->partitions.size())};
}

}  // namespace

topic_book::topic_book(const flow_settings& flow) : selector_{flow}, source_alias_{flow.source.alias} {
    for (const std::string& text : flow.topics) {
        if (const result<name_pattern> pattern = name_pattern::compile(text); pattern && pattern->literal()) {
            named_topics_.push_back(*pattern->literal());
        }
    }
}

void topic_book::select(const kafka::cluster_view& source) {
    const auto is_gone = [&](const auto& entry) { return !source.topics.contains(entry.first); };
    std::erase_if(selected_, is_gone);
    std::erase_if(skipped_, is_gone);
    std::erase_if(selected_, [this](const auto& entry) { return left_out_.contains(entry.first); });
    for (const auto& [name, topic] : source.topics) {
        if (selected_.contains(name) || skipped_.contains(name) || left_out_.contains(name)) {
            continue;
        }
        if (topic_choice choice = selector_.select(name); choice.selected) {
            selected_[name].target_name = selector_.target_name(name);
        } else {
            skipped_[name] = std::move(choice);
        }
    }
}

void topic_book::see_copy(topic_entry& entry, const kafka::cluster_view& target) {
    const topic_shape copy = shape_in(target, entry.target_name);
    if (copy == entry.copy) {
        return;
    }
    if (copy.id != entry.copy.id || copy.partitions == 0) {
        entry.ours = false;
        entry.findings = {.retention = entry.findings.retention};
    }
    entry.copy = copy;
    entry.review_due = {};
}

std::vector<std::string> topic_book::update(const kafka::cluster_view& source,
                                            const kafka::cluster_view& target, instant now) {
    select(source);
    std::vector<std::string> due;
    for (auto& [name, entry] : selected_) {
        if (const topic_shape shape = shape_in(source, name); shape != entry.source) {
            entry.source = shape;
            entry.review_due = {};
        }
        see_copy(entry, target);
        if (entry.source.partitions == 0) {
            entry.findings.obstacle = fmt::format("{} lists no partitions for it ({}). It is checked again",
                                                  source_alias_, kafka::name_of(source.topic(name)->problem));
        } else if (entry.review_due <= now) {
            due.push_back(name);
        }
    }
    std::ranges::sort(due, {}, [&](const std::string& name) { return std::tie(at(name).review_due, name); });
    return due;
}

void topic_book::note_created(const std::string& topic, const kafka::cluster_view& target) {
    topic_entry& entry = selected_.at(topic);
    see_copy(entry, target);
    entry.ours = entry.copy.partitions > 0;
}

void topic_book::note_review(const std::string& topic, topic_findings findings,
                             const kafka::cluster_view& target, instant now) {
    topic_entry& entry = selected_.at(topic);
    // What a passing failure kept the review from reading is still as it was.
    if (findings.interrupted && !findings.retention) {
        findings.retention = entry.findings.retention;
    }
    if (!findings.copy_examined && entry.findings.copy_examined) {
        findings.copy_examined = true;
        findings.max_message_bytes = entry.findings.max_message_bytes;
        findings.min_insync_replicas = entry.findings.min_insync_replicas;
        findings.halt_reason = entry.findings.halt_reason;
        findings.obstacle.reset();
    }
    const duration period = std::max(review_period, review_period_per_topic * std::ssize(selected_));
    // Due times fall on a grid, so that topics that were found one by one share their requests.
    const instant next_round = now + period - now.time_since_epoch() % period;
    const bool stuck = findings.obstacle || findings.halt_reason;
    entry.review_due = findings.interrupted ? now : stuck ? now + blocked_review_period : next_round;
    entry.findings = std::move(findings);
    if (const topic_shape copy = shape_in(target, entry.target_name); copy.id == entry.copy.id) {
        entry.copy = copy;
    }
}

void topic_book::recheck(std::string_view topic) {
    if (const auto found = selected_.find(topic); found != selected_.end()) {
        found->second.review_due = {};
    }
}

void topic_book::claim(std::string_view topic) {
    const auto found = selected_.find(topic);
    if (found != selected_.end() && found->second.copy.partitions > 0 && !found->second.ours) {
        found->second.ours = true;
        found->second.review_due = {};
    }
}

provisioning topic_book::report() const {
    provisioning all{.notices = merged_notices()};
    for (const auto& [name, entry] : selected_) {
        const topic_findings& found = entry.findings;
        const std::int32_t partitions = std::min(entry.source.partitions, entry.copy.partitions);
        const bool ready = partitions > 0 && found.copy_examined;
        if (ready) {
            all.ready.push_back({name, entry.target_name, partitions, found.max_message_bytes,
                                 found.retention, found.halt_reason, found.min_insync_replicas});
        }
        if (!ready || found.obstacle) {
            all.blocked.push_back({name, found.obstacle.value_or("its copy is being set up")});
        }
    }
    for (const auto& [name, choice] : skipped_) {
        if (choice.impossible) {
            all.blocked.push_back({name, choice.reason});
        }
    }
    return all;
}

std::vector<std::string> topic_book::merged_notices() const {
    std::map<std::string, std::vector<std::string>> topics_by_notice;
    for (const auto& [name, entry] : selected_) {
        for (const std::string& notice : entry.findings.notices) {
            topics_by_notice[notice].push_back(name);
        }
    }
    for (const std::string& name : named_topics_) {
        if (!selected_.contains(name) && !skipped_.contains(name)) {
            topics_by_notice[fmt::format("named in topics, but missing on {} or hidden for lack of Describe",
                                         source_alias_)]
                .push_back(name);
        }
    }
    std::vector<std::string> notices;
    for (const auto& [notice, topics] : topics_by_notice) {
        if (notices.size() == notices_max) {
            notices.push_back(fmt::format("and {} more notices", topics_by_notice.size() - notices_max));
            break;
        }
        notices.push_back(fmt::format("{}: {}", some_of(topics, 3), notice));
    }
    return notices;
}

}  // namespace ferry::replicator
