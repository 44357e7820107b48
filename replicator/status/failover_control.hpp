#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/async/task.hpp"
#include "base/error.hpp"
#include "checkpoint/failover/failover_state.hpp"
#include "replicator/status/verification.hpp"

namespace ferry::replicator {

// What a caller asks for. Each kind of operation uses some of the fields.
struct operation_order {
    checkpoint::operation_kind kind{};
    std::string request_id;  // Empty: ferry makes one up.
    std::string caller;
    std::vector<std::string> topics;  // By the source's names. Empty: all.
    bool dry_run = false;
    duration timeout = 60s;

    bool source_alive = false;
    std::optional<duration> max_loss;
    bool no_reverse = false;
    bool producers_stopped = false;
    checkpoint::rescue_choice choice{};
    bool keeps_groups = false;
    std::string fails_back;  // The flow whose failover a failback reverses.
};

struct described_step {
    checkpoint::step_kind kind{};
    std::string description;
};

// An operation with the words that go with it. That of a dry run has the number 0.
struct operation_view {
    std::string flow;
    std::string source_alias;
    std::string target_alias;
    checkpoint::shared_operation operation;
    std::vector<described_step> steps;  // Those that are done, and then those to come.
    std::vector<std::string> next_steps;
};

// east-to-west/3
inline std::string operation_id(std::string_view flow, std::int32_t number) {
    return fmt::format("{}/{}", flow, number);
}

// A flow's failovers as its operators see them. Call it on the loop that started the flow.
class failover_control {
public:
    virtual ~failover_control() = default;

    // Ends once the journal holds the operation, which then runs to its end whatever becomes of the caller or
    // of this instance. It is refused if the readiness check finds a blocker.
    virtual task<result<operation_view>> begin(operation_order order) = 0;
    // Oldest first. They may be half a second old.
    [[nodiscard]] virtual result<std::vector<operation_view>> operations() const = 0;
    virtual task<result<operation_view>> find(std::int32_t number) = 0;
    virtual task<result<operation_view>> cancel(std::int32_t number, std::string caller) = 0;
    // Gives the topics whose fences it has lifted.
    virtual task<result<std::vector<std::string>>> unfence(std::vector<std::string> topics) = 0;

    // `report` is called a few times a second. The comparison stops if it gives false.
    virtual task<result<verification>> verify(verify_order order,
                                              std::function<bool(const verification&)> report) = 0;

    // Whether this flow goes the other way between that one's clusters.
    [[nodiscard]] virtual bool is_opposite_of(std::string_view flow) const = 0;
    // The flow that a failback of these topics runs along. The error says what to do if there is none.
    [[nodiscard]] virtual result<std::string> way_back(const std::vector<std::string>& topics) const = 0;
};

}  // namespace ferry::replicator
