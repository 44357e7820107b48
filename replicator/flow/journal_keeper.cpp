#include "replicator/flow/journal_keeper.hpp"

#include "base/log.hpp"
#include "kafka/client/leader_queries.hpp"

namespace ferry::replicator {
namespace {

// Keeps a record of the longest names far below a broker's limit.
constexpr std::size_t first_topics_per_record = 1000;
constexpr duration raise_retry_interval = 5s;

}  // namespace

journal_keeper::journal_keeper(environment& env, const flow_settings& flow, kafka::cluster& source)
    : flow_{flow}, source_{source}, target_{env, flow.target}, provisioner_{source, target_, flow} {}

std::shared_ptr<const checkpoint::control_state> journal_keeper::control() const {
    return log_ && has_all_partitions_ ? log_->state() : nullptr;
}

task<result<>> journal_keeper::follow() {
    CO_TRY(co_await target_.refresh({flow_.journal_topic}));
    CO_TRY(co_await open_log());
    if (const result<> read = co_await log_->catch_up(); !read) {
        co_return fail(explain(read.error()));
    }
    if (log_->state()->lanes() == 0) {
        CO_TRY(co_await write_layout());
    }
    if (!has_all_partitions_ && log_->state()->lanes() > 0) {
        CO_TRY(
            co_await provisioner_.ensure_journal(checkpoint::journal_partition_of(log_->state()->lanes())));
        has_all_partitions_ = true;
    }
    // A flow that cannot get more lanes goes on with those that it has.
    const instant now = target_.env().loop.now();
    if (has_all_partitions_ && log_->state()->lanes() < flow_.lanes && now >= next_raise_) {
        next_raise_ = now + raise_retry_interval;
        const result<> raised = co_await raise_lanes();
        raise_failure_ = raised ? std::nullopt : std::optional{raised.error()};
    }
    co_return {};
}

// The journal grows first, so that whoever reads the decision finds the new lanes' partitions.
task<result<>> journal_keeper::raise_lanes() {
    const std::int32_t before = log_->state()->lanes();
    if (log_->state()->flow_retired()) {
        co_return {};
    }
    if (log_->state()->failover().active()) {
        co_return fail(error_kind::in_use, "an operation is running");
    }
    CO_TRY(co_await provisioner_.ensure_journal(checkpoint::journal_partition_of(flow_.lanes)));
    CO_TRY(co_await record(checkpoint::lanes_raised{flow_.lanes}));
    log::info("{}: raised the lanes from {} to {}", flow_.name, before, log_->state()->lanes());
    co_return {};
}

std::optional<std::string> journal_keeper::lanes_notice() const {
    const std::int32_t lanes = control() ? control()->lanes() : flow_.lanes;
    if (lanes > flow_.lanes) {
        return fmt::format("`lanes: {}` has no effect. The flow has {}, and that number cannot be lowered.",
                           flow_.lanes, lanes);
    }
    if (lanes < flow_.lanes && raise_failure_) {
        return fmt::format("The flow keeps its {} lanes for now: {}.", lanes, raise_failure_->message);
    }
    return std::nullopt;
}

task<result<>> journal_keeper::open_log() {
    const auto identity = [this] {
        const kafka::topic_view* journal = target_.view().topic(flow_.journal_topic);
        return std::pair{target_.view().cluster_id, journal != nullptr ? journal->id : kafka::uuid{}};
    };
    const bool exists =
        target_.view().partition({flow_.journal_topic, checkpoint::control_partition}) != nullptr;
    if (log_ && exists && identity() == identity_) {
        co_return {};
    }
    // The number of lanes of an existing journal is in its layout.
    CO_TRY(co_await provisioner_.ensure_journal(exists ? 1 : checkpoint::journal_partition_of(flow_.lanes)));
    if (!log_ || identity() != identity_) {
        replacements_ += log_ ? 1 : 0;
        log_ = std::make_shared<checkpoint::control_log>(target_, flow_.journal_topic);
        identity_ = identity();
        has_all_partitions_ = false;
    }
    co_return {};
}

task<result<>> journal_keeper::write_layout() {
    if (source_.view().brokers.empty()) {
        co_return {};
    }
    const std::string source_cluster_id = source_.view().cluster_id.value_or("");
    std::vector<checkpoint::first_topics> records;
    // After a replacement the start position is long past. Applying it again would leave a silent gap.
    if (!std::holds_alternative<start_earliest>(flow_.start) && !flow_.takes_over() && replacements_ == 0) {
        const topic_selector selector{flow_};
        for (const auto& [name, topic] : source_.view().topics) {
            if (!selector.select(name).selected) {
                continue;
            }
            if (records.empty() || records.back().partition_counts.size() >= first_topics_per_record) {
                records.emplace_back();
            }
            records.back().partition_counts[name] = static_cast<std::int32_t>(topic.partitions.size());
        }
    }
    CO_TRY(co_await provisioner_.ensure_journal(checkpoint::journal_partition_of(flow_.lanes)));
    for (checkpoint::first_topics& topics : records) {
        CO_TRY(co_await record(std::move(topics)));
    }
    co_return co_await record(checkpoint::flow_layout{flow_.lanes, source_cluster_id, flow_.is_derived});
}

task<result<>> journal_keeper::catch_up() {
    const std::shared_ptr<checkpoint::control_log> log = log_;
    const result<> read = co_await log->catch_up();
    co_return read ? read : fail(explain(read.error()));
}

task<result<>> journal_keeper::record(checkpoint::decision next) {
    const std::shared_ptr<checkpoint::control_log> log = log_;
    const result<> appended = co_await log->append(std::move(next));
    co_return appended ? appended : fail(explain(appended.error()));
}

error journal_keeper::explain(error why) const {
    why = why.within(fmt::format("the journal {}/{}", flow_.journal_topic, checkpoint::control_partition));
    if (kafka::is_withheld(why)) {
        why.message += why.kind == error_kind::denied ? ". Grant ferry Read, Write and Describe on it" : "";
        why.kind = error_kind::invalid;
    }
    return why;
}

}  // namespace ferry::replicator
