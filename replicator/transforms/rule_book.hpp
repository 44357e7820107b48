#pragma once

#include "replicator/config/settings.hpp"
#include "replicator/selection/name_pattern.hpp"
#include "replicator/selection/topic_patterns.hpp"
#include "schemas/schema.hpp"

namespace ferry::replicator {

// A transform, ready to be applied.
struct transform_step {
    [[nodiscard]] bool reads_fields_of(record_part part) const { return fields && settings.part == part; }

    transform_settings settings;
    std::vector<name_pattern> topics;
    std::vector<name_pattern> exclude_topics;
    std::vector<name_pattern> dropped_headers;
    std::function<bool(std::string_view)> fits;  // A filter's test of a value.
    std::optional<schemas::field_rule> fields;
};

using topic_steps = std::vector<const transform_step*>;

// The schemas of a key or a value on its way through a topic's steps.
struct schema_chain {
    std::vector<schemas::shared_schema> before_step;
    std::optional<schemas::definition> reshaped;  // At the end, if the source's no longer fits.
    schemas::shared_schema at_end;
};

result<schema_chain> follow_schema(const topic_steps& steps, record_part part,
                                   const schemas::definition& original,
                                   std::span<const schemas::dependency> dependencies);

// Which of a flow's transforms apply to which topic. Topics go by the source's names.
class rule_book {
public:
    explicit rule_book(const flow_settings& flow);

    // They last as long as this does.
    [[nodiscard]] topic_steps steps_for(std::string_view topic) const;
    [[nodiscard]] bool mirrors_schemas_of(std::string_view topic) const;
    // Whether a record of the copy may differ from its original, or be absent.
    [[nodiscard]] bool alters(std::string_view topic) const;
    [[nodiscard]] const std::vector<transform_step>& steps() const { return steps_; }

private:
    topic_patterns patterns_;
    std::vector<transform_step> steps_;
    std::vector<name_pattern> schema_topics_;
};

}  // namespace ferry::replicator
