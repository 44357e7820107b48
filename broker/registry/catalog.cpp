#include "broker/registry/catalog.hpp"

namespace ferry::broker::registry {
namespace {

using schemas::number_at;
using schemas::text_at;

json key_of(const stored_version& entry) {
    return {{"keytype", "SCHEMA"}, {"subject", entry.subject}, {"version", entry.version}, {"magic", 1}};
}

}  // namespace

json stored_version::to_json() const {
    json object = content.to_json();
    object.update({{"subject", subject}, {"version", version}, {"id", id}});
    return object;
}

change change::storing(const stored_version& entry) {
    change made{key_of(entry), entry.to_json()};
    made.value.update({{"deleted", entry.is_deleted}, {"fingerprint", entry.fingerprint}});
    return made;
}

change change::purging(const stored_version& entry) {
    return {key_of(entry), nullptr};
}

change setting_kind::to(const std::string& subject, const std::optional<std::string>& value) const {
    change made{{{"keytype", key_type}, {"subject", subject.empty() ? json{} : json(subject)}, {"magic", 0}},
                nullptr};
    if (value) {
        made.value[field] = *value;
    }
    return made;
}

void catalog::apply(const change& next) {
    const std::string type = text_at(next.key, "keytype").value_or("");
    const std::string subject = text_at(next.key, "subject").value_or("");
    for (const setting_kind& kind : {compatibility_setting, mode_setting}) {
        if (const auto value = text_at(next.value, kind.field); value && type == kind.key_type) {
            settings_[{kind.key_type, subject}] = *value;
        } else if (type == kind.key_type) {
            settings_.erase({kind.key_type, subject});
        }
    }
    if (type != "SCHEMA") {
        return;
    }
    const std::int32_t version = number_at(next.key, "version").value_or(0);
    remove(subject, version);
    if (result<schemas::definition> content = schemas::definition::read(next.value)) {
        const stored_version& entry =
            subjects_[subject][version] = {subject,
                                           version,
                                           number_at(next.value, "id").value_or(0),
                                           *std::move(content),
                                           text_at(next.value, "fingerprint").value_or(""),
                                           schemas::member(next.value, "deleted") == true};
        uses_[entry.id].insert({subject, version});
        ids_.insert({entry.fingerprint, entry.id});
        highest_id_ = std::max(highest_id_, entry.id);
        bytes_ += entry.content.text.size();
    }
}

void catalog::remove(const std::string& subject, std::int32_t version) {
    const auto versions = subjects_.find(subject);
    if (versions == subjects_.end() || !versions->second.contains(version)) {
        return;
    }
    const stored_version entry = std::move(versions->second.extract(version).mapped());
    bytes_ -= entry.content.text.size();
    uses_[entry.id].erase({subject, version});
    if (uses_[entry.id].empty()) {
        uses_.erase(entry.id);
        ids_.erase({entry.fingerprint, entry.id});
    }
    if (versions->second.empty()) {
        subjects_.erase(versions);
    }
}

std::vector<const stored_version*> catalog::versions_of(const std::string& subject, bool with_deleted) const {
    std::vector<const stored_version*> found;
    if (subjects_.contains(subject)) {
        for (const auto& [number, entry] : subjects_.at(subject)) {
            if (with_deleted || !entry.is_deleted) {
                found.push_back(&entry);
            }
        }
    }
    return found;
}

std::vector<const stored_version*> catalog::uses_of(std::int32_t id) const {
    std::vector<const stored_version*> found;
    if (uses_.contains(id)) {
        for (const auto& [subject, version] : uses_.at(id)) {
            found.push_back(&subjects_.at(subject).at(version));
        }
    }
    return found;
}

std::optional<std::int32_t> catalog::id_of(const std::string& fingerprint) const {
    const auto found = ids_.lower_bound({fingerprint, 0});
    return found != ids_.end() && found->first == fingerprint ? std::optional{found->second} : std::nullopt;
}

std::set<std::int32_t> catalog::referrers_of(const stored_version& entry) const {
    const auto leads_there = [&](const schemas::reference& each) {
        return each.subject == entry.subject && each.version == entry.version;
    };
    std::set<std::int32_t> ids;
    for (const auto& [subject, versions] : subjects_) {
        for (const auto& [number, other] : versions) {
            if (!other.is_deleted && std::ranges::any_of(other.content.references, leads_there)) {
                ids.insert(other.id);
            }
        }
    }
    return ids;
}

std::optional<std::string> catalog::own(const setting_kind& kind, const std::string& subject) const {
    const auto found = settings_.find({kind.key_type, subject});
    return found == settings_.end() ? std::nullopt : std::optional{found->second};
}

std::string catalog::in_effect(const setting_kind& kind, const std::string& subject) const {
    return own(kind, subject).value_or(own(kind, "").value_or(std::string{kind.usual}));
}

result<schemas::shared_schema> catalog::parse(const schemas::definition& content) const {
    std::vector<schemas::dependency> dependencies;
    std::set<schemas::reference> seen;
    TRY(gather(content, dependencies, seen));
    return schemas::schema::parse(content.kind, content.text, dependencies);
}

result<> catalog::gather(const schemas::definition& content, std::vector<schemas::dependency>& into,
                         std::set<schemas::reference>& seen) const {
    for (const schemas::reference& each : content.references) {
        if (!seen.insert(each).second) {
            continue;
        }
        if (seen.size() > schemas::dependencies_max) {
            return fail(error_kind::too_large, "it refers to more than {} schemas",
                        schemas::dependencies_max);
        }
        const auto versions = subjects_.find(each.subject);
        if (versions == subjects_.end() || !versions->second.contains(each.version)) {
            return fail(error_kind::not_found, "it refers to version {} of {}, which does not exist",
                        each.version, each.subject);
        }
        const schemas::definition& other = versions->second.at(each.version).content;
        TRY(gather(other, into, seen));
        schemas::add_dependency(into, {each.name, other.text});
    }
    return {};
}

}  // namespace ferry::broker::registry
