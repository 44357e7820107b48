#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "replicator/topics/config_policy.hpp"
#include "replicator/topics/topic_book.hpp"
#include "replicator/topics/topic_creation.hpp"

namespace ferry::replicator {

struct review_tools {
    event_loop& loop;
    topic_admin& source;
    topic_admin& target;
    const flow_settings& flow;
    const config_policy& policy;
    topic_book& book;
};

// One pass over some topics: reads both sides' configs, then creates, alters and grows the copies. The
// configs are kept only for the pass, since those of thousands of topics would take tens of megabytes.
class topic_review {
public:
    // `model` is as in config_policy::for_new_copy.
    topic_review(review_tools tools, const std::optional<topic_configs>& model)
        : tools_{tools}, model_{model} {}

    task<> run(std::vector<std::string> topics);

private:
    struct subject {
        std::string source_name;
        std::optional<topic_configs> source;
        std::optional<topic_configs> copy;
        topic_findings findings;
    };
    using change_list = std::map<std::string, config_changes>;

    task<> read_source(std::vector<std::string> topics);
    task<> create_missing();
    task<> read_copies(std::vector<std::string> copies);
    task<> sync_configs();
    // Gives the changes of which the cluster refused some, without saying which.
    task<change_list> apply(change_list changes);
    task<> grow();
    void judge(const std::string& copy, subject& topic) const;

    [[nodiscard]] const topic_entry& entry_of(const subject& topic) const;

    review_tools tools_;
    const std::optional<topic_configs>& model_;
    std::map<std::string, subject> subjects_;  // By the copy's name.
};

}  // namespace ferry::replicator
