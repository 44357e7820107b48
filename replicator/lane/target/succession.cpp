#include "replicator/lane/target/succession.hpp"

#include "base/log.hpp"
#include "checkpoint/control_log.hpp"

namespace ferry::replicator {
namespace {

constexpr duration release_poll_interval = 100ms;
// Longer than it takes to replace a dead instance.
constexpr duration release_patience = 15s;

task<result<checkpoint::lane_state>> await_release(lane_context& lane, std::int32_t elder,
                                                   std::int32_t lane_count) {
    checkpoint::journal_reader reader{lane.target,
                                      {lane.flow.journal_topic, checkpoint::journal_partition_of(elder)}};
    const instant deadline = lane.loop().now() + release_patience;
    for (std::int64_t seen = -1; !lane.stopping && lane.loop().now() < deadline;) {
        CO_TRY_ASSIGN(const std::int64_t end,
                      co_await kafka::list_offset(lane.target, reader.journal(), kafka::latest_offset,
                                                  kafka::isolation::read_committed));
        if (std::exchange(seen, end) != end) {
            CO_TRY_ASSIGN(const checkpoint::entry_chain chain, co_await reader.load(end));
            if (chain.state().lane_count() >= lane_count) {
                co_return chain.state();
            }
        }
        co_await lane.loop().sleep_for(release_poll_interval);
    }
    co_return fail(error_kind::in_use, "it waits for lane {} to release partitions to it", elder);
}

task<result<>> adopt_released(lane_context& lane, committer& commits) {
    const checkpoint::lane_layout at_birth = lane.layout.at_birth_of(lane.index);
    checkpoint::journal_entry entry{.lane_count = at_birth.lanes()};
    std::set<kafka::topic_partition> adopted;
    // From the highest down, since a partition that has moved before has older records in lower lanes.
    for (std::int32_t elder = lane.layout.before_birth_of(lane.index).lanes() - 1; elder >= 0; --elder) {
        CO_TRY_ASSIGN(const checkpoint::lane_state state,
                      co_await await_release(lane, elder, at_birth.lanes()));
        for (const checkpoint::partition_record& record : state.partitions()) {
            if (at_birth.lane_of(record.source) == lane.index && adopted.insert(record.source).second) {
                entry.partitions.push_back(record.inherited_from(elder));
            }
        }
        // What they wrote in the copies is not foreign.
        entry.new_producer_ids.insert(entry.new_producer_ids.end(), state.producer_ids().begin(),
                                      state.producer_ids().end());
    }
    CO_TRY(co_await commits.commit_alone(std::move(entry)));
    log::info("{}: lane {} has adopted {} partitions", lane.flow.name, lane.index, adopted.size());
    co_return {};
}

// Only this lane's producer can end a transaction of its own whose marker the target lost, so it must do that
// before the partition leaves. An empty transaction takes it in. The next epoch aborts that unless it
// commits.
task<result<>> end_what_is_open(lane_context& lane,
                                const std::vector<checkpoint::partition_record>& leaving) {
    kafka::by_partition<target_offset> copied_up_to;
    std::set<std::string> topics;
    for (const checkpoint::partition_record& record : leaving) {
        topics.insert(record.target_topic);
    }
    CO_TRY(co_await lane.target.refresh({topics.begin(), topics.end()}));
    std::vector<kafka::topic_partition> copies;
    for (const checkpoint::partition_record& record : leaving) {
        if (lane.target.view().partition(record.target()) != nullptr) {
            copies.push_back(record.target());
            copied_up_to[record.target()] = record.target_end;
        }
    }
    for (const auto& [copy, producers] : co_await kafka::describe_producers(lane.target, std::move(copies))) {
        if (!producers && !kafka::is_withheld(producers.error())) {
            co_return fail(producers.error().within(fmt::format("{} cannot be released", copy.text())));
        }
        const auto known = producers.value_or(std::vector<kafka::active_producer>{});
        const auto own = open_transaction_of(lane.producer.id(), known);
        if (!own) {
            continue;
        }
        CO_TRY_ASSIGN(const auto to_blame, co_await lane.producer.add({copy}));
        if (to_blame.empty() && own->open_since < copied_up_to.at(copy).value) {
            CO_TRY(co_await lane.producer.commit());
        }
        co_return fail(error_kind::in_use, "a transaction that was left open in {} is being ended",
                       copy.text());
    }
    co_return {};
}

task<result<>> release_leavers(lane_context& lane, committer& commits) {
    checkpoint::journal_entry entry{.lane_count = lane.layout.lanes()};
    for (const checkpoint::partition_record& record : lane.state().partitions()) {
        if (!record.released && lane.layout.lane_of(record.source) != lane.index) {
            entry.partitions.emplace_back(record).released = true;
        }
    }
    const std::size_t count = entry.partitions.size();
    if (lane.producer.transactional_id()) {
        CO_TRY(co_await end_what_is_open(lane, entry.partitions));
    }
    CO_TRY(co_await commits.commit_alone(std::move(entry)));
    log::info("{}: lane {} has released {} partitions", lane.flow.name, lane.index, count);
    co_return {};
}

}  // namespace

task<result<>> follow_layout(lane_context& lane, committer& commits) {
    if (lane.state().lane_count() > lane.layout.lanes()) {
        // It would adopt new partitions that are another lane's by now. Its instance starts it afresh.
        co_return fail(error_kind::in_use, "the flow has {} lanes now", lane.state().lane_count());
    }
    if (lane.state().lane_count() == 0 && lane.layout.before_birth_of(lane.index).lanes() > 0) {
        CO_TRY(co_await adopt_released(lane, commits));
    }
    if (lane.layout.was_raised() && lane.state().lane_count() < lane.layout.lanes()) {
        CO_TRY(co_await release_leavers(lane, commits));
    }
    co_return {};
}

}  // namespace ferry::replicator
