#pragma once

#include <deque>

#include "broker/log/segment_log.hpp"
#include "broker/log/space_guard.hpp"
#include "broker/metadata/metadata_rules.hpp"
#include "kafka/records/compression/codec_set.hpp"

namespace ferry::broker {

// The controller of a cluster of one. A step is committed once it is synced in this node's metadata log.
class local_controller final : public controller {
public:
    static constexpr std::string_view directory_name = "metadata";

    local_controller(event_loop& loop, random_source& random, const data_directory& directory,
                     std::shared_ptr<file_cache> files, space_guard& space, broker_info self,
                     config_map start_up_configs);

    // Replays the log. Call it first.
    task<result<>> start();
    // Records that the log is whole, so that damage to its last step is not taken for a torn tail.
    task<> checkpoint();

    [[nodiscard]] const configuration& configs() const { return configs_; }

    [[nodiscard]] const cluster_image& image() const override { return image_; }
    void watch(std::function<void(const image_change&)> watcher) override;
    task<outcome<created_topic>> create_topic(new_topic topic) override;
    task<outcome<>> delete_topic(kafka::uuid id) override;
    task<outcome<>> grow_topic(topic_growth growth) override;
    task<outcome<>> alter_configs(config_change change) override;
    task<outcome<std::vector<acl>>> create_acls(std::vector<acl> rules) override;
    task<outcome<std::vector<acl>>> delete_acls(std::vector<acl_filter> filters) override;
    task<outcome<>> alter_scram_user(scram_change change) override;
    task<outcome<>> alter_quotas(quota_change change) override;
    task<outcome<producer_id_block>> reserve_producer_ids() override;

private:
    // Called when all earlier steps are in the image.
    using planner = std::function<outcome<metadata_step>()>;

    struct proposal {
        planner plan;
        bool validate_only = false;
        std::optional<outcome<metadata_step>> decided;
    };

    task<outcome<metadata_step>> propose(planner plan, bool validate_only = false);
    task<> decide_proposals();
    task<outcome<>> commit(const metadata_step& step);
    result<> replay(const kafka::batch_view& batch);

    event_loop& loop_;
    random_source& random_;
    disk& files_;
    space_guard& space_;
    std::shared_ptr<segment_log> log_;
    std::int64_t end_offset_ = 0;
    kafka::codec_set codecs_;
    cluster_image image_;
    configuration configs_;
    std::vector<std::function<void(const image_change&)>> watchers_;

    // Each has a request waiting for it, so the server's limits bound them.
    std::deque<std::shared_ptr<proposal>> proposals_;
    condition decided_;
    task_group deciding_;
};

}  // namespace ferry::broker
