#pragma once

#include "broker/log/segment_log.hpp"
#include "broker/log/space_guard.hpp"
#include "broker/metadata/deciding_controller.hpp"
#include "kafka/records/compression/codec_set.hpp"

namespace ferry::broker {

// The controller of a broker that runs alone. A step is committed once it is synced in its metadata log.
class local_controller final : public deciding_controller {
public:
    static constexpr std::string_view directory_name = "metadata";

    local_controller(event_loop& loop, const data_directory& directory, std::shared_ptr<file_cache> files,
                     space_guard& space, broker_info self, config_map start_up_configs);
    ~local_controller() override { stop_deciding(); }

    // Replays the log. Call it first.
    task<result<>> start();
    // Records that the log is whole, so that damage to its last step is not taken for a torn tail.
    task<> checkpoint();

    task<outcome<metadata_step>> submit(metadata_command command) override {
        return decide(std::move(command));
    }
    task<outcome<quorum_report>> describe_quorum() override;
    [[nodiscard]] bool is_active() const override { return true; }

private:
    task<outcome<>> commit(const metadata_step& step) override;
    result<> replay(const kafka::batch_view& batch);

    event_loop& loop_;
    disk& files_;
    space_guard& space_;
    std::shared_ptr<segment_log> log_;
    std::int64_t end_offset_ = 0;
    kafka::codec_set codecs_;
};

}  // namespace ferry::broker
