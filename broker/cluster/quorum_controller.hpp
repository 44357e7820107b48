#pragma once

#include "broker/cluster/peer_post.hpp"
#include "broker/log/space_guard.hpp"
#include "broker/metadata/deciding_controller.hpp"
#include "broker/quorum/raft.hpp"
#include "broker/quorum/raft_file.hpp"

namespace ferry::broker {

// The controller of a node in a cluster. Every node applies the Raft log to its image. The one that leads
// decides, and the others pass their commands to it.
class quorum_controller final : public deciding_controller {
public:
    static constexpr std::string_view directory_name = "quorum";
    // A command waits this long for an active controller.
    static constexpr duration command_patience = 10s;

    quorum_controller(environment& env, peer_post& post, space_guard& space, const std::string& data,
                      config_map start_up_configs);
    ~quorum_controller() override { stop_deciding(); }

    task<result<>> start();
    // Ends when the image is current, which takes a majority of the voters.
    task<> catch_up();
    // Hands the lead to another voter, if it has it.
    task<> retire();

    task<outcome<metadata_step>> submit(metadata_command command) override;
    task<outcome<quorum_report>> describe_quorum() override;
    [[nodiscard]] bool is_active() const override;
    // For the active controller's own commands, which must not be passed to a successor.
    using deciding_controller::decide;
    [[nodiscard]] const raft& consensus() const { return *raft_; }

private:
    task<outcome<>> commit(const metadata_step& step) override;

    template <class Call>
    task<outcome<typename Call::answer>> call_active(Call request);
    task<outcome<decision>> answer(command_call request);
    task<outcome<quorum_report>> answer(quorum_call request);

    task<> run();
    task<result<>> store(raft_record record);
    result<> apply_committed();
    void note_leader();
    void wake();

    environment& env_;
    peer_post& post_;
    space_guard& space_;
    node_list voters_;
    std::shared_ptr<raft_file> file_;
    std::unique_ptr<raft> raft_;

    std::int64_t applied_ = 0;
    std::int64_t snapshot_interval_ = configs().number("metadata.log.max.record.bytes.between.snapshots");
    std::int64_t bytes_since_snapshot_ = 0;
    std::int32_t known_leader_ = -1;
    bool has_news_ = false;
    condition news_;
    condition progressed_;
    task_group running_;
};

}  // namespace ferry::broker
