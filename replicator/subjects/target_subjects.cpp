#include "replicator/subjects/target_subjects.hpp"

namespace ferry::replicator {
namespace {

// Registries lay a schema's text out as they like, and its references have their subjects' names there.
task<result<bool>> is_same_schema(schemas::registry_client& target, schemas::definition theirs,
                                  schemas::definition ours, std::vector<schemas::dependency> dependencies) {
    if (theirs.kind != ours.kind || (theirs.text == ours.text && theirs.references == ours.references)) {
        co_return theirs.kind == ours.kind;
    }
    CO_TRY_ASSIGN(const auto their_dependencies, co_await target.dependencies_of(theirs));
    const auto left = schemas::schema::parse(theirs.kind, theirs.text, their_dependencies);
    const auto right = schemas::schema::parse(ours.kind, ours.text, dependencies);
    co_return left&& right && (*left)->identity() == (*right)->identity();
}

task<result<std::int32_t>> version_with(schemas::registry_client& target, std::string subject,
                                        std::int32_t id, std::int32_t wanted) {
    CO_TRY_ASSIGN(const auto uses, co_await target.uses_of(id));
    std::int32_t found = 0;
    for (const schemas::subject_version& use : uses) {
        found = use.subject == subject && (found == 0 || found != wanted) ? use.version : found;
    }
    co_return found;
}

task<result<>> add_in_import_mode(schemas::registry_client& target, placement where,
                                  schemas::registered_schema entry) {
    CO_TRY_ASSIGN(const auto before, co_await target.mode(where.subject));
    if (const result<> set =
            before == "IMPORT" ? result<>{} : co_await target.set_mode(where.subject, "IMPORT");
        !set) {
        const bool is_refused =
            set.error().kind == error_kind::refused || set.error().kind == error_kind::unsupported;
        co_return fail(
            set.error().kind, "{}{}", set.error().message,
            is_refused ? ". If it allows no import, set `ids: rewrite` in the flow's `schemas`" : "");
    }
    const result<> added = co_await target.add(where.subject, std::move(entry));
    if (where.is_shared) {
        CO_TRY(co_await target.set_mode(where.subject, before == "IMPORT" ? std::nullopt : before));
    }
    co_return added;
}

}  // namespace

task<result<placed_schema>> import_schema(schemas::registry_client& target, placement where,
                                          schemas::registered_schema entry,
                                          std::vector<schemas::dependency> dependencies) {
    CO_TRY_ASSIGN(const auto holder, co_await target.schema_with(entry.id));
    if (holder) {
        CO_TRY_ASSIGN(const bool is_same,
                      co_await is_same_schema(target, *holder, entry.content, std::move(dependencies)));
        if (!is_same) {
            co_return fail(error_kind::in_use, "{} has another schema with the id {}, which {} needs",
                           target.name(), entry.id, where.subject);
        }
        entry.content = *holder;
    }
    const std::int32_t wanted = entry.version;
    CO_TRY_ASSIGN(const std::int32_t present,
                  holder ? co_await version_with(target, where.subject, entry.id, wanted) : 0);
    if (present == wanted || !where.may_write) {
        co_return placed_schema{entry.id, present};
    }
    // Confluent's registry would overwrite a version without a word.
    CO_TRY_ASSIGN(const auto taken, co_await target.versions(where.subject));
    if (std::ranges::binary_search(taken, wanted)) {
        CO_TRY_ASSIGN(const std::int32_t elsewhere,
                      co_await version_with(target, where.subject, entry.id, wanted));
        if (elsewhere != 0) {
            co_return placed_schema{entry.id, elsewhere};
        }
        entry.version = taken.back() + 1;
    }
    CO_TRY(co_await add_in_import_mode(target, where, entry));
    co_return placed_schema{entry.id, entry.version, true};
}

task<result<placed_schema>> register_anew(schemas::registry_client& target, placement where,
                                          schemas::definition content) {
    CO_TRY_ASSIGN(auto found, co_await target.look_up(where.subject, content));
    if (found || !where.may_write) {
        co_return found ? placed_schema{found->id, found->version} : placed_schema{};
    }
    CO_TRY(co_await make_writable(target, where.subject));  // The flow may have kept ids before.
    result<> added = co_await target.add(where.subject, {.content = content});
    // The source took it, perhaps under another level, and its records need it.
    if (!added && added.error().kind == error_kind::in_use) {
        CO_TRY_ASSIGN(const auto level, co_await target.compatibility(where.subject));
        CO_TRY(co_await target.set_compatibility(where.subject, "NONE"));
        added = co_await target.add(where.subject, {.content = content});
        if (level != "NONE") {
            CO_TRY(co_await target.set_compatibility(where.subject, level));
        }
    }
    if (!added) {
        co_return fail(added.error().kind == error_kind::in_use ? error_kind::refused : added.error().kind,
                       "{}", added.error().message);
    }
    CO_TRY_ASSIGN(found, co_await target.look_up(where.subject, content));
    if (!found) {
        co_return fail(error_kind::unreachable, "{} does not show the new schema of {} yet", target.name(),
                       where.subject);
    }
    co_return placed_schema{found->id, found->version, true};
}

task<result<>> make_writable(schemas::registry_client& target, std::string subject) {
    CO_TRY_ASSIGN(auto mode, co_await target.mode(subject));
    if (!mode) {
        CO_TRY_ASSIGN(mode, co_await target.mode(""));
    }
    if (mode == "IMPORT") {
        CO_TRY(co_await target.set_mode(subject, "READWRITE"));
    }
    co_return {};
}

}  // namespace ferry::replicator
