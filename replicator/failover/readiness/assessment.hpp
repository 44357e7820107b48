#pragma once

#include "replicator/failover/readiness/readiness.hpp"

namespace ferry::replicator {

// One readiness check under way. Each function below adds to its draft.
struct assessment {
    void note(severity level, std::string code, std::string text) {
        draft.add({.findings = {{level, std::move(code), std::move(text)}}});
    }

    [[nodiscard]] bool is_forced() const { return order.kind == operation_kind::forced; }
    // What stops a planned failover must not keep anyone from leaving a dead region.
    [[nodiscard]] severity unless_forced() const {
        return is_forced() ? severity::warning : severity::blocker;
    }

    failover_context& context;
    const operation_order& order;
    flow_status status;
    operation draft;
};

result<> choose_failover_scope(assessment& check);
result<> choose_promoted_scope(assessment& check);
void check_partitions(assessment& check);
task<result<>> check_groups(assessment& check);
task<result<>> check_rights(assessment& check);

}  // namespace ferry::replicator
