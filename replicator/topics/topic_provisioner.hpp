#pragma once

#include <memory>
#include <string_view>

#include "base/async/event_loop.hpp"
#include "base/async/task.hpp"
#include "base/error.hpp"
#include "replicator/config/settings.hpp"
#include "replicator/topics/config_policy.hpp"
#include "replicator/topics/provisioning.hpp"
#include "replicator/topics/topic_admin.hpp"
#include "replicator/topics/topic_book.hpp"

namespace ferry::replicator {

// Keeps a flow's topics on the target: the journal, and a copy of each selected source topic. Run one of
// its tasks at a time, after refresh_all on both clusters. They refresh what they create or grow.
class topic_provisioner {
public:
    topic_provisioner(kafka::cluster& source, kafka::cluster& target, const flow_settings& flow);
    topic_provisioner(event_loop& loop, std::unique_ptr<topic_admin> source,
                      std::unique_ptr<topic_admin> target, const flow_settings& flow);

    // On success the target's view has the journal, with at least this many partitions. Fails with
    // `invalid` if an operator must act; any other failure may pass by itself.
    task<result<>> ensure_journal(std::int32_t partitions);

    // Sends nothing while the views are unchanged, except to read the configs again every ten seconds.
    task<provisioning> provision();

    // Source topics that the settings select, but that the flow must not copy.
    void leave_out(std::set<std::string> topics) { book_.leave_out(std::move(topics)); }

    // The next provision() reads the configs of this source topic and its copy again.
    void recheck(std::string_view topic) { book_.recheck(topic); }

    // Says that the journal knows this source topic's copy as the flow's own. A topic that was already on
    // the target may be somebody else's, so until then it is reported as ready but never altered or grown.
    void claim(std::string_view topic) { book_.claim(topic); }

private:
    task<result<>> create_journal(std::int32_t partitions);
    task<result<>> grow_journal(std::int32_t partitions);
    task<result<>> examine_journal();

    event_loop& loop_;
    std::unique_ptr<topic_admin> source_;
    std::unique_ptr<topic_admin> target_;
    flow_settings flow_;
    config_policy policy_;
    topic_book book_;

    // They also show which keys the target has, and its defaults.
    std::optional<topic_configs> journal_configs_;
    std::optional<std::string> journal_notice_;
    kafka::uuid sound_journal_id_;
    instant journal_sound_until_;
};

}  // namespace ferry::replicator
