#include "replicator/subjects/subject_mirror.hpp"

namespace ferry::replicator {

subject_mirror::subject_mirror(environment& env, const flow_settings& flow, const rule_book& rules,
                               sharing_test is_shared)
    : flow_{flow},
      rules_{rules},
      selector_{flow},
      is_shared_{std::move(is_shared)},
      source_{env, flow.source.alias, *flow.source.registry},
      target_{env, flow.target.alias, *flow.target.registry} {}

void subject_mirror::forget() {
    for (auto& [name, subject] : copied_) {
        subject.versions.clear();
    }
}

bool subject_mirror::is_reshaped(const std::string& subject) const {
    const std::optional<topic_subject> owner = topic_of_subject(subject);
    return owner && flow_.schemas->rewrites_ids &&
           std::ranges::any_of(rules_.steps_for(owner->topic), [&](const transform_step* step) {
               const transform_kind kind = step->settings.kind;
               return step->reads_fields_of(owner->part()) &&
                      (kind == transform_kind::drop_fields || kind == transform_kind::rename_fields);
           });
}

placement subject_mirror::place_of(const std::string& subject, shape wanted) const {
    const std::optional<topic_subject> owner = topic_of_subject(subject);
    return {subject_on_target(selector_, subject) + (wanted == shape::original ? ".original" : ""),
            !owner || !is_shared_ || is_shared_(owner->topic), is_shared_ != nullptr};
}

subject_mirror::copied_subject& subject_mirror::memory_of(const std::string& subject, shape wanted) {
    return copied_[{subject, wanted}];
}

task<result<>> subject_mirror::copy_subject(std::string subject) {
    const bool is_first = memory_of(subject).versions.empty();
    CO_TRY(co_await copy_up_to({subject, INT32_MAX}, shape::for_records, 0));
    if (!is_shared_ || memory_of(subject).versions.empty()) {
        co_return {};
    }
    if (is_first && !flow_.schemas->rewrites_ids) {
        CO_TRY(co_await follow_mode(subject));
    }
    CO_TRY(co_await follow_deletions(subject));
    co_return co_await follow_compatibility(subject);
}

task<result<std::int32_t>> subject_mirror::copy_for_records(topic_subject user, std::int32_t id,
                                                            std::vector<schemas::subject_version> uses,
                                                            std::optional<schemas::definition> reshaped) {
    const auto closeness = [&](const schemas::subject_version& use) {
        const std::optional<topic_subject> owner = topic_of_subject(use.subject);
        return !owner ? 1 : owner->topic == user.topic && owner->part() == user.part() ? 2 : 0;
    };
    const schemas::subject_version nearest = std::ranges::max(uses, {}, closeness);
    const bool is_own = closeness(nearest) == 2;
    // A subject that was purged has the same numbers for other schemas.
    for (const shape each : {shape::for_records, shape::original}) {
        const auto& copied = memory_of(nearest.subject, each).versions;
        if (copied.contains(nearest.version) && copied.at(nearest.version).source_id != id) {
            forget();
        }
    }
    placed_schema placed;
    if (reshaped && !is_own) {
        CO_TRY_ASSIGN(auto content, co_await with_target_references(*std::move(reshaped), 0));
        CO_TRY_ASSIGN(
            placed, co_await register_anew(target_, place_of(user.topic + user.suffix), std::move(content)));
    } else {
        // Serializers that pick a subject's latest version must find the whole of it after a failover.
        const shape wanted = !is_own && is_reshaped(nearest.subject) ? shape::original : shape::for_records;
        CO_TRY(wanted == shape::for_records ? co_await copy_subject(nearest.subject) : result<>{});
        CO_TRY_ASSIGN(placed, co_await copy_up_to(nearest, wanted, 0));
    }
    if (placed.id == 0) {
        co_return fail(error_kind::not_found, "version {} of {} is not in {}", nearest.version,
                       nearest.subject, target_.name());
    }
    co_return placed.id;
}

task<result<placed_schema>> subject_mirror::copy_up_to(schemas::subject_version last, shape wanted,
                                                       std::size_t depth) {
    if (depth > schemas::dependencies_max) {
        co_return fail(error_kind::too_large, "the references of {} have no end", last.subject);
    }
    auto& copied = memory_of(last.subject, wanted).versions;
    if (!copied.contains(last.version)) {
        CO_TRY_ASSIGN(const auto numbers, co_await source_.versions(last.subject));
        // A purged subject starts again at 1.
        if (std::ranges::any_of(
                copied, [&](const auto& each) { return !std::ranges::binary_search(numbers, each.first); })) {
            copied.clear();
        }
        for (const std::int32_t number : numbers) {
            if (number <= last.version && !copied.contains(number)) {
                CO_TRY_ASSIGN(const copied_version made,
                              co_await copy_version({last.subject, number}, wanted, depth));
                copied[number] = made;
            }
        }
    }
    co_return copied.contains(last.version) ? copied.at(last.version).on_target : placed_schema{};
}

task<result<subject_mirror::copied_version>> subject_mirror::copy_version(schemas::subject_version which,
                                                                          shape wanted, std::size_t depth) {
    CO_TRY_ASSIGN(auto entry, co_await source_.version(which));
    if (!entry) {
        co_return fail(error_kind::not_found, "version {} of {} has just left {}", which.version,
                       which.subject, source_.name());
    }
    CO_TRY_ASSIGN(auto dependencies, co_await source_.dependencies_of(entry->content));
    if (wanted == shape::for_records && is_reshaped(which.subject)) {
        const topic_subject owner = *topic_of_subject(which.subject);
        const auto chain =
            follow_schema(rules_.steps_for(owner.topic), owner.part(), entry->content, dependencies);
        if (!chain) {
            co_return copied_version{entry->id};  // Its records are unreadable, and say why.
        }
        entry->content = chain->reshaped.value_or(entry->content);
    }
    CO_TRY_ASSIGN(entry->content, co_await with_target_references(entry->content, depth));
    const placement where = place_of(which.subject, wanted);
    CO_TRY_ASSIGN(const placed_schema placed,
                  co_await (flow_.schemas->rewrites_ids
                                ? register_anew(target_, where, entry->content)
                                : import_schema(target_, where, *entry, std::move(dependencies))));
    co_return copied_version{entry->id, placed};
}

task<result<schemas::definition>> subject_mirror::with_target_references(schemas::definition content,
                                                                         std::size_t depth) {
    for (schemas::reference& each : content.references) {
        const shape wanted = is_reshaped(each.subject) ? shape::original : shape::for_records;
        CO_TRY_ASSIGN(const placed_schema placed,
                      co_await copy_up_to({each.subject, each.version}, wanted, depth + 1));
        if (is_shared_ && wanted == shape::for_records && placed.is_new) {
            CO_TRY(co_await follow_compatibility(each.subject));
        }
        each = {each.name, place_of(each.subject, wanted).subject, placed.version};
    }
    co_return content;
}

// A copy that only the flow writes stays in the mode IMPORT, so that nobody takes an id there by mistake.
task<result<>> subject_mirror::follow_mode(std::string subject) {
    const placement where = place_of(subject);
    CO_TRY_ASSIGN(const auto mode, co_await target_.mode(where.subject));
    if ((mode == "IMPORT") == where.is_shared) {
        CO_TRY(co_await target_.set_mode(where.subject, where.is_shared ? "READWRITE" : "IMPORT"));
    }
    co_return {};
}

// Only soft ones. The copy's records may outlive their originals, and need their schemas.
task<result<>> subject_mirror::follow_deletions(std::string subject) {
    CO_TRY_ASSIGN(const auto live, co_await source_.versions(subject, false));
    const placement where = place_of(subject);
    auto& copied = memory_of(subject).versions;
    for (auto& [number, each] : copied) {
        const auto needs_it = [&](std::int32_t other) {
            return copied.contains(other) && copied.at(other).on_target.version == each.on_target.version;
        };
        if (each.is_deleted || each.on_target.version == 0 || std::ranges::any_of(live, needs_it) ||
            (where.is_shared && !each.on_target.is_new)) {
            continue;
        }
        // It is refused while a schema on the target refers to it.
        const result<> deleted = co_await target_.soft_delete({where.subject, each.on_target.version});
        CO_TRY(deleted || deleted.error().kind == error_kind::refused ? result<>{} : deleted);
        each.is_deleted = true;
    }
    co_return {};
}

// A subject that is written on both sides keeps a level of its own until the source's changes.
task<result<>> subject_mirror::follow_compatibility(std::string subject) {
    CO_TRY_ASSIGN(auto level, co_await source_.compatibility(subject));
    if (!level) {
        CO_TRY_ASSIGN(level, co_await source_.compatibility(""));
    }
    std::optional<std::string>& last = memory_of(subject).level;
    const placement where = place_of(subject);
    CO_TRY_ASSIGN(const auto theirs, co_await target_.compatibility(where.subject));
    if (level && level != theirs && (!theirs || !where.is_shared || (last && last != level))) {
        CO_TRY(co_await target_.set_compatibility(where.subject, level));
    }
    last = level;
    co_return {};
}

}  // namespace ferry::replicator
