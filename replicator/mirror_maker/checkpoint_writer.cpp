#include "replicator/mirror_maker/checkpoint_writer.hpp"

#include "replicator/mirror_maker/compacted_writer.hpp"

namespace ferry::replicator {

task<> checkpoint_writer::write(std::map<std::string, group_checkpoints> groups, bool at_once) {
    const event_loop& loop = target_.env().loop;
    const instant began = loop.now();
    std::erase_if(groups, [&](const auto& entry) {
        const written_group& before = groups_[entry.first];
        return before.offsets == entry.second || (!at_once && began < before.next_turn);
    });
    std::vector<checkpoint::mirror_maker::keyed_record> records;
    for (const auto& [name, offsets] : groups) {
        const group_checkpoints& before = groups_.at(name).offsets;
        for (const auto& [copy, offset] : offsets) {
            if (!before.contains(copy) || before.at(copy) != offset) {
                records.push_back(checkpoint_record(name, copy, offset));
            }
        }
    }
    if (records.empty()) {
        co_return;
    }
    const result<> written = co_await write_compacted(
        target_, {flow_.mirror_maker.checkpoints_topic, flow_.replication_factor}, std::move(records));
    problem_ = written ? std::nullopt : std::optional{written.error().message + "."};
    for (auto& [name, offsets] : groups) {
        written_group& group = groups_.at(name);
        // After a failure, nothing says which of them the topic has.
        group.offsets = written ? std::move(offsets) : group_checkpoints{};
        group.next_turn = began + (written ? flow_.mirror_maker.checkpoint_interval : 1s);
        if (written) {
            group.latency.add(loop.now(), 1000 * to_seconds(loop.now() - began));
        }
    }
}

recent_values checkpoint_writer::latency_of(const std::string& group) const {
    const auto found = groups_.find(group);
    return found == groups_.end() ? recent_values{} : found->second.latency.read(target_.env().loop.now());
}

}  // namespace ferry::replicator
