#pragma once

#include <set>

#include "base/async/task.hpp"
#include "base/io/environment.hpp"
#include "kafka/security/http_client.hpp"
#include "schemas/schema.hpp"

namespace ferry::schemas {

struct subject_version {
    std::string subject;
    std::int32_t version = 0;

    friend auto operator<=>(const subject_version&, const subject_version&) = default;
};

struct registered_schema {
    std::int32_t id = 0;
    std::int32_t version = 0;
    definition content;
};

// One registry with Confluent's REST API. What the registry says it lacks comes as nothing, or an empty list.
// Deleted subjects and versions are included, since records may still use them. An incompatible schema fails
// with `in_use`, and any other refusal with `refused`.
class registry_client {
public:
    static constexpr std::size_t reply_bytes_max = 16 * mib;

    registry_client(environment& env, const std::string& cluster_alias, kafka::registry_access access)
        : env_{env}, name_{"the registry of " + cluster_alias}, access_{std::move(access)} {}

    [[nodiscard]] const std::string& name() const { return name_; }

    task<result<std::optional<definition>>> schema_with(std::int32_t id);
    task<result<std::vector<subject_version>>> uses_of(std::int32_t id);
    task<result<std::vector<std::string>>> subjects();
    task<result<std::vector<std::int32_t>>> versions(std::string subject, bool with_deleted = true);
    task<result<std::optional<registered_schema>>> version(subject_version which);
    task<result<std::optional<registered_schema>>> look_up(const std::string& subject,
                                                           const definition& content);
    // All that it refers to, directly or not.
    task<result<std::vector<dependency>>> dependencies_of(definition content);

    // With an id, and perhaps a version, it needs the mode IMPORT.
    task<result<>> add(std::string subject, registered_schema entry);
    task<result<>> soft_delete(subject_version which);

    // A subject's own, or the registry's for an empty name. Setting nothing takes the subject's own away.
    task<result<std::optional<std::string>>> compatibility(std::string subject);
    task<result<>> set_compatibility(std::string subject, std::optional<std::string> level);
    task<result<std::optional<std::string>>> mode(std::string subject);
    task<result<>> set_mode(std::string subject, std::optional<std::string> mode);

private:
    // Null if the registry lacks it.
    task<result<json>> call(std::string method, std::string path, json body = {});
    task<result<kafka::http_request>> credentials();
    task<result<std::optional<registered_schema>>> ask_for_version(std::string method, std::string path,
                                                                   json body);
    task<result<>> gather(definition content, std::vector<dependency>& into, std::set<reference>& seen);

    environment& env_;
    std::string name_;
    kafka::registry_access access_;
    std::size_t next_url_ = 0;
    std::optional<kafka::http_request> credentials_;
    instant credentials_until_;
};

}  // namespace ferry::schemas
