#pragma once

#include <optional>
#include <string>

#include "replicator/acls/acl_rules.hpp"
#include "replicator/origins/upstream.hpp"

namespace ferry::replicator {

// Keeps the target's ACLs in step with the source's. It has its own clients and reads the control log itself,
// so it never holds up a record. Each round is safe to abandon.
class acl_sync {
public:
    static constexpr duration interval = 5s;
    // Every instance keeps the journal's entries in memory. With more than this, a round changes nothing.
    static constexpr std::size_t entries_max = 100'000;

    acl_sync(environment& env, flow_settings flow);

    // Runs for ever.
    task<> run();
    // Why the last round failed.
    [[nodiscard]] std::optional<std::string> report() const { return problem_; }

private:
    task<result<>> sync_once();
    task<result<>> survey_source(acl_survey& seen);
    void sort_topics(acl_survey& seen) const;

    environment& env_;
    const flow_settings flow_;
    topic_selector selector_;
    acl_rules rules_;
    kafka::cluster source_;
    kafka::cluster target_;
    upstream upstream_;
    checkpoint::control_log log_;
    std::optional<std::string> problem_;
};

}  // namespace ferry::replicator
