#pragma once

#include <optional>
#include <string>
#include <vector>

#include "replicator/config/settings.hpp"
#include "replicator/selection/topic_selector.hpp"

namespace ferry::replicator {

// Topic names that nobody has listed yet: one name, or all that start with a stem. Patterns are widened
// to these, so two families may overlap although their patterns do not, but never the other way round.
struct name_family {
    std::string stem;
    bool exact = false;

    [[nodiscard]] bool overlaps(const name_family& other) const;
    // orders, or orders*
    [[nodiscard]] std::string text() const;
};

// Rename rules are left out of these checks. While flows run, their journals show where a renamed copy came
// from.
flow_settings without_renames(flow_settings flow);

// What a flow's rules do to whole families of names.
class family_filter {
public:
    explicit family_filter(const flow_settings& flow);

    struct copied {
        name_family on_target;
        bool named = false;  // `topics` spells it out.
    };

    // The copies that the flow may make of topics in this family.
    [[nodiscard]] std::vector<copied> copies_of(const name_family& names) const;
    // The way back, for some of those copies.
    [[nodiscard]] name_family originals_of(const name_family& copies) const;

private:
    [[nodiscard]] bool excludes_all(const std::string& stem) const;

    topic_selector selector_;
    std::string separator_;
    std::vector<name_family> includes_;
    std::vector<std::string> excluded_stems_;
    std::optional<std::string> target_mark_;  // In a name, the sign that it came from the target.
};

}  // namespace ferry::replicator
