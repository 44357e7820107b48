#include "replicator/subjects/subject_names.hpp"

#include <re2/re2.h>

namespace ferry::replicator {

std::optional<topic_subject> topic_of_subject(std::string_view subject) {
    static const RE2 pattern{R"(([\w.-]+)(-key|-value|-(?:\w+\.)*[A-Z]\w*))"};
    topic_subject found;
    if (!RE2::FullMatch({subject.data(), subject.size()}, pattern, &found.topic, &found.suffix)) {
        return std::nullopt;
    }
    return found;
}

std::string subject_on_target(const topic_selector& selector, const std::string& subject) {
    const std::optional<topic_subject> owner = topic_of_subject(subject);
    return owner ? selector.target_name(owner->topic) + owner->suffix : subject;
}

}  // namespace ferry::replicator
