#pragma once

#include "base/log.hpp"
#include "broker/log/segment_log.hpp"
#include "tests/support/memory_disk.hpp"
#include "tests/support/result_matchers.hpp"
#include "tests/unit/broker/storage/sample_batches.hpp"

namespace ferry::broker {

using test::fails_with;
using test::succeeds;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::SizeIs;

struct log_bench {
    static constexpr const char* first_segment = "/data/orders-0/00000000000000000000.log";

    log_bench() {
        log::set_level(log::level::error);
        disk.create_directories("/data").value();
        disk.sync_directory("").value();
    }

    // As after kill -9: nothing is written on the way down.
    result<> reopen() {
        stored = std::make_shared<segment_log>(cache, "/data/orders-0", kafka::uuid{{7}});
        return disk.has("/data/orders-0") ? stored->open(config, now_ms) : result<>{};
    }

    result<> append(stored_batch batch, bool sync = true) {
        place_batch(batch, end(), epoch);
        return stored->append(std::array{batch}, config, sync, now_ms).outcome;
    }

    void add(const texts& records, const batch_shape& shape = {}) {
        append(batch_of(records, shape)).value();
    }

    void end_transaction(std::int64_t producer_id, kafka::control_type type) {
        append(to_stored_batch(kafka::build_marker_batch(marker_for(producer_id, type)))).value();
    }

    // Each batch holds one record of about a hundred bytes, with the timestamp 1000 + 10 * offset.
    void add_numbered(int count) {
        for (int i = 0; i < count; ++i) {
            add({fmt::format("k{}={:30}", end(), "")}, {.timestamp = 1000 + 10 * end()});
        }
    }

    [[nodiscard]] std::int64_t end() const { return stored->summary().end_offset; }

    [[nodiscard]] texts read_all() const {
        texts all;
        for (std::int64_t offset = stored->summary().start_offset; offset < end();) {
            const read_result found = stored->read({offset, end(), mib, true}).value();
            std::ranges::copy(records_in(found.batches.load()->view()), std::back_inserter(all));
            offset = found.next_offset > offset ? found.next_offset : end();
        }
        return all;
    }

    [[nodiscard]] std::vector<std::int64_t> aborted_starts(std::int64_t offset) const {
        std::vector<std::int64_t> starts;
        const read_result found = stored->read({offset, end(), mib, true, true}).value();
        starts.reserve(found.aborted.size());
        for (const aborted_transaction& each : found.aborted) {
            starts.push_back(each.first_offset);
        }
        return starts;
    }

    test::memory_disk disk;
    std::shared_ptr<file_cache> cache = std::make_shared<file_cache>(disk, 8);
    std::shared_ptr<segment_log> stored =
        std::make_shared<segment_log>(cache, "/data/orders-0", kafka::uuid{{7}});
    log_config config{.index_interval_bytes = 250};
    std::int64_t now_ms = 5000;
    std::int32_t epoch = 0;
};

}  // namespace ferry::broker
