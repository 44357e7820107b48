#include "broker/metadata/local_controller.hpp"

#include "base/log.hpp"
#include "broker/log/log_replay.hpp"
#include "kafka/records/batch_builder.hpp"
#include "kafka/records/record_reader.hpp"

namespace ferry::broker {
namespace {

// Kafka's id for its own metadata log.
constexpr kafka::uuid metadata_log_id{{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1}};

}  // namespace

local_controller::local_controller(event_loop& loop, const data_directory& directory,
                                   std::shared_ptr<file_cache> files, space_guard& space, broker_info self,
                                   config_map start_up_configs)
    : deciding_controller{loop, self.id, std::move(start_up_configs)},
      loop_{loop},
      files_{files->files()},
      space_{space},
      log_{std::make_shared<segment_log>(
          std::move(files), fmt::format("{}/{}", directory.path(), directory_name), metadata_log_id)} {
    apply({cluster_founded{directory.identity().cluster_id}, broker_changed{std::move(self)}});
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

    if (!image().topics.empty()) {
        // A broker that cannot write can still serve what it has.
        if (const auto begun = co_await commit({node_started{configs().node_id()}}); !begun) {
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

    for (kafka::record_view record; reader.next(record);) {
        const auto decoded = decode_record(record.value.value_or(byte_view{}));
        if (!decoded) {
            return fail(
                decoded.error().within(fmt::format("{}, offset {}", log_->directory(), record.offset)));
        }
        apply({*decoded});
    }
    return reader.outcome();
}

task<outcome<quorum_report>> local_controller::describe_quorum() {
    const broker_info& self = image().brokers.begin()->second;
    const std::int64_t now_ms = to_millis(loop_.wall_now());
    co_return quorum_report{
        self.id, 0, end_offset_, {{self.id, self.advertised.begin()->second, end_offset_, now_ms, now_ms}}};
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
    apply(step);
    co_return {};
}

}  // namespace ferry::broker
