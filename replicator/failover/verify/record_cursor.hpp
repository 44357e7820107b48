#pragma once

#include <deque>
#include <functional>

#include "kafka/client/log_access.hpp"
#include "kafka/records/record_reader.hpp"
#include "replicator/subjects/schema_desk.hpp"

namespace ferry::replicator {

// A record that outlives its batch.
struct kept_record {
    std::int64_t offset = 0;
    std::int64_t timestamp = 0;
    std::int64_t producer_id = -1;
    std::optional<std::string> key;
    bool is_tombstone = false;
    std::string body;  // Key, value and headers, as they are encoded.

    [[nodiscard]] bool has_content_of(const kept_record& other) const {
        return timestamp == other.timestamp && body == other.body;
    }
};

// For a record that the copy lacks. Compression only shrinks it, so one well under the limit was not too
// large.
inline bool may_be_dead_letter(const flow_settings& flow, const kept_record& record,
                               std::size_t batch_bytes_max) {
    constexpr std::size_t framing_bytes_max = 256;
    return flow.dead_letters.takes_too_large &&
           record.body.size() + record.body.size() / 100 + framing_bytes_max > batch_bytes_max;
}

// Reads the committed records of a range of one partition, as a consumer would. It holds one page.
class record_cursor {
public:
    using producer_filter = std::function<bool(std::int64_t producer_id)>;

    record_cursor(kafka::cluster& cluster, kafka::codec_set& codecs, kafka::topic_partition which,
                  std::int64_t from, std::int64_t end, producer_filter wanted = {})
        : cluster_{cluster},
          reader_{codecs},
          which_{std::move(which)},
          next_{from},
          end_{end},
          wanted_{std::move(wanted)} {}

    // Null at the end. It lasts until pop().
    task<result<const kept_record*>> peek();
    void pop() { records_.pop_front(); }

    [[nodiscard]] std::int64_t bytes_read() const { return bytes_read_; }
    // Gives the records as the flow would copy them, and only those that it would.
    void edit_with(schema_desk& editors) {
        editors_ = &editors;
        editor_ = editors.editor_for(which_.topic);
    }
    [[nodiscard]] std::int64_t unreadable() const { return unreadable_; }
    // For a cursor that will give only a record or two.
    void read_little() { page_bytes_ = 16 * kib; }

private:
    result<> unpack(const kafka::batch_view& batch);
    result<bool> edit(kafka::record_view& record);

    kafka::cluster& cluster_;
    kafka::record_reader reader_;
    kafka::topic_partition which_;
    std::int64_t next_;
    std::int64_t end_;
    producer_filter wanted_;
    schema_desk* editors_ = nullptr;
    topic_editor* editor_ = nullptr;
    std::int64_t unreadable_ = 0;
    std::int32_t page_bytes_ = mib;
    kafka::log_page page_;
    std::size_t next_batch_ = 0;
    std::deque<kept_record> records_;
    std::int64_t bytes_read_ = 0;
};

}  // namespace ferry::replicator
