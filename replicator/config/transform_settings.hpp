#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/config/secret.hpp"
#include "base/time.hpp"
#include "kafka/records/compression/compression.hpp"

namespace ferry::replicator {

// docs/transforms.md and docs/schemas.md describe each setting.

enum class transform_kind : std::uint8_t {
    filter,
    add_headers,
    drop_headers,
    mask,
    hash,
    drop_fields,
    rename_fields,
    codec
};
enum class record_part : std::uint8_t { key, value };

// As they are written in the configuration.
std::string_view name_of(transform_kind kind);
std::string_view name_of(record_part part);

struct filter_settings {
    enum class subject : std::uint8_t { key, header, field, tombstone };

    bool keeps = false;  // What fits. Otherwise that is dropped.
    subject looks_at = subject::key;
    std::string header;
    std::optional<std::string> pattern;  // Absent: any value fits.

    friend bool operator==(const filter_settings&, const filter_settings&) = default;
};

struct transform_settings {
    transform_kind kind{};
    std::vector<std::string> topics{".*"};
    std::vector<std::string> exclude_topics;

    record_part part = record_part::value;
    std::map<std::string, std::string> fields;  // Paths, with their new names if they get any.
    std::string with = "****";
    config::secret hash_key;
    filter_settings filter;
    std::vector<std::pair<std::string, std::string>> added_headers;
    bool adds_origin = false;
    std::vector<std::string> dropped_headers;  // Patterns.
    kafka::compression codec = kafka::compression::none;

    friend bool operator==(const transform_settings&, const transform_settings&) = default;
};

struct dead_letter_settings {
    bool takes_unreadable = false;
    bool takes_too_large = false;
    std::string topic;  // On the target.
    bool has_payload = false;

    [[nodiscard]] bool is_in_use() const { return takes_unreadable || takes_too_large; }

    friend bool operator==(const dead_letter_settings&, const dead_letter_settings&) = default;
};

struct schema_settings {
    bool rewrites_ids = false;
    std::vector<std::string> topics{".*"};  // Those whose records may have ids.
    std::vector<std::string> subjects;      // Of no topic, and copied even if nothing uses them.
    duration interval = 10s;

    friend bool operator==(const schema_settings&, const schema_settings&) = default;
};

}  // namespace ferry::replicator
