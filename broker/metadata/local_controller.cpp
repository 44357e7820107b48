#include "broker/metadata/local_controller.hpp"

#include "base/log.hpp"
#include "broker/log/log_replay.hpp"
#include "kafka/records/batch_builder.hpp"
#include "kafka/records/record_reader.hpp"

namespace ferry::broker {
namespace {

// Kafka's id for its own metadata log.
constexpr kafka::uuid metadata_log_id{{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1}};

template <class Record>
std::vector<acl> acls_of(const metadata_step& step) {
    std::vector<acl> rules;
    for (const metadata_record& record : step) {
        rules.push_back(std::get<Record>(record).rule);
    }
    return rules;
}

}  // namespace

local_controller::local_controller(event_loop& loop, random_source& random, const data_directory& directory,
                                   std::shared_ptr<file_cache> files, space_guard& space, broker_info self,
                                   config_map start_up_configs)
    : loop_{loop},
      random_{random},
      files_{files->files()},
      space_{space},
      log_{std::make_shared<segment_log>(
          std::move(files), fmt::format("{}/{}", directory.path(), directory_name), metadata_log_id)},
      configs_{image_, self.id, std::move(start_up_configs)},
      decided_{loop},
      deciding_{loop} {
    image_.cluster_id = directory.identity().cluster_id;
    image_.controller_id = self.id;
    image_.brokers[image_.controller_id] = std::move(self);
}

task<result<>> local_controller::start() {
    const std::int64_t now_ms = to_millis(loop_.wall_now());
    CO_TRY_ASSIGN(end_offset_, co_await run_blocking(
                                   loop_, [log = log_, &files = files_, now_ms]() -> result<std::int64_t> {
                                       TRY(files.create_directories(log->directory()));
                                       TRY(log->open({}, now_ms));
                                       return log->summary().end_offset;
                                   }));
    CO_TRY(co_await replay_log(loop_, log_, 0, end_offset_,
                               [this](const kafka::batch_view& batch) { return replay(batch); }));

    if (!image_.topics.empty()) {
        // A broker that cannot write can still serve what it has.
        if (const auto begun = co_await commit({node_started{configs_.node_id()}}); !begun) {
            log::warning("partitions keep their leader epochs: {}", begun.error().message);
        }
    }
    co_return {};
}

task<> local_controller::checkpoint() {
    if (const auto written = co_await run_blocking(loop_, [log = log_] { return log->checkpoint(); });
        !written) {
        log::warning("no checkpoint for {}: {}", log_->directory(), written.error().message);
    }
}

result<> local_controller::replay(const kafka::batch_view& batch) {
    kafka::record_reader reader{codecs_};
    TRY(reader.open(batch));
    image_change unwatched;
    for (kafka::record_view record; reader.next(record);) {
        const auto decoded = decode_record(record.value.value_or(byte_view{}));
        if (!decoded) {
            return fail(
                decoded.error().within(fmt::format("{}, offset {}", log_->directory(), record.offset)));
        }
        apply_record(image_, *decoded, unwatched);
    }
    return reader.outcome();
}

void local_controller::watch(std::function<void(const image_change&)> watcher) {
    watchers_.push_back(std::move(watcher));
}

task<outcome<created_topic>> local_controller::create_topic(new_topic topic) {
    const kafka::uuid id = random_id(random_);
    CO_TRY_ASSIGN(const metadata_step step,
                  co_await propose([this, topic, id] { return plan_creation(image_, configs_, topic, id); },
                                   topic.validate_only));
    const replica_lists& replicas = std::get<partitions_added>(step.at(1)).replicas;
    co_return created_topic{id, static_cast<std::int32_t>(replicas.size()),
                            static_cast<std::int16_t>(replicas.front().size())};
}

task<outcome<>> local_controller::delete_topic(kafka::uuid id) {
    CO_TRY(co_await propose([this, id] { return plan_deletion(image_, configs_, id); }));
    co_return {};
}

task<outcome<>> local_controller::grow_topic(topic_growth growth) {
    CO_TRY(co_await propose([this, growth] { return plan_growth(image_, configs_, growth); },
                            growth.validate_only));
    co_return {};
}

task<outcome<>> local_controller::alter_configs(config_change change) {
    CO_TRY(co_await propose([this, change] { return plan_config_change(image_, configs_, change); },
                            change.validate_only));
    co_return {};
}

task<outcome<std::vector<acl>>> local_controller::create_acls(std::vector<acl> rules) {
    CO_TRY_ASSIGN(const metadata_step step,
                  co_await propose([this, rules] { return plan_acl_creation(image_, rules); }));
    co_return acls_of<acl_added>(step);
}

task<outcome<std::vector<acl>>> local_controller::delete_acls(std::vector<acl_filter> filters) {
    CO_TRY_ASSIGN(const metadata_step step,
                  co_await propose([this, filters] { return plan_acl_deletion(image_, filters); }));
    co_return acls_of<acl_removed>(step);
}

task<outcome<>> local_controller::alter_scram_user(scram_change change) {
    CO_TRY(co_await propose([this, change] { return plan_scram_change(image_, change); }));
    co_return {};
}

task<outcome<>> local_controller::alter_quotas(quota_change change) {
    CO_TRY(
        co_await propose([this, change] { return plan_quota_change(image_, change); }, change.validate_only));
    co_return {};
}

task<outcome<producer_id_block>> local_controller::reserve_producer_ids() {
    CO_TRY_ASSIGN(
        const metadata_step step, co_await propose([this] {
            return metadata_step{producer_ids_reserved{image_.next_producer_id + producer_ids_per_block}};
        }));
    const std::int64_t next_id = std::get<producer_ids_reserved>(step.front()).next_id;
    co_return producer_id_block{next_id - producer_ids_per_block, producer_ids_per_block};
}

task<outcome<metadata_step>> local_controller::propose(planner plan, bool validate_only) {
    const auto mine = std::make_shared<proposal>(std::move(plan), validate_only);
    proposals_.push_back(mine);
    if (proposals_.size() == 1) {
        deciding_.spawn(decide_proposals());
    }
    while (!mine->decided) {
        co_await decided_.wait();
    }
    co_return *std::move(mine->decided);
}

task<> local_controller::decide_proposals() {
    for (; !proposals_.empty(); proposals_.pop_front()) {
        const std::shared_ptr<proposal> next = proposals_.front();
        outcome<metadata_step> step = next->plan();
        if (step && !step->empty() && !next->validate_only) {
            if (const outcome<> committed = co_await commit(*step); !committed) {
                step = std::unexpected(committed.error());
            }
        }
        next->decided = std::move(step);
        decided_.notify_all();
    }
}

task<outcome<>> local_controller::commit(const metadata_step& step) {
    const std::int64_t now_ms = to_millis(loop_.wall_now());
    kafka::batch_builder builder{codecs_};
    builder.begin({.base_offset = end_offset_, .leader_epoch = 0});
    for (const metadata_record& record : step) {
        builder.append(now_ms, {.value = encode_record(record).view()});
    }
    const std::array batches{to_stored_batch(builder.finish())};
    const result<> written = co_await space_.run_with_reserve(
        [log = log_, batches, now_ms] { return log->append(batches, {}, true, now_ms).outcome; });
    if (!written) {
        co_return refuse_for_storage(written.error());
    }
    end_offset_ = batches.front().header.next_offset();

    image_change change;
    for (const metadata_record& record : step) {
        apply_record(image_, record, change);
    }
    for (const auto& watcher : watchers_) {
        watcher(change);
    }
    co_return {};
}

}  // namespace ferry::broker
