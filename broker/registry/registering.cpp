#include "base/text/base64.hpp"
#include "broker/registry/api.hpp"
#include "kafka/security/scram_hash.hpp"

namespace ferry::broker::registry {
namespace {

struct candidate {
    stored_version entry;
    schemas::shared_schema parsed;
};

std::unexpected<api_error> invalid(const error& why) {
    return refuse(why.kind == error_kind::too_large ? api_code::schema_too_large : api_code::invalid_schema,
                  "Invalid schema: {}", why.message);
}

api_result<candidate> read_candidate(const call& asked) {
    result<schemas::definition> content = schemas::definition::read(asked.body);
    if (!content) {
        return invalid(content.error());
    }
    for (schemas::reference& each : content->references) {
        if (const auto versions = asked.held.versions_of(each.subject, false);
            each.version == -1 && !versions.empty()) {
            each.version = versions.back()->version;
        }
    }
    const result<schemas::shared_schema> parsed = asked.held.parse(*content);
    if (!parsed) {
        return invalid(parsed.error());
    }
    content->text = (*parsed)->identity();
    const std::string fingerprint =
        to_base64(kafka::scram_hash::sha256().of(schemas::text_of(content->to_json())));
    content->text = (*parsed)->text(false);
    return candidate{{.subject = asked.subject, .content = *std::move(content), .fingerprint = fingerprint},
                     *parsed};
}

// One for each version that it does not get along with.
std::vector<std::string> objections_to(const call& asked, const candidate& next,
                                       std::vector<const stored_version*> earlier) {
    const std::string level = asked.held.in_effect(compatibility_setting, asked.subject);
    if (level == "NONE" || earlier.empty()) {
        return {};
    }
    if (!level.ends_with("_TRANSITIVE")) {
        earlier = {earlier.back()};
    }
    std::vector<std::string> objections;
    for (const stored_version* each : earlier) {
        const result<schemas::shared_schema> old = asked.held.parse(each->content);
        const auto note = [&](std::string_view problem, const result<>& verdict) {
            if (!verdict) {
                objections.push_back(fmt::format("{} version {} ({}): {}", problem, each->version, level,
                                                 verdict.error().message));
            }
        };
        if (!old) {
            note("It cannot be compared with", fail(old.error()));
        }
        if (old && !level.starts_with("FORWARD")) {
            note("It cannot read", next.parsed->check_reads(**old));
        }
        if (old && !level.starts_with("BACKWARD")) {
            note("It cannot be read by", (*old)->check_reads(*next.parsed));
        }
    }
    return objections;
}

// A live one before a deleted one, and the latest first.
const stored_version* find_alike(const call& asked, const stored_version& wanted, bool with_deleted) {
    const stored_version* found = nullptr;
    for (const stored_version* each : asked.held.versions_of(asked.subject, with_deleted)) {
        const bool is_alike = each->fingerprint == wanted.fingerprint &&
                              (wanted.id == 0 || each->id == wanted.id) &&
                              (wanted.version == 0 || each->version == wanted.version);
        found = is_alike && (found == nullptr || found->is_deleted || !each->is_deleted) ? each : found;
    }
    return found;
}

api_result<> check_mode(const call& asked, bool has_id) {
    TRY(asked.check_is_writable());
    const bool imports = asked.held.in_effect(mode_setting, asked.subject) == "IMPORT";
    if (has_id && !imports) {
        return refuse(api_code::not_permitted, "Subject '{}' is not in the mode IMPORT, so it takes no id",
                      asked.subject);
    }
    if (!has_id && imports) {
        return refuse(api_code::not_permitted,
                      "Subject '{}' is in the mode IMPORT, so it takes only schemas with an id. If it is a "
                      "mirror's copy, register the schema at the source, or fail over",
                      asked.subject);
    }
    return {};
}

// Unlike Confluent's registry, it lets no import overwrite a version.
api_result<> check_import(const call& asked, const stored_version& entry) {
    const auto uses = asked.held.uses_of(entry.id);
    if (!uses.empty() && uses.front()->fingerprint != entry.fingerprint) {
        return refuse(api_code::not_permitted, "The id {} belongs to another schema", entry.id);
    }
    for (const stored_version* each : asked.held.versions_of(asked.subject, true)) {
        if (each->version == entry.version && each->id != entry.id) {
            return refuse(api_code::not_permitted, "Version {} of '{}' is another schema", entry.version,
                          asked.subject);
        }
    }
    return {};
}

}  // namespace

answer register_schema(const call& asked) {
    TRY_ASSIGN(candidate next, read_candidate(asked));
    stored_version& entry = next.entry;
    entry.id = std::max(schemas::number_at(asked.body, "id").value_or(0), 0);
    entry.version = std::max(schemas::number_at(asked.body, "version").value_or(0), 0);
    if (const stored_version* known = find_alike(asked, entry, false)) {
        return decision{known->to_json()};
    }
    const bool is_import = entry.id > 0;
    TRY(check_mode(asked, is_import));
    const auto all = asked.held.versions_of(asked.subject, true);
    const std::int32_t last = all.empty() ? 0 : all.back()->version;
    if (asked.held.is_full() || last == INT32_MAX || asked.held.highest_id() == INT32_MAX) {
        return refuse(api_code::not_permitted,
                      "The registry is full: it holds {} bytes of schemas, and 31-bit numbers",
                      catalog::bytes_max);
    }
    entry.version = entry.version > 0 ? entry.version : last + 1;
    if (is_import) {
        TRY(check_import(asked, entry));
    } else if (entry.version != last + 1) {
        return refuse(api_code::invalid_schema, "The next version is {}", last + 1);
    } else if (const auto objections =
                   objections_to(asked, next, asked.held.versions_of(asked.subject, false));
               !objections.empty()) {
        return refuse(api_code::incompatible, "The schema is incompatible with '{}'. {}", asked.subject,
                      objections.front());
    } else {
        entry.id = asked.held.id_of(entry.fingerprint).value_or(asked.held.highest_id() + 1);
    }
    return decision{entry.to_json(), {change::storing(entry)}};
}

answer look_up_schema(const call& asked) {
    TRY(asked.versions(asked.has_flag("deleted")));
    TRY_ASSIGN(const candidate wanted, read_candidate(asked));
    const stored_version* found = find_alike(asked, wanted.entry, asked.has_flag("deleted"));
    if (found == nullptr) {
        return refuse(api_code::no_schema, "Schema not found");
    }
    return decision{found->to_json()};
}

answer test_compatibility(const call& asked) {
    std::vector<const stored_version*> earlier = asked.held.versions_of(asked.subject, false);
    if (!asked.number.empty() && (asked.number != "latest" || !earlier.empty())) {
        TRY_ASSIGN(const stored_version* named, asked.named_version(false));
        earlier = {named};
    }
    TRY_ASSIGN(const candidate next, read_candidate(asked));
    const std::vector<std::string> objections = objections_to(asked, next, std::move(earlier));
    decision made{{{"is_compatible", objections.empty()}}};
    if (asked.has_flag("verbose")) {
        made.reply["messages"] = objections;
    }
    return made;
}

}  // namespace ferry::broker::registry
