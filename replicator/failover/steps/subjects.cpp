#include "base/async/combinators.hpp"
#include "replicator/failover/steps/steps.hpp"
#include "replicator/subjects/subject_keeper.hpp"

namespace ferry::replicator {
namespace {

constexpr duration registry_patience = 5s;
constexpr duration forced_registry_patience = 2s;

template <class T>
task<result<T>> within_patience(workbench& bench, task<result<T>> work) {
    event_loop& loop = bench.context.loop();
    const duration patience = bench.is_forced() ? forced_registry_patience : registry_patience;
    co_return (co_await with_deadline(loop, loop.now() + patience, std::move(work)))
        .value_or(fail(error_kind::timed_out, "it takes more than {:.0f} s", to_seconds(patience)));
}

}  // namespace

// Those that were registered a moment ago, and that no record has used yet.
task<std::vector<finding>> copy_last_schemas(workbench& bench) {
    failover_context& context = bench.context;
    std::vector<finding> findings;
    if (!context.flow.schemas || bench.is_forced()) {
        co_return findings;
    }
    std::set<std::string> topics;
    for (const scoped_topic& topic : bench.request().topics) {
        if (context.editors.rules().mirrors_schemas_of(topic.name)) {
            topics.insert(topic.name);
        }
    }
    subject_mirror mirror{context.env, context.flow, context.editors.rules(),
                          [](const std::string& /*topic*/) { return true; }};
    const auto copied =
        co_await within_patience(bench, copy_subjects(mirror, context.flow, std::move(topics)));
    for (const error& trouble : copied ? *copied : std::vector{copied.error()}) {
        findings.push_back({severity::warning, "schemas_not_copied",
                            fmt::format("Schemas that no record uses may be missing on {}: {}.",
                                        context.target.alias(), trouble.message)});
    }
    co_return findings;
}

task<std::vector<finding>> open_subjects(workbench& bench) {
    failover_context& context = bench.context;
    if (!context.flow.schemas) {
        co_return {};
    }
    std::vector<promoted_topic> topics;
    for (const scoped_topic& topic : bench.request().topics) {
        topics.push_back({topic.copy, topic.local});
    }
    schemas::registry_client target{context.env, context.target.alias(), *context.flow.target.registry};
    const result<> opened = co_await within_patience(bench, promote_subjects(target, std::move(topics)));
    if (opened) {
        co_return {};
    }
    co_return {{severity::warning, "subjects_not_writable",
                fmt::format("Applications on {} cannot register schemas yet: {}. Ferry keeps trying.",
                            context.target.alias(), opened.error().message)}};
}

}  // namespace ferry::replicator
