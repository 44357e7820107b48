// The journal's four kinds of partition, through a broker and their real readers.
#include "checkpoint/control_log.hpp"
#include "checkpoint/group_log.hpp"
#include "checkpoint/notice_board.hpp"
#include "checkpoint/offset_map.hpp"
#include "kafka/client/log_access.hpp"
#include "kafka/client/producer_session.hpp"
#include "replicator/flow/bulletin.hpp"
#include "replicator/flow/lane_assignment.hpp"
#include "tests/fuzz/inputs/lone_broker.hpp"
#include "tests/fuzz/inputs/parts.hpp"
#include "tests/fuzz/inputs/random_batches.hpp"
#include "tests/fuzz/inputs/simulated_files.hpp"
#include "tests/fuzz/targets/targets.hpp"

namespace ferry::fuzz {
namespace {

constexpr const char* journal = "journal";
constexpr std::int32_t lane_partition = checkpoint::journal_partition_of(0);
constexpr std::size_t journal_seed_bytes = 3 * kib;

std::vector<plain_record> journal_records(const std::vector<part>& parts) {
    std::vector<plain_record> records;
    records.reserve(parts.size());
    for (const part& each : parts) {
        records.push_back({.offset = std::ssize(records), .value = each.content});
    }
    return records;
}

// As a lane does, since an entry names its predecessor by offset.
task<result<>> append_with_markers(kafka::cluster& kafka, std::vector<part> parts) {
    kafka::producer_session producer{kafka, "lane"};
    CO_TRY(co_await producer.begin_epoch());
    for (std::int32_t sequence = 0; const plain_record& record : journal_records(parts)) {
        CO_TRY(co_await producer.add({{journal, lane_partition}}));
        const shared_bytes batch =
            batch_of({{.value = record.value}}, {.producer = producer.stamp(sequence++)});
        CO_TRY(co_await kafka::append_batch(kafka, {journal, lane_partition}, batch, "lane"));
        CO_TRY(co_await producer.commit());
    }
    co_return {};
}

task<result<>> read_lane(kafka::cluster& kafka) {
    checkpoint::offset_map map{kafka, {journal, lane_partition}};
    CO_TRY(co_await map.catch_up(1s));
    for (checkpoint::slot slot = 0; slot < map.state().partitions().size(); ++slot) {
        for (const std::int64_t offset : {0, 7, 1000}) {
            CO_TRY(co_await map.translate(slot, checkpoint::side::source, offset));
            CO_TRY(co_await map.translate(slot, checkpoint::side::target, offset));
        }
    }
    co_return {};
}

// The first part's kind is the partition.
task<result<>> write_and_read(kafka::cluster& kafka, std::vector<part> parts) {
    const std::int32_t partition = parts.front().kind % (lane_partition + 1);
    if (partition == lane_partition) {
        CO_TRY(co_await append_with_markers(kafka, parts));
        co_return co_await read_lane(kafka);
    }
    checkpoint::notice_board board{kafka, journal};
    CO_TRY(co_await board.read());
    CO_TRY(co_await kafka::append_batch(kafka, {journal, partition}, batch_of(journal_records(parts), {})));
    if (partition == checkpoint::control_partition) {
        co_return co_await checkpoint::control_log{kafka, journal}.catch_up();
    }
    if (partition == checkpoint::groups_partition) {
        co_return co_await checkpoint::group_log{kafka, journal}.catch_up();
    }
    CO_TRY_ASSIGN(const auto postings, co_await board.read());
    for (const checkpoint::posting& each : postings) {
        std::ignore = replicator::decode_bulletin(each.content);
        std::ignore = replicator::decode_share(shared_bytes::copy_of(each.content), 2);
    }
    co_return {};
}

}  // namespace

bool run_journal(byte_view input) {
    const std::vector<part> parts = parts_of(input);
    if (parts.empty()) {
        return false;
    }
    lone_broker broker{journal, lane_partition + 1};
    return broker.run(write_and_read(broker.client(), parts)).has_value();
}

seed_list journal_seeds() {
    std::map<std::int32_t, std::string> logs;
    for (const auto& [path, content] : simulated_files()) {
        for (std::int32_t partition = 0; partition <= lane_partition; ++partition) {
            if (path.starts_with(fmt::format("/data/__ferry.east-to-west-{}/", partition)) &&
                path.ends_with(".log")) {
                logs[partition] += content;
            }
        }
    }
    seed_list seeds;
    kafka::codec_set codecs;
    for (const auto& [partition, content] : logs) {
        std::string seed;
        unsigned count = 0;
        for (kafka::batch_splitter batches{as_bytes(content)};
             batches.has_next() && seed.size() < journal_seed_bytes;) {
            if (const kafka::batch_view batch = batches.next().value(); !batch.control) {
                seed += as_part(partition, records_in(batch, codecs).value().front().value.value_or(""));
                ++count;
                if (count <= 8 && std::has_single_bit(count)) {
                    seeds.push_back(seed);
                }
            }
        }
        if (partition == checkpoint::control_partition) {
            seeds.push_back(seed);
        }
    }
    return seeds;
}

}  // namespace ferry::fuzz
