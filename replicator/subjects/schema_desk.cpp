#include "replicator/subjects/schema_desk.hpp"

namespace ferry::replicator {
namespace {

constexpr duration lookalike_lifetime = 1min;

}  // namespace

schema_desk::schema_desk(environment& env, const flow_settings& flow, subject_mirror::sharing_test is_shared)
    : loop_{env.loop}, flow_{flow}, rules_{flow}, turn_{env.loop}, finished_{env.loop}, running_{env.loop} {
    if (flow.source.registry) {
        source_.emplace(env, flow.source.alias, *flow.source.registry);
    }
    if (flow.schemas) {
        mirror_.emplace(env, flow, rules_, std::move(is_shared));
    }
}

topic_editor* schema_desk::editor_for(const std::string& topic) {
    if (!editors_.contains(topic) && rules_.steps_for(topic).empty() && !rules_.mirrors_schemas_of(topic)) {
        return nullptr;
    }
    return &editors_.try_emplace(topic, flow_, rules_, topic).first->second;
}

task<result<>> schema_desk::learn(topic_editor& editor) {
    errand& state = errands_[&editor];
    if (!std::exchange(state.is_running, true)) {
        running_.spawn(run(editor, state));
    }
    const instant deadline = loop_.now() + patience;
    while (state.is_running) {
        if (!co_await finished_.wait_until(deadline)) {
            co_return fail(error_kind::timed_out, "the registries have not answered for {:.0f} s",
                           to_seconds(patience));
        }
    }
    co_return state.outcome;
}

task<result<>> schema_desk::prepare(topic_editor& editor, kafka::record_reader& reader,
                                    kafka::batch_view batch, std::int64_t from, std::int64_t end) {
    while (source_) {
        CO_TRY(reader.open(batch));
        for (kafka::record_view record; reader.next(record);) {
            if (record.offset >= from && record.offset < end) {
                editor.knows_ids_of(record);
            }
        }
        if (!editor.misses_ids()) {
            break;
        }
        CO_TRY(co_await learn(editor));
    }
    co_return {};
}

// It is never cancelled halfway, when a subject's mode or level may be changed for a moment.
task<> schema_desk::run(topic_editor& editor, errand& state) {
    const auto alone = co_await turn_.lock();
    if (loop_.now() >= state.forgot_at + lookalike_lifetime) {
        state.forgot_at = loop_.now();
        editor.forget_lookalikes();
    }
    state.outcome = {};
    // One id's trouble must not hold up the partitions that need only the others.
    for (const id_in_record which : editor.take_missing()) {
        if (result<id_meaning> meaning = co_await look_up(editor, which)) {
            editor.learn(which, *std::move(meaning));
        } else if (state.outcome = fail(meaning.error().within(fmt::format("schema {}", which.id)));
                   meaning.error().kind != error_kind::in_use) {
            break;
        }
    }
    state.is_running = false;
    finished_.notify_all();
}

task<result<id_meaning>> schema_desk::look_up(const topic_editor& editor, id_in_record which) {
    CO_TRY_ASSIGN(auto uses, co_await source_->uses_of(which.id));
    // A number in a key often starts with a zero byte, so another topic's subject is no evidence there.
    std::erase_if(uses, [&](const schemas::subject_version& use) {
        const std::optional<topic_subject> owner = topic_of_subject(use.subject);
        return which.part == record_part::key && owner &&
               (owner->topic != editor.topic() || owner->suffix == "-value");
    });
    if (uses.empty()) {
        if (which.part == record_part::value && editor.mirrors_schemas()) {
            strange_.insert(editor.topic());
        }
        co_return id_meaning{};
    }
    id_meaning meaning{.is_schema = true, .on_target = which.id};
    if (editor.reads_fields_of(which.part)) {
        CO_TRY_ASSIGN(const auto content, co_await source_->schema_with(which.id));
        if (!content) {
            co_return fail(error_kind::not_found, "it has just left {}", source_->name());
        }
        CO_TRY_ASSIGN(const auto dependencies, co_await source_->dependencies_of(*content));
        meaning.chain = follow_schema(editor.steps(), which.part, *content, dependencies);
    }
    if (!meaning.chain) {
        co_return meaning;  // None of its records will be copied.
    }
    if (meaning.chain->reshaped && !(editor.mirrors_schemas() && flow_.schemas->rewrites_ids)) {
        co_return fail(error_kind::invalid,
                       "dropping or renaming its fields makes another schema, which needs an id of its own. "
                       "Give the flow `schemas: {{ids: rewrite}}`, or mask the fields");
    }
    if (editor.mirrors_schemas() && !ignores_target_) {
        const topic_subject user{editor.topic(), fmt::format("-{}", name_of(which.part))};
        CO_TRY_ASSIGN(meaning.on_target, co_await mirror_->copy_for_records(user, which.id, std::move(uses),
                                                                            meaning.chain->reshaped));
    }
    co_return meaning;
}

}  // namespace ferry::replicator
