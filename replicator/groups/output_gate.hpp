#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "base/time.hpp"
#include "kafka/client/group_queries.hpp"

namespace ferry::replicator {

struct timed_offsets {
    kafka::group_offsets offsets;
    instant read_at;
};

// An application that writes what it reads must not be moved past output that is still uncopied. So its
// offsets are released only once the flow has passed the source's ends, read after them. One set of ends
// serves all the groups that wait. It does no I/O.
class output_gate {
public:
    // Gives the newest offsets of the group that are released, if any are. Newer ones start to wait.
    const timed_offsets* pass(const std::string& group, const timed_offsets& current);

    [[nodiscard]] bool needs_ends() const { return ends_.empty() && !waiting_.empty(); }
    // They must have been read after every call of pass.
    void set_ends(kafka::by_partition<std::int64_t> ends);
    void advance(const std::function<bool(const kafka::topic_partition&, std::int64_t end)>& is_copied);
    void keep_only(const std::function<bool(const std::string&)>& is_wanted);

    // The ends that are not reached yet.
    [[nodiscard]] const kafka::by_partition<std::int64_t>& awaited() const { return ends_; }

private:
    void release();

    std::map<std::string, timed_offsets> waiting_;  // For the next ends.
    std::map<std::string, timed_offsets> held_;     // For these:
    kafka::by_partition<std::int64_t> ends_;
    std::map<std::string, timed_offsets> released_;
};

}  // namespace ferry::replicator
