#pragma once

#include <map>

#include "kafka/records/reencoder.hpp"
#include "replicator/transforms/dead_letter.hpp"
#include "replicator/transforms/topic_editor.hpp"

namespace ferry::replicator {

// What a commit has to tell of the records that one partition has left out.
struct omissions {
    std::vector<dead_letter> dead_letters;
    std::int64_t filtered = 0;
};

// What stands between one partition's fetched batches and the target: its topic's editor, and the flow's
// policy for records that cannot go. It remembers what it has left out until that is committed. No I/O.
class treatment final : public kafka::record_editor {
public:
    // With this much waiting for the commit, the partition sends no more.
    static constexpr std::size_t waiting_bytes_max = 256 * kib;

    // Why a record stopped its batch.
    struct obstacle {
        std::int64_t offset = 0;
        std::optional<error> unreadable;  // Otherwise it awaits its schema.
    };

    // `editor` is null for a topic without transforms and schemas.
    treatment(const flow_settings& flow, topic_editor* editor, kafka::record_reader& reader,
              std::int32_t partition)
        : flow_{flow}, editor_{editor}, reader_{reader}, partition_{partition} {}

    // The records from here on are about to be cut, perhaps again.
    void begin_at(std::int64_t offset);
    // Whether the batch needs no change. It fails at an obstacle.
    result<bool> leaves_alone(const kafka::batch_view& batch, std::size_t bytes_max);
    result<bool> edit(kafka::record_view& record) override;
    // Gives true if the batch, with one record from that offset, has become a dead letter.
    bool takes_as_too_large(const shared_bytes& batch, std::int64_t offset, std::size_t bytes_max);

    omissions take_before(std::int64_t position);

    [[nodiscard]] topic_editor* editor() const { return editor_; }
    [[nodiscard]] const std::optional<obstacle>& stopped_by() const { return obstacle_; }
    [[nodiscard]] bool is_full() const { return waiting_bytes_ >= waiting_bytes_max; }

private:
    void add_letter(dead_letter letter);

    const flow_settings& flow_;
    topic_editor* editor_;
    kafka::record_reader& reader_;
    std::int32_t partition_;
    std::optional<obstacle> obstacle_;
    std::map<std::int64_t, dead_letter> letters_;
    std::size_t waiting_bytes_ = 0;
    std::vector<kafka::offset_run> filtered_;
};

}  // namespace ferry::replicator
