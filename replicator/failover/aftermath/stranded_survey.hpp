#pragma once

#include "kafka/records/batch_view.hpp"
#include "kafka/records/compression/codec_set.hpp"
#include "replicator/failover/failover_context.hpp"

namespace ferry::replicator {

// Counts the committed records that applications have written on the source beyond the flow's positions. It
// remembers how far it has read, so each call reads only what is new.
class stranded_survey {
public:
    explicit stranded_survey(failover_context& context) : context_{context} {}

    // One row for each partition that both the journal and the source have. A row whose `stranded` is -1 says
    // in `halted` why it could not be read. Fails with `timed_out` if there is more to read than the deadline
    // allows; the next call goes on from there.
    task<result<std::vector<partition_row>>> count(scoped_topics topics, instant deadline);

private:
    struct tally {
        kafka::uuid topic_id;
        std::int64_t next = 0;
        std::int64_t records = 0;
        std::int64_t first_offset = 0;  // Of the first stranded record,
        std::int64_t first_timestamp = kafka::no_timestamp;
    };

    task<result<std::vector<partition_row>>> find_ranges(scoped_topics topics);
    task<result<>> read_on(const partition_row& range, instant deadline);
    result<> add(tally& sum, const kafka::batch_view& batch);
    task<> add_expiry(std::vector<partition_row>& rows);

    failover_context& context_;
    kafka::codec_set codecs_;
    kafka::by_partition<tally> tallies_;
};

std::int64_t stranded_total(const std::vector<partition_row>& rows);

}  // namespace ferry::replicator
