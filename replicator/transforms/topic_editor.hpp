#pragma once

#include <array>
#include <set>

#include "kafka/records/record_writer.hpp"
#include "replicator/transforms/rule_book.hpp"

namespace ferry::replicator {

inline constexpr std::string_view origin_header_name = "ferry.origin";

// A schema's id, as a record's key or value has it.
struct id_in_record {
    record_part part{};
    std::int32_t id = 0;

    friend auto operator<=>(const id_in_record&, const id_in_record&) = default;
};

struct id_meaning {
    bool is_schema = false;  // Otherwise the bytes only look like an id.
    std::int32_t on_target = 0;
    result<schema_chain> chain;  // Only where a step reads fields.
};

// Applies one topic's transforms to its records, and gives them the target's schema ids. It does no I/O: an
// id that it does not know is noted, for the schema desk to look up. Keep it on one thread.
class topic_editor {
public:
    enum class fate : std::uint8_t { kept, filtered, awaits_schema };

    static constexpr std::size_t missing_ids_max = 64;
    // Beyond this many, all are forgotten, and looked up again as they come.
    static constexpr std::size_t known_ids_max = 10'000;

    topic_editor(const flow_settings& flow, const rule_book& rules, std::string topic);

    // Fails if a step cannot read the record. One that is kept lasts until the next call.
    result<fate> edit(kafka::record_view& record, std::int32_t partition);
    bool knows_ids_of(const kafka::record_view& record);
    // Whether the ids of the record that it last looked at are the same on the target.
    [[nodiscard]] bool keeps_last_ids() const;

    [[nodiscard]] const std::string& topic() const { return topic_; }
    [[nodiscard]] const topic_steps& steps() const { return steps_; }
    [[nodiscard]] std::optional<kafka::compression> codec() const { return codec_; }
    [[nodiscard]] bool alters_records() const { return alters_records_; }
    [[nodiscard]] bool mirrors_schemas() const { return mirrors_schemas_; }
    [[nodiscard]] bool reads_fields_of(record_part part) const {
        return reads_fields_[std::to_underlying(part)];
    }
    // For each step: whether it applied to the last record.
    [[nodiscard]] const std::vector<bool>& last_hits() const { return hits_; }
    // A part of a record that it has edited, for people.
    [[nodiscard]] std::string shown(record_part part, kafka::nullable_view bytes) const;

    [[nodiscard]] bool misses_ids() const { return !missing_.empty(); }
    std::set<id_in_record> take_missing() { return std::exchange(missing_, {}); }
    void learn(id_in_record which, id_meaning meaning);
    // What only looked like an id may have been registered since.
    void forget_lookalikes();

private:
    // A key or a value on its way through the steps.
    struct draft {
        kafka::nullable_view bytes;
        const id_meaning* meaning = nullptr;  // Null unless it has a schema.
        std::string text;
        std::string spare;
    };

    bool begin(record_part part, kafka::nullable_view bytes);
    result<bool> apply(std::size_t index, const kafka::record_view& record, std::int32_t partition);
    result<bool> passes_filter(std::size_t index);
    result<std::size_t> apply_to_fields(std::size_t index);
    void add_headers(const transform_settings& settings, std::int64_t offset, std::int32_t partition);
    static void give_target_id(draft& part);
    draft& draft_of(record_part part) { return drafts_[std::to_underlying(part)]; }

    std::string topic_;
    std::string source_alias_;
    topic_steps steps_;
    std::optional<kafka::compression> codec_;
    bool alters_records_;
    bool mirrors_schemas_;
    bool has_registry_;
    std::array<bool, 2> reads_fields_{};

    std::map<id_in_record, id_meaning> known_;
    std::set<id_in_record> missing_;

    std::array<draft, 2> drafts_;
    std::vector<kafka::record_header> headers_;
    std::string origin_;
    std::vector<bool> hits_;
    kafka::scratch_buffer body_;
};

}  // namespace ferry::replicator
