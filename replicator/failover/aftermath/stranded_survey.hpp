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

    struct census {
        std::int64_t as_of = 0;  // The control log's end before the source's ends were taken.
        // One for each partition that both the journal and the source have. One whose `stranded` is -1 says
        // in `halted` why it is not counted.
        std::vector<partition_row> rows;
    };

    // Counts up to the ends that the source has now. It gives nothing if there is more to read than the
    // deadline allows. The next call then goes on towards the same ends.
    task<result<std::optional<census>>> count(scoped_topics topics, instant deadline);

private:
    struct tally {
        kafka::uuid topic_id;
        std::int64_t next = 0;
        std::int64_t records = 0;
        std::int64_t first_offset = 0;  // Of the first stranded record.
        std::int64_t first_timestamp = kafka::no_timestamp;
    };

    struct pass {
        std::vector<std::string> topics;
        instant began;
        census found;
        std::size_t rows_done = 0;
    };

    task<result<pass>> begin_pass(scoped_topics topics);
    task<result<std::vector<partition_row>>> find_ranges(scoped_topics topics);
    task<result<>> read_on(const partition_row& range, instant deadline);
    result<> add(tally& sum, const kafka::batch_view& batch);
    task<> add_expiry(std::vector<partition_row>& rows);

    failover_context& context_;
    kafka::codec_set codecs_;
    kafka::by_partition<tally> tallies_;
    std::optional<pass> pass_;
};

std::int64_t stranded_total(const std::vector<partition_row>& rows);

}  // namespace ferry::replicator
