#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/bytes.hpp"
#include "kafka/client/cluster.hpp"

namespace ferry::checkpoint {

// A larger posting is refused by its author, and dropped by a reader.
inline constexpr std::size_t posting_bytes_max = 32 * mib;
// A reader drops what it has of unfinished postings once there are this many.
inline constexpr std::size_t unfinished_postings_max = 64;

struct posting {
    std::string content;
    instant written_after;  // By the reader's own clock, so that the instances' clocks need not agree.
};

// The journal's partition on which a flow's instances tell each other how their lanes are doing. Nothing that
// is copied depends on it, and only its last seconds matter. Run one of its tasks at a time.
class notice_board {
public:
    notice_board(kafka::cluster& target, std::string journal_topic);

    task<result<>> post(std::string content);
    // What others have posted since the last read. The first read, and one after a long break, give nothing.
    task<result<std::vector<posting>>> read();
    // Deletes what had been read by the call before this one.
    task<result<>> trim();

private:
    struct unfinished {
        posting so_far;
        std::uint32_t parts = 0;
    };

    std::optional<posting> take_part(const std::string& message);

    kafka::cluster& target_;
    kafka::topic_partition board_;
    std::uint64_t author_;
    std::optional<instant> last_read_;
    std::int64_t next_offset_ = 0;
    std::int64_t trim_before_ = 0;
    std::map<std::uint64_t, unfinished> unfinished_;  // By author.
};

}  // namespace ferry::checkpoint
