#include "replicator/topics/topic_provisioner.hpp"

#include "base/log.hpp"
#include "kafka/client/cluster.hpp"
#include "replicator/topics/journal_topic.hpp"
#include "replicator/topics/request_splitter.hpp"
#include "replicator/topics/topic_review.hpp"

namespace ferry::replicator {
namespace {

// Topics that are not reached in this time wait for the next call, so that the rest of the flow goes on.
constexpr duration reviewing_time_max = 2s;

std::unexpected<error> journal_failure(const error& why) {
    return fail(error{may_pass(why) ? error_kind::unreachable : error_kind::invalid, why.message});
}

}  // namespace

topic_provisioner::topic_provisioner(kafka::cluster& source, kafka::cluster& target,
                                     const flow_settings& flow)
    : topic_provisioner{target.env().loop, make_topic_admin(source), make_topic_admin(target), flow} {}

topic_provisioner::topic_provisioner(event_loop& loop, std::unique_ptr<topic_admin> source,
                                     std::unique_ptr<topic_admin> target, const flow_settings& flow)
    : loop_{loop},
      source_{std::move(source)},
      target_{std::move(target)},
      flow_{flow},
      policy_{flow},
      book_{flow} {}

task<result<>> topic_provisioner::ensure_journal(std::int32_t partitions) {
    if (partition_count(target_->view(), flow_.journal_topic) == 0) {
        CO_TRY(co_await create_journal(partitions));
    }
    CO_TRY(co_await examine_journal());
    if (partition_count(target_->view(), flow_.journal_topic) < partitions) {
        CO_TRY(co_await grow_journal(partitions));
    }
    if (partition_count(target_->view(), flow_.journal_topic) < partitions) {
        co_return fail(error_kind::timed_out, "{} does not show all {} partitions of the journal {} yet",
                       target_->alias(), partitions, flow_.journal_topic);
    }
    co_return {};
}

task<result<>> topic_provisioner::create_journal(std::int32_t partitions) {
    const std::string& name = flow_.journal_topic;
    const auto outcomes = co_await create_topics(*target_, {{name, journal_order(flow_, partitions)}});
    if (const result<new_topic>& made = outcomes.at(name)) {
        log::info("{}: created the journal {} on {}", flow_.name, name, target_->alias());
    } else if (kafka::code_of(made.error()) != kafka::error_code::topic_already_exists) {
        co_return journal_failure(made.error());
    }
    co_await await_partitions(loop_, *target_, {{name, 1}});
    co_return {};
}

task<result<>> topic_provisioner::grow_journal(std::int32_t partitions) {
    const std::string& name = flow_.journal_topic;
    const result<> grown = (co_await target_->grow({{name, partitions}})).at(name);
    if (!grown && kafka::code_of(grown.error()) != kafka::error_code::invalid_partitions) {
        co_return journal_failure(grown.error().within(
            fmt::format("the journal {} on {} needs {} partitions. Add them, grant ferry Alter on "
                        "it, or lower `lanes`. Growing it failed",
                        name, target_->alias(), partitions)));
    }
    co_await await_partitions(loop_, *target_, {{name, partitions}});
    co_return {};
}

task<result<>> topic_provisioner::examine_journal() {
    const std::string& name = flow_.journal_topic;
    const kafka::topic_view* const seen = target_->view().topic(name);
    const kafka::uuid id = seen == nullptr ? kafka::uuid{} : seen->id;
    if (id == sound_journal_id_ && loop_.now() < journal_sound_until_) {
        co_return {};
    }
    const result<topic_configs> configs = (co_await target_->describe({name})).at(name);
    if (!configs && may_pass(configs.error())) {
        co_return journal_failure(configs.error().within("cannot read the configs of the journal " + name));
    }
    if (configs) {
        journal_configs_ = *configs;
        const result<> sound = check_journal_configs(flow_, *configs);
        journal_notice_ = sound ? std::nullopt : std::optional{sound.error().message};
        CO_TRY(sound);
    } else {
        journal_notice_ = fmt::format(
            "the configs of the journal {} cannot be read on {}: {}. Grant DescribeConfigs, or make sure "
            "that "
            "it has {}",
            name, target_->alias(), configs.error().message,
            listed(journal_order(flow_, 0).essential_configs));
    }
    sound_journal_id_ = id;
    journal_sound_until_ = loop_.now() + topic_book::review_period;
    co_return {};
}

task<provisioning> topic_provisioner::provision() {
    if (partition_count(target_->view(), flow_.journal_topic) > 0) {
        std::ignore = co_await examine_journal();  // What it finds becomes a notice.
    }
    const instant deadline = loop_.now() + reviewing_time_max;
    const std::vector<std::string> due = book_.update(source_->view(), target_->view(), loop_.now());
    for (std::span left{due}; !left.empty() && loop_.now() < deadline;) {
        const auto part = left.first(std::min(left.size(), request_splitter::topics_max));
        topic_review review{{loop_, *source_, *target_, flow_, policy_, book_}, journal_configs_};
        co_await review.run({part.begin(), part.end()});
        left = left.subspan(part.size());
    }

    provisioning report = book_.report();
    if (journal_notice_) {
        report.notices.push_back(*journal_notice_);
    }
    for (const topic_admin* side : {source_.get(), target_.get()}) {
        if (const auto cap = side->request_cap()) {
            report.notices.push_back(
                fmt::format("{} did not take a larger admin request, so they carry at most {} topics",
                            side->alias(), *cap));
        }
    }
    co_return report;
}

}  // namespace ferry::replicator
