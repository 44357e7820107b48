#include "base/text/quantities.hpp"
#include "broker/registry/api.hpp"

namespace ferry::broker::registry {
namespace {

api_result<std::vector<const stored_version*>> uses_of_id(const call& asked) {
    const std::int64_t id = parse_integer(asked.number).value_or(0);
    auto uses = asked.held.uses_of(std::in_range<std::int32_t>(id) ? static_cast<std::int32_t>(id) : 0);
    if (uses.empty()) {
        return refuse(api_code::no_schema, "Schema {} not found", id);
    }
    return uses;
}

stored_version in_wanted_form(const call& asked, stored_version entry) {
    if (asked.parameter("format") == "serialized" && entry.content.kind == schemas::format::protobuf) {
        if (const auto parsed = asked.held.parse(entry.content)) {
            entry.content.text = (*parsed)->text(true);
        }
    }
    return entry;
}

std::vector<const stored_version*> chosen_versions(const call& asked, const std::string& subject) {
    const std::string prefix = asked.parameter("subjectPrefix");
    if (!subject.starts_with(prefix == ":*:" ? "" : prefix)) {
        return {};
    }
    const bool only_deleted = asked.has_flag("deletedOnly") || asked.has_flag("deleted_only");
    auto versions = asked.held.versions_of(subject, only_deleted || asked.has_flag("deleted"));
    std::erase_if(versions, [&](const stored_version* each) { return only_deleted && !each->is_deleted; });
    return versions;
}

}  // namespace

answer get_schema(const call& asked) {
    TRY_ASSIGN(const auto uses, uses_of_id(asked));
    return decision{in_wanted_form(asked, *uses.front()).content.to_json()};
}

answer get_schema_text(const call& asked) {
    TRY_ASSIGN(const auto uses, uses_of_id(asked));
    return decision{.raw_reply = in_wanted_form(asked, *uses.front()).content.text};
}

answer list_uses(const call& asked) {
    TRY_ASSIGN(const auto uses, uses_of_id(asked));
    decision made{json::array()};
    for (const stored_version* each : uses) {
        if (!each->is_deleted || asked.has_flag("deleted")) {
            made.reply.push_back({{"subject", each->subject}, {"version", each->version}});
        }
    }
    return made;
}

answer list_users(const call& asked) {
    TRY_ASSIGN(const decision uses, list_uses(asked));
    std::set<std::string> names;
    for (const json& each : uses.reply) {
        names.insert(each["subject"].get<std::string>());
    }
    return decision{json(names)};
}

answer list_schemas(const call& asked) {
    decision made{json::array()};
    for (const auto& [subject, all] : asked.held.subjects()) {
        const auto versions = chosen_versions(asked, subject);
        for (const stored_version* each : versions) {
            if (each == versions.back() || !asked.has_flag("latestOnly")) {
                made.reply.push_back(each->to_json());
            }
        }
    }
    return made;
}

answer list_subjects(const call& asked) {
    decision made{json::array()};
    for (const auto& [subject, all] : asked.held.subjects()) {
        if (!chosen_versions(asked, subject).empty()) {
            made.reply.push_back(subject);
        }
    }
    return made;
}

answer list_versions(const call& asked) {
    decision made{json::array()};
    for (const stored_version* each : chosen_versions(asked, asked.subject)) {
        made.reply.push_back(each->version);
    }
    TRY(asked.versions(!made.reply.empty()));
    return made;
}

answer get_version(const call& asked) {
    TRY_ASSIGN(const stored_version* entry, asked.named_version(asked.has_flag("deleted")));
    return decision{in_wanted_form(asked, *entry).to_json()};
}

answer get_version_text(const call& asked) {
    TRY_ASSIGN(const stored_version* entry, asked.named_version(asked.has_flag("deleted")));
    return decision{.raw_reply = in_wanted_form(asked, *entry).content.text};
}

answer list_referrers(const call& asked) {
    TRY_ASSIGN(const stored_version* entry, asked.named_version(true));
    return decision{json(asked.held.referrers_of(*entry))};
}

}  // namespace ferry::broker::registry
