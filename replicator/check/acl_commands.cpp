#include "replicator/check/acl_commands.hpp"

#include <algorithm>
#include <map>

#include "kafka/client/principal.hpp"
#include "replicator/acls/acl_text.hpp"
#include "replicator/check/failover_rights.hpp"
#include "replicator/check/needed_rights.hpp"
#include "replicator/selection/name_pattern.hpp"

namespace ferry::replicator {
namespace {

std::string shell_word(std::string_view text) {
    const auto is_plain = [](char each) { return is_topic_character(each) || each == ':' || each == ','; };
    if (!text.empty() && std::ranges::all_of(text, is_plain)) {
        return std::string{text};
    }
    std::string quoted = "'";
    for (const char each : text) {
        quoted += each == '\'' ? "'\\''" : std::string{each};
    }
    return quoted + "'";
}

// A value that starts with a dash would be taken for the next option.
std::string shell_option(std::string_view name, std::string_view value) {
    return fmt::format(" --{}{}{}", name, value.starts_with('-') ? '=' : ' ', shell_word(value));
}

// The options that name the resources, by pattern type. One command takes one type.
std::map<std::string_view, std::string> resource_options(const needed_right& right) {
    std::map<std::string_view, std::string> options;
    for (const auto& [name, is_prefix] : right.names) {
        const bool is_everything = is_prefix && name.empty();
        options[is_prefix && !is_everything ? "prefixed" : "literal"] +=
            right.resource == kafka::acl_resource::cluster
                ? " --cluster"
                : shell_option(keyword_of(right.resource), is_everything ? "*" : name);
    }
    return options;
}

std::string commands_for(const needed_right& right, const kafka::cluster_settings& cluster,
                         std::string_view principal) {
    std::string start = "kafka-acls" + shell_option("bootstrap-server", cluster.bootstrap.front().text());
    if (cluster.tls || cluster.sasl) {
        start += shell_option("command-config", cluster.alias + ".properties");
    }
    start += " --add" + shell_option("allow-principal", principal) + " \\\n ";
    for (const kafka::acl_operation operation : right.operations) {
        start += shell_option("operation", keyword_of(operation));
    }
    std::string text = fmt::format("# To {}.\n", right.purpose);
    for (const auto& [pattern, resources] : resource_options(right)) {
        text += start + resources + shell_option("resource-pattern-type", pattern) + "\n";
    }
    return text;
}

result<std::string> section_for(const kafka::cluster_settings& cluster,
                                const std::vector<needed_right>& rights) {
    if (cluster.sasl && cluster.sasl->mechanism == kafka::sasl_mechanism::aws_msk_iam) {
        return fmt::format("\n# {} goes by IAM policies, and ignores ACLs.\n", cluster.alias);
    }
    const std::optional<std::string> principal = kafka::principal_of(cluster);
    if (!principal) {
        return fail(
            error_kind::invalid,
            "clusters.{}.principal: missing; the brokers decide what a certificate, a token or a Kerberos "
            "name is called in ACLs. Give that name, such as User:CN=ferry or User:ferry",
            cluster.alias);
    }
    std::string text = fmt::format("\n# ---- {} ----\n", cluster.alias);
    if (cluster.tls || cluster.sasl) {
        text += fmt::format("# Put an administrator's client settings in {}.properties.\n", cluster.alias);
    }
    for (const needed_right& right : rights) {
        text += right.cluster == cluster.alias ? commands_for(right, cluster, *principal) : "";
    }
    return text;
}

}  // namespace

result<std::string> acl_commands(const replicator_settings& settings, acl_purpose purpose) {
    std::map<std::string, kafka::cluster_settings> clusters;
    std::vector<needed_right> rights;
    for (const flow_settings& flow : settings.flows) {
        clusters[flow.source.alias] = flow.source;
        clusters[flow.target.alias] = flow.target;
        std::ranges::move(rights_to_mirror(flow), std::back_inserter(rights));
    }
    if (purpose == acl_purpose::failover) {
        for (const flow_settings& flow : settings.flows) {
            std::ranges::move(rights_to_fail_over(flow), std::back_inserter(rights));
        }
    }
    rights = without_repeats(rights);

    std::string script =
        fmt::format("# What ferry needs to mirror{}. Apache Kafka calls the tool kafka-acls.sh.\n",
                    purpose == acl_purpose::failover ? ", and to fail over and back" : "");
    for (const auto& [alias, cluster] : clusters) {
        TRY_ASSIGN(const std::string section, section_for(cluster, rights));
        script += section;
    }
    return script;
}

}  // namespace ferry::replicator
