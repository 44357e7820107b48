#include "checkpoint/present_records.hpp"

#include "checkpoint/control_log.hpp"
#include "checkpoint/offset_map.hpp"

namespace ferry::checkpoint {

task<result<kafka::by_partition<partition_record>>> read_present_records(kafka::cluster& target,
                                                                         std::string journal_topic,
                                                                         std::int32_t lanes) {
    CO_TRY(co_await target.refresh({journal_topic}));
    kafka::by_partition<partition_record> records;
    for (std::int32_t lane = lanes - 1; lane >= 0; --lane) {
        offset_map map{target, {journal_topic, journal_partition_of(lane)}};
        CO_TRY(co_await map.catch_up(1s));
        for (const partition_record& record : map.state().partitions()) {
            records.try_emplace(record.source, record);
        }
    }
    co_return records;
}

}  // namespace ferry::checkpoint
