#pragma once

#include "replicator/config/settings.hpp"
#include "replicator/selection/topic_selector.hpp"

namespace ferry::replicator {

// What a subject's name says: TOPIC-key, TOPIC-value, or TOPIC-com.example.Order for values.
struct topic_subject {
    std::string topic;
    std::string suffix;  // With its dash.

    [[nodiscard]] record_part part() const {
        return suffix == "-key" ? record_part::key : record_part::value;
    }
};

// Nothing for a subject of no topic, such as com.example.Order or common/money.proto.
std::optional<topic_subject> topic_of_subject(std::string_view subject);

// A topic's subjects are renamed with it. The others keep their names.
std::string subject_on_target(const topic_selector& selector, const std::string& subject);

}  // namespace ferry::replicator
