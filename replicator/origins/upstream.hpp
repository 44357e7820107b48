#pragma once

#include <map>
#include <string>
#include <vector>

#include "checkpoint/control_log.hpp"
#include "replicator/config/settings.hpp"
#include "replicator/origins/origin_rules.hpp"

namespace ferry::replicator {

// Follows the control logs of the journals that lie on a flow's source. Run one of its tasks at a time.
class upstream {
public:
    upstream(kafka::cluster& source, const flow_settings& flow) : source_{source}, flow_{flow} {}

    // Refreshes the source's whole view, and then reads the journals to their ends. A flow notes its copies
    // and producer ids before it uses them, so all that was on the source before this call is accounted for.
    // With unchanged names it fails if a journal that may matter cannot be read.
    task<result<>> catch_up();

    // For a failover, which alone writes another flow's journal. The journal must be among the flows.
    task<result<>> append(std::string journal_topic, checkpoint::decision next);

    [[nodiscard]] const std::vector<inbound_flow>& flows() const { return flows_; }
    [[nodiscard]] const std::vector<std::string>& notices() const { return notices_; }

private:
    struct followed {
        kafka::uuid topic_id;
        checkpoint::control_log log;
    };

    task<result<kafka::by_partition<error>>> read_journals();
    void find_journals();
    [[nodiscard]] bool is_configured(const std::string& journal) const;
    result<> take_failure(const std::string& journal, const error& why);

    kafka::cluster& source_;
    const flow_settings& flow_;
    std::map<std::string, followed> journals_;
    std::vector<inbound_flow> flows_;
    std::vector<std::string> notices_;
};

}  // namespace ferry::replicator
