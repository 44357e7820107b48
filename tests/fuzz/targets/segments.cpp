// A partition's directory: segments, indexes, snapshots and checkpoints. Also the metadata log's records.
#include "base/invariant.hpp"
#include "broker/log/file_names.hpp"
#include "broker/log/log_check.hpp"
#include "broker/log/log_cleaner.hpp"
#include "broker/metadata/controller.hpp"
#include "broker/metadata/metadata_record.hpp"
#include "tests/fuzz/inputs/parts.hpp"
#include "tests/fuzz/inputs/random_batches.hpp"
#include "tests/fuzz/inputs/simulated_files.hpp"
#include "tests/fuzz/targets/targets.hpp"
#include "tests/support/memory_disk.hpp"

namespace ferry::fuzz {
namespace {

// A file's part is its name, a line break and its content.
enum segment_part : std::uint8_t { file_as_it_is, file_with_right_crcs, metadata_record };

constexpr const char* log_directory = "/log";
constexpr std::int64_t now_ms = 2'000'000'000'000;

void write_part(disk& files, part file) {
    const std::string name = file.content.substr(0, file.content.find('\n'));
    file.content.erase(0, name.size() + 1);
    if (file.kind == file_with_right_crcs) {
        repair_crcs(file.content);
    }
    if (const auto opened = files.open(fmt::format("{}/{}", log_directory, name), open_mode::create_empty)) {
        (*opened)->write_at(0, std::array{as_bytes(file.content)}).value();
    }
}

void read_and_tend(const std::shared_ptr<broker::segment_log>& log, const broker::log_config& config) {
    const broker::log_summary summary = log->summary();
    for (std::int64_t offset = summary.start_offset; offset < summary.end_offset;) {
        const auto read = log->read({offset, summary.end_offset, 500, true, true});
        if (!read || read->next_offset <= offset) {
            break;
        }
        std::ignore = read->batches.load();
        offset = read->next_offset;
    }
    std::ignore = log->find_by_time(std::nullopt, mib);
    std::ignore = log->find_by_time(1, mib);
    broker::log_check check{log, summary.end_offset};
    if (check.step()) {
        std::ignore = broker::log_cleaner::clean(*log, {config, summary.end_offset, now_ms, mib});
    }
    std::ignore = log->checkpoint();
}

}  // namespace

bool run_segments(byte_view input) {
    test::memory_disk files;
    files.create_directories(log_directory).value();
    for (const part& each : parts_of(input)) {
        if (each.kind != metadata_record) {
            write_part(files, each);
        } else if (const auto record = broker::decode_record(as_bytes(each.content))) {
            INVARIANT(broker::decode_record(encode_record(*record).view()),
                      "a metadata record does not read back");
        }
    }
    const broker::log_config config{
        .index_interval_bytes = 250, .compact = true, .dirty_ratio_min = 0, .delete_retention_ms = 0};
    const auto log = std::make_shared<broker::segment_log>(std::make_shared<broker::file_cache>(files, 8),
                                                           log_directory, kafka::uuid{});
    std::ignore = broker::read_topic_id(files, log_directory);
    if (!log->open(config, now_ms)) {
        return false;
    }
    read_and_tend(log, config);
    return true;
}

seed_list segment_seeds() {
    // Each seed has two neighbouring segments, with their files and the directory's own.
    std::map<std::int64_t, std::string> by_offset;
    std::string shared;
    seed_list seeds;
    kafka::codec_set codecs;
    for (const auto& [path, content] : simulated_files()) {
        const std::string name = path.substr(path.rfind('/') + 1);
        const bool is_segment = name.ends_with(broker::file_names::log);
        if (path.starts_with("/data/orders-0/")) {
            const auto offset = broker::parse_whole_number(name.substr(0, broker::file_names::offset_digits));
            (offset ? by_offset[*offset] : shared) += as_part(
                is_segment ? file_with_right_crcs : file_as_it_is, fmt::format("{}\n{}", name, content));
        } else if (path.starts_with("/data/metadata") && is_segment) {
            for (kafka::batch_splitter batches{as_bytes(content)}; batches.has_next();) {
                const auto records = records_in(batches.next().value(), codecs);
                seeds.push_back(as_part(metadata_record, records.value().front().value.value_or("")));
            }
        }
    }
    for (std::string earlier; const auto& [offset, files] : by_offset) {
        seeds.push_back(shared + std::exchange(earlier, files).append(files));
    }
    return seeds;
}

}  // namespace ferry::fuzz
