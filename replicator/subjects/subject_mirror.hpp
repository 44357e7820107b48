#pragma once

#include "replicator/subjects/subject_names.hpp"
#include "replicator/subjects/target_subjects.hpp"
#include "replicator/transforms/rule_book.hpp"

namespace ferry::replicator {

// Copies subjects from the source's registry to the target's: versions in order, each after what it refers
// to. It remembers what it has copied, and serves one caller at a time. A clash of ids fails with `in_use`.
class subject_mirror {
public:
    // Whether applications on the target may write a topic's copy.
    using sharing_test = std::function<bool(const std::string& topic)>;

    // Without `is_shared` it only looks, and writes nothing.
    subject_mirror(environment& env, const flow_settings& flow, const rule_book& rules,
                   sharing_test is_shared = {});

    // With its deletions and its compatibility.
    task<result<>> copy_subject(std::string subject);
    // Gives the id on the target. `reshaped` is what the topic's transforms make of the schema.
    task<result<std::int32_t>> copy_for_records(topic_subject user, std::int32_t id,
                                                std::vector<schemas::subject_version> uses,
                                                std::optional<schemas::definition> reshaped);

    // The next copy looks at the target afresh.
    void forget();

    schemas::registry_client& source() { return source_; }
    schemas::registry_client& target() { return target_; }

private:
    // A reference needs the schema as it is, also where the subject's own records get another.
    enum class shape : std::uint8_t { for_records, original };

    struct copied_version {
        std::int32_t source_id = 0;
        placed_schema on_target;
        bool is_deleted = false;
    };

    struct copied_subject {
        std::map<std::int32_t, copied_version> versions;  // By the source's numbers.
        std::optional<std::string> level;
    };

    task<result<placed_schema>> copy_up_to(schemas::subject_version last, shape wanted, std::size_t depth);
    task<result<copied_version>> copy_version(schemas::subject_version which, shape wanted,
                                              std::size_t depth);
    task<result<schemas::definition>> with_target_references(schemas::definition content, std::size_t depth);
    task<result<>> follow_deletions(std::string subject);
    task<result<>> follow_compatibility(std::string subject);
    task<result<>> follow_mode(std::string subject);

    [[nodiscard]] bool is_reshaped(const std::string& subject) const;
    [[nodiscard]] placement place_of(const std::string& subject, shape wanted = shape::for_records) const;
    copied_subject& memory_of(const std::string& subject, shape wanted = shape::for_records);

    const flow_settings& flow_;
    const rule_book& rules_;
    topic_selector selector_;
    sharing_test is_shared_;
    schemas::registry_client source_;
    schemas::registry_client target_;
    std::map<std::pair<std::string, shape>, copied_subject> copied_;
};

}  // namespace ferry::replicator
