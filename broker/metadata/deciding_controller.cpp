#include "broker/metadata/deciding_controller.hpp"

#include "broker/metadata/metadata_rules.hpp"

namespace ferry::broker {
namespace {

bool only_validates(const metadata_command& command) {
    return std::visit(
        [](const auto& it) {
            if constexpr (requires { it.topic.validate_only; }) {
                return it.topic.validate_only;
            } else if constexpr (requires { it.validate_only; }) {
                return it.validate_only;
            } else {
                return false;
            }
        },
        command);
}

}  // namespace

void deciding_controller::watch(std::function<void(const image_change&)> watcher) {
    watchers_.push_back(std::move(watcher));
}

task<outcome<metadata_step>> deciding_controller::decide(metadata_command command) {
    const auto mine = std::make_shared<proposal>(std::move(command));
    proposals_.push_back(mine);
    if (proposals_.size() == 1) {
        deciding_.spawn(decide_proposals());
    }
    while (!mine->decided) {
        co_await decided_.wait();
    }
    co_return *std::move(mine->decided);
}

task<> deciding_controller::decide_proposals() {
    for (; !proposals_.empty(); proposals_.pop_front()) {
        const std::shared_ptr<proposal> next = proposals_.front();
        next->decided = co_await decide_now(next->command);
        decided_.notify_all();
    }
}

task<outcome<metadata_step>> deciding_controller::decide_now(const metadata_command& command) {
    if (!is_active()) {
        co_return refuse(error_code::not_controller);
    }
    CO_TRY_ASSIGN(metadata_step step, plan(image_, configs_, command));
    if (!step.empty() && !only_validates(command)) {
        CO_TRY(co_await commit(step));
    }
    co_return step;
}

void deciding_controller::apply(const metadata_step& step) {
    image_change change;
    for (const metadata_record& record : step) {
        apply_record(image_, record, change);
    }
    announce(change);
}

void deciding_controller::replace_image(const metadata_step& records) {
    cluster_image before = std::exchange(image_, {});
    image_change change{.broker_configs_changed = true};
    for (const metadata_record& record : records) {
        apply_record(image_, record, change);
    }
    for (auto& [name, topic] : before.topics) {
        if (image_.find_topic(topic.id) == nullptr) {
            change.removed_topics.push_back(std::move(topic));
        }
    }
    announce(change);
}

void deciding_controller::announce(const image_change& change) const {
    for (const auto& watcher : watchers_) {
        watcher(change);
    }
}

}  // namespace ferry::broker
