#pragma once

#include <deque>

#include "base/async/task_group.hpp"
#include "broker/metadata/configuration.hpp"
#include "broker/metadata/controller.hpp"

namespace ferry::broker {

// Keeps the image, and decides one command at a time. What it takes to commit a step is left open.
class deciding_controller : public controller {
public:
    [[nodiscard]] const configuration& configs() const { return configs_; }
    [[nodiscard]] const cluster_image& image() const final { return image_; }
    void watch(std::function<void(const image_change&)> watcher) final;

protected:
    deciding_controller(event_loop& loop, std::int32_t node_id, config_map start_up_configs)
        : configs_{image_, node_id, std::move(start_up_configs)}, decided_{loop}, deciding_{loop} {}

    task<outcome<metadata_step>> decide(metadata_command command);
    void apply(const metadata_step& step);
    // Puts the image that these records make in place of the present one.
    void replace_image(const metadata_step& records);
    // For a destructor, since the decisions under way use the members of the derived class.
    void stop_deciding() { deciding_.cancel(); }

private:
    struct proposal {
        metadata_command command;
        std::optional<outcome<metadata_step>> decided;
    };

    // Ends when the step is durable, and has been applied. It is called only while is_active().
    virtual task<outcome<>> commit(const metadata_step& step) = 0;

    task<> decide_proposals();
    task<outcome<metadata_step>> decide_now(const metadata_command& command);
    void announce(const image_change& change) const;

    cluster_image image_;
    configuration configs_;
    std::vector<std::function<void(const image_change&)>> watchers_;

    // Each has a request waiting for it, so the servers' limits bound them.
    std::deque<std::shared_ptr<proposal>> proposals_;
    condition decided_;
    task_group deciding_;
};

}  // namespace ferry::broker
