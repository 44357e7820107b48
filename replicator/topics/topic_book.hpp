#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "kafka/client/cluster_view.hpp"
#include "replicator/selection/topic_selector.hpp"
#include "replicator/topics/provisioning.hpp"

namespace ferry::replicator {

// What the views show of one topic. When it changes, the topic is reviewed at once.
struct topic_shape {
    kafka::uuid id;
    std::int32_t partitions = 0;  // 0: it is missing.

    friend bool operator==(const topic_shape&, const topic_shape&) = default;
};

// What one review of a topic and its copy found.
struct topic_findings {
    std::optional<topic_retention> retention;
    bool copy_examined = false;  // Its configs were read, or are known to be out of reach.
    std::optional<std::int32_t> max_message_bytes;
    std::optional<std::int32_t> min_insync_replicas;
    std::optional<std::string> halt_reason;
    std::optional<std::string> obstacle;
    std::set<std::string> notices;  // Worded for any topic, so that they can be merged.
    bool interrupted = false;       // By a failure that may pass.
};

struct topic_entry {
    std::string target_name;
    topic_shape source;
    topic_shape copy;
    bool ours = false;  // The copy was created here, or claimed.
    instant review_due;
    topic_findings findings;
};

// A flow's selected topics: what is known of each, and when to look again.
class topic_book {
public:
    static constexpr duration review_period = 10s;
    static constexpr duration blocked_review_period = 3s;
    // With more than a thousand topics the period grows, so that the cost per second stays the same.
    static constexpr duration review_period_per_topic = 10ms;
    static constexpr std::size_t notices_max = 50;

    explicit topic_book(const flow_settings& flow);

    // Takes in the views, and gives the source names that are due for a review, the longest due first.
    std::vector<std::string> update(const kafka::cluster_view& source, const kafka::cluster_view& target,
                                    instant now);
    [[nodiscard]] const topic_entry& at(const std::string& topic) const { return selected_.at(topic); }

    void note_created(const std::string& topic, const kafka::cluster_view& target);
    void note_review(const std::string& topic, topic_findings findings, const kafka::cluster_view& target,
                     instant now);
    void leave_out(std::set<std::string> topics) { left_out_ = std::move(topics); }
    void recheck(std::string_view topic);
    void claim(std::string_view topic);

    [[nodiscard]] provisioning report() const;

private:
    void select(const kafka::cluster_view& source);
    static void see_copy(topic_entry& entry, const kafka::cluster_view& target);
    [[nodiscard]] std::vector<std::string> merged_notices() const;

    topic_selector selector_;
    std::string source_alias_;
    std::vector<std::string> named_topics_;
    std::set<std::string> left_out_;
    std::map<std::string, topic_entry, std::less<>> selected_;
    std::map<std::string, topic_choice, std::less<>> skipped_;
};

}  // namespace ferry::replicator
