#pragma once

#include <map>
#include <set>

#include "schemas/schema.hpp"

namespace ferry::broker::registry {

using schemas::json;

struct stored_version {
    std::string subject;
    std::int32_t version = 0;
    std::int32_t id = 0;
    schemas::definition content;
    std::string fingerprint;  // Equal for schemas that share an id.
    bool is_deleted = false;

    [[nodiscard]] json to_json() const;
};

// A record of the topic. A null value takes away what its key names.
struct change {
    json key;
    json value;

    static change storing(const stored_version& entry);
    static change purging(const stored_version& entry);
};

// Each subject may have its own. The empty name stands for the whole registry.
struct setting_kind {
    std::string_view key_type;
    const char* field;
    std::string_view usual;

    [[nodiscard]] change to(const std::string& subject, const std::optional<std::string>& value) const;
};

inline constexpr setting_kind compatibility_setting{"CONFIG", "compatibilityLevel", "BACKWARD"};
inline constexpr setting_kind mode_setting{"MODE", "mode", "READWRITE"};

// All that the registry holds: the sum of its changes.
class catalog {
public:
    using history = std::map<std::int32_t, stored_version>;

    static constexpr std::size_t bytes_max = 256 * mib;

    void apply(const change& next);

    [[nodiscard]] const std::map<std::string, history>& subjects() const { return subjects_; }
    // Oldest first.
    [[nodiscard]] std::vector<const stored_version*> versions_of(const std::string& subject,
                                                                 bool with_deleted) const;
    [[nodiscard]] std::vector<const stored_version*> uses_of(std::int32_t id) const;
    [[nodiscard]] std::optional<std::int32_t> id_of(const std::string& fingerprint) const;
    // An id is never given out twice, also after a purge.
    [[nodiscard]] std::int32_t highest_id() const { return highest_id_; }
    // The ids of the versions that refer to it, and are not deleted.
    [[nodiscard]] std::set<std::int32_t> referrers_of(const stored_version& entry) const;
    [[nodiscard]] bool is_full() const { return bytes_ >= bytes_max; }

    [[nodiscard]] std::optional<std::string> own(const setting_kind& kind, const std::string& subject) const;
    [[nodiscard]] std::string in_effect(const setting_kind& kind, const std::string& subject) const;

    [[nodiscard]] result<schemas::shared_schema> parse(const schemas::definition& content) const;

private:
    void remove(const std::string& subject, std::int32_t version);
    result<> gather(const schemas::definition& content, std::vector<schemas::dependency>& into,
                    std::set<schemas::reference>& seen) const;

    std::map<std::string, history> subjects_;
    std::map<std::int32_t, std::set<std::pair<std::string, std::int32_t>>> uses_;
    std::set<std::pair<std::string, std::int32_t>> ids_;  // By fingerprint.
    std::map<std::pair<std::string_view, std::string>, std::string> settings_;
    std::int32_t highest_id_ = 0;
    std::size_t bytes_ = 0;
};

}  // namespace ferry::broker::registry
