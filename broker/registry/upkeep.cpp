#include <fmt/ranges.h>

#include "base/text/words.hpp"
#include "broker/registry/api.hpp"

namespace ferry::broker::registry {
namespace {

// A purge takes what is already deleted. With its last version, a subject loses its settings.
answer delete_all(const call& asked, const std::vector<const stored_version*>& doomed) {
    TRY(asked.check_is_writable());
    const bool purges = asked.has_flag("permanent");
    decision made{json::array()};
    for (const stored_version* each : doomed) {
        if (const auto referrers = asked.held.referrers_of(*each); !referrers.empty()) {
            return refuse(api_code::is_referred_to, "The schemas with the ids {} refer to version {}",
                          fmt::join(referrers, ", "), each->version);
        }
        stored_version deleted = *each;
        deleted.is_deleted = true;
        made.changes.push_back(purges ? change::purging(*each) : change::storing(deleted));
        made.reply.push_back(each->version);
    }
    if (purges && doomed.size() == asked.held.versions_of(asked.subject, true).size()) {
        made.changes.push_back(compatibility_setting.to(asked.subject, std::nullopt));
        made.changes.push_back(mode_setting.to(asked.subject, std::nullopt));
    }
    return made;
}

answer get_setting(const call& asked, const setting_kind& kind, api_code if_absent) {
    if (!asked.subject.empty() && !asked.has_flag("defaultToGlobal") &&
        !asked.held.own(kind, asked.subject)) {
        return refuse(if_absent, "Subject '{}' has no {} of its own", asked.subject, kind.field);
    }
    return decision{{{kind.field, asked.held.in_effect(kind, asked.subject)}}};
}

answer clear_setting(const call& asked, const setting_kind& kind) {
    TRY_ASSIGN(decision made, get_setting(asked, kind, api_code::no_subject));
    made.changes.push_back(kind.to(asked.subject, std::nullopt));
    return made;
}

}  // namespace

answer delete_subject(const call& asked) {
    TRY_ASSIGN(const auto all, asked.versions(true));
    const auto live = asked.held.versions_of(asked.subject, false);
    if (asked.has_flag("permanent") && !live.empty()) {
        return refuse(api_code::subject_is_not_deleted, "Delete '{}' without permanent=true first",
                      asked.subject);
    }
    if (!asked.has_flag("permanent") && live.empty()) {
        return refuse(api_code::subject_is_deleted, "'{}' is deleted. To purge it, add permanent=true",
                      asked.subject);
    }
    return delete_all(asked, live.empty() ? all : live);
}

answer delete_version(const call& asked) {
    TRY_ASSIGN(const stored_version* entry,
               asked.named_version(asked.number != "latest" || asked.has_flag("permanent")));
    if (asked.has_flag("permanent") && !entry->is_deleted) {
        return refuse(api_code::version_is_not_deleted, "Delete version {} without permanent=true first",
                      entry->version);
    }
    if (!asked.has_flag("permanent") && entry->is_deleted) {
        return refuse(api_code::version_is_deleted, "Version {} is deleted. To purge it, add permanent=true",
                      entry->version);
    }
    TRY_ASSIGN(decision made, delete_all(asked, {entry}));
    made.reply = entry->version;
    return made;
}

answer get_compatibility(const call& asked) {
    return get_setting(asked, compatibility_setting, api_code::no_own_compatibility);
}

answer set_compatibility(const call& asked) {
    static const std::set<std::string> levels{"NONE",           "BACKWARD",           "BACKWARD_TRANSITIVE",
                                              "FORWARD",        "FORWARD_TRANSITIVE", "FULL",
                                              "FULL_TRANSITIVE"};
    const std::string level = upper_case(schemas::text_at(asked.body, "compatibility").value_or(""));
    if (!levels.contains(level)) {
        return refuse(api_code::invalid_compatibility, "`compatibility` is one of {}",
                      fmt::join(levels, ", "));
    }
    TRY(asked.check_is_writable());
    return decision{{{"compatibility", level}}, {compatibility_setting.to(asked.subject, level)}};
}

answer clear_compatibility(const call& asked) {
    TRY(asked.check_is_writable());
    return clear_setting(asked, compatibility_setting);
}

answer get_mode(const call& asked) {
    return get_setting(asked, mode_setting, api_code::no_own_mode);
}

answer set_mode(const call& asked) {
    const std::string mode = upper_case(schemas::text_at(asked.body, "mode").value_or(""));
    if (mode != "READWRITE" && mode != "READONLY" && mode != "IMPORT") {
        return refuse(api_code::invalid_mode, "`mode` is READWRITE, READONLY or IMPORT");
    }
    const bool has_schemas = std::ranges::any_of(asked.held.subjects(), [&](const auto& each) {
        return (asked.subject.empty() || each.first == asked.subject) &&
               !asked.held.versions_of(each.first, false).empty();
    });
    if (mode == "IMPORT" && has_schemas && !asked.has_flag("force") &&
        asked.held.in_effect(mode_setting, asked.subject) != mode) {
        return refuse(api_code::not_permitted,
                      "There are schemas already. To import beside them, add force=true");
    }
    return decision{{{"mode", mode}}, {mode_setting.to(asked.subject, mode)}};
}

answer clear_mode(const call& asked) {
    return clear_setting(asked, mode_setting);
}

}  // namespace ferry::broker::registry
