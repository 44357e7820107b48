#include <algorithm>

#include <re2/re2.h>

#include "base/config/node.hpp"
#include "base/text/words.hpp"
#include "replicator/importing/formats.hpp"

namespace ferry::replicator::importing {
namespace {

// Every value below this one, by its path. Those in a `config` keep their own names.
void flatten(sheet& owner, const std::string& file, const config::yaml_value& value, const std::string& path,
             setting_map& into) {
    const bool is_kafka_key = path.contains(".config.");
    if (value.children.empty() || is_kafka_key) {
        owner.add(into, path, {file, value.line, path, text_of(value)});
        setting& added = *into.at(path);
        added.name = is_kafka_key ? value.key : path;
        added.is_always_known = !is_kafka_key && !path.starts_with("spec.mirrors") &&
                                !path.starts_with("spec.clusters") && !path.starts_with("spec.target");
        added.idle_because =
            added.is_always_known ? "it describes the deployment; ferry's chart has values of its own" : "";
        return;
    }
    for (std::size_t i = 0; i < value.children.size(); ++i) {
        const config::yaml_value& child = value.children[i];
        flatten(owner, file, child,
                value.kind == config::yaml_kind::list ? config::item_path(path, i)
                                                      : config::key_path(path, child.key),
                into);
    }
}

key_reader part_of(const key_reader& whole, const std::string& path) {
    return {whole.owner(), under(whole.settings(), path + ".")};
}

std::string start_of(const key_reader& part) {
    const setting& first = *std::ranges::min_element(part.settings(), {}, [](const auto& each) {
                                return each.second->line;
                            })->second;
    return fmt::format("{}:{}", first.file, first.line);
}

// A single value counts as a list of one.
std::vector<key_reader> items_of(const key_reader& whole, const std::string& path) {
    std::vector<key_reader> items;
    if (const key_reader only = part_of(whole, path); !only.settings().empty()) {
        return {only};
    }
    while (true) {
        key_reader next = part_of(whole, config::item_path(path, items.size()));
        if (next.settings().empty()) {
            return items;
        }
        items.push_back(std::move(next));
    }
}

std::string secret_reference(const key_reader& holder, const std::string& key) {
    return fmt::format("${{file:{}}}",
                       holder.owner().references().secret_path(holder.plain("secretName").value_or(""), key));
}

std::string trusted_certificates(const key_reader& holder, const std::string& list) {
    std::string pem;
    for (const key_reader& each : items_of(holder, list)) {
        if (each.text("pattern")) {
            each.note(
                "pattern",
                "a Secret's keys are not known here, so ca.crt is taken. Correct `ca_pem` if it has others");
        }
        pem +=
            (pem.empty() ? "" : " ") + secret_reference(each, each.plain("certificate").value_or("ca.crt"));
    }
    return pem;
}

// Words a cluster of the resource as the keys that Strimzi gives to Kafka's clients.
class cluster_wording {
public:
    explicit cluster_wording(key_reader cluster)
        : cluster_{std::move(cluster)}, login_{part_of(cluster_, "authentication")} {}

    setting_map client() {
        const bool has_tls = cluster_.text("tls") || !part_of(cluster_, "tls").settings().empty();
        if (cluster_.has("bootstrapServers")) {
            keys_["bootstrap.servers"] = cluster_.settings().at("bootstrapServers");
        }
        set("ssl.truststore.certificates", trusted_certificates(cluster_, "tls.trustedCertificates"));
        const bool has_sasl = word_login(lower_case(login_.plain("type").value_or("")));
        set("security.protocol", fmt::format("{}{}", has_sasl ? "SASL_" : "", has_tls ? "SSL" : "PLAINTEXT"));
        return overlaid({connection_keys(under(cluster_.settings(), "config.")), keys_,
                         under(login_.settings(), "config.")});
    }

private:
    void set(const std::string& name, std::string value) {
        if (!value.empty()) {
            const setting& origin =
                login_.has("type") ? *login_.settings().at("type") : *cluster_.settings().begin()->second;
            keys_[name] = cluster_.owner().imply(origin, std::move(value));
        }
    }

    [[nodiscard]] std::string secret(const std::string& holder, const std::string& field) const {
        const key_reader names = part_of(login_, holder);
        return names.has(field) ? secret_reference(names, names.plain(field).value_or("")) : "";
    }

    void set_jaas(std::string_view module, const std::map<std::string, std::string>& options) {
        std::string entry = fmt::format("{} required", module);
        for (auto [name, value] : options) {
            RE2::GlobalReplace(&value, R"(["\\])", R"(\\\0)");
            entry += value.empty() ? "" : fmt::format(R"( {}="{}")", name, value);
        }
        set("sasl.jaas.config", entry + ";");
    }

    // Gives whether it uses SASL.
    bool word_login(const std::string& type) {
        if (type == "plain" || type.starts_with("scram-sha-")) {
            set("sasl.mechanism", type);
            set_jaas(type == "plain" ? "PlainLoginModule" : "ScramLoginModule",
                     {{"username", login_.text("username").value_or("")},
                      {"password", secret("passwordSecret", "password")}});
            return true;
        }
        if (type == "oauth") {
            word_oauth();
            return true;
        }
        if (type == "tls") {
            set("ssl.keystore.certificate.chain", secret("certificateAndKey", "certificate"));
            set("ssl.keystore.key", secret("certificateAndKey", "key"));
        } else if (type != "custom") {
            login_.refuse("type", "invalid: use tls, plain, scram-sha-256, scram-sha-512, oauth or custom");
        }
        return login_.flag("sasl", false);
    }

    void word_oauth() {
        std::string token_ca;
        if (const auto trusted = items_of(login_, "tlsTrustedCertificates"); !trusted.empty()) {
            const key_reader& first = trusted.front();
            token_ca = login_.owner().references().secret_path(first.plain("secretName").value_or(""),
                                                               first.plain("certificate").value_or("ca.crt"));
            if (trusted.size() > 1 || first.text("pattern")) {
                first.note("secretName",
                           "`token_ca` takes one file, and names this Secret's. Check that it holds the "
                           "token server's CA");
            }
        }
        set("sasl.mechanism", "OAUTHBEARER");
        set_jaas("OAuthBearerLoginModule",
                 {
                     {"oauth.token.endpoint.uri", login_.text("tokenEndpointUri").value_or("")},
                     {"oauth.client.id", login_.text("clientId").value_or("")},
                     {"oauth.client.secret", secret("clientSecret", "key")},
                     {"oauth.scope", login_.text("scope").value_or("")},
                     {"oauth.audience", login_.text("audience").value_or("")},
                     {"oauth.access.token", secret("accessToken", "key")},
                     {"oauth.access.token.location", login_.text("accessTokenLocation").value_or("")},
                     {"oauth.ssl.truststore.location", token_ca},
                 });
    }

    key_reader cluster_;
    key_reader login_;
    setting_map keys_;
};

// Gives keys the names that the connectors know. Of two with one name, the later wins.
setting_map renamed(const key_reader& holder,
                    std::initializer_list<std::pair<const char*, const char*>> names) {
    setting_map found;
    for (const auto& [field, name] : names) {
        if (holder.has(field)) {
            found = overlaid({found, {{name, holder.settings().at(field)}}});
        }
    }
    return found;
}

// v1 holds a cluster where it is used. Earlier versions name it there.
std::optional<key_reader> find_cluster(const key_reader& spec, const key_reader& entry,
                                       const key_reader& in_place, const std::string& field) {
    if (in_place.has("alias")) {
        return in_place;
    }
    const std::optional<std::string> alias =
        entry.has(field) || field == "sourceCluster" ? entry.plain(field) : spec.plain("connectCluster");
    for (const key_reader& each : items_of(spec, "clusters")) {
        if (alias && each.plain("alias") == alias) {
            return each;
        }
    }
    entry.owner().refuse(
        fmt::format("{}: invalid: this mirror's {} is not among the clusters. Name one by its alias",
                    start_of(entry), field));
    return std::nullopt;
}

mirror describe_resource_mirror(const key_reader& entry, const key_reader& source, const key_reader& target) {
    const setting_map patterns = renamed(entry, {{"topicsPattern", "topics"},
                                                 {"topicsBlacklistPattern", "topics.exclude"},
                                                 {"topicsExcludePattern", "topics.exclude"},
                                                 {"groupsPattern", "groups"},
                                                 {"groupsBlacklistPattern", "groups.exclude"},
                                                 {"groupsExcludePattern", "groups.exclude"}});
    const auto connector = [&](const std::string& name, const char* what) {
        if (!entry.text(name) && part_of(entry, name).settings().empty()) {
            entry.owner().note(fmt::format("{}: this mirror has no {}, and ferry {} all the same",
                                           start_of(entry), name, what));
        }
        return overlaid({under(entry.settings(), name + ".config."), patterns});
    };
    const std::string from = source.plain("alias").value_or("");
    const std::string to = target.plain("alias").value_or("");
    const setting_map copying = connector("sourceConnector", "copies its topics");
    const setting_map worker = overlaid({under(target.settings(), "config."),
                                         renamed(target, {{"groupId", "group.id"},
                                                          {"offsetStorageTopic", "offset.storage.topic"},
                                                          {"configStorageTopic", "config.storage.topic"}})});
    declare_providers({entry.owner(), worker});
    return {
        .place = start_of(entry),
        .source = {from, from,
                   overlaid({cluster_wording{source}.client(), under(copying, "consumer."),
                             under(copying, "source.consumer.")})},
        .target = {to, to,
                   overlaid({cluster_wording{target}.client(), under(copying, "producer.override.")})},
        .copying = copying,
        .checkpointing = connector("checkpointConnector", "writes checkpoints"),
        .heartbeating = connector("heartbeatConnector", "writes heartbeats"),
        .worker = worker,
        .connector_name = fmt::format("{}->{}.MirrorSourceConnector", from, to),
        .worker_group = "mirrormaker2-cluster",
        .offsets_topic = "mirrormaker2-cluster-offsets",
        .config_topic = "mirrormaker2-cluster-configs",
    };
}

}  // namespace

std::vector<mirror> mirrors_of_resources(sheet& owner, const std::string& file,
                                         const config::yaml_value& root) {
    std::vector<mirror> mirrors;
    if (const config::yaml_value* listed = member_of(root, "items")) {
        for (const config::yaml_value& item : listed->children) {
            std::ranges::move(mirrors_of_resources(owner, file, item), std::back_inserter(mirrors));
        }
        return mirrors;
    }
    const config::yaml_value* const kind = member_of(root, "kind");
    if (kind == nullptr || lower_case(kind->text) != "kafkamirrormaker2") {
        owner.note(
            fmt::format("{}:{}: this resource is no KafkaMirrorMaker2, and is left out", file, root.line));
        return mirrors;
    }
    setting_map all;
    flatten(owner, file, root, "", all);
    all.at("kind")->is_used = true;
    const key_reader spec{owner, under(all, "spec.")};
    const std::string version = spec.plain("version").value_or("");
    for (const key_reader& entry : items_of(spec, "mirrors")) {
        const auto source = find_cluster(spec, entry, part_of(entry, "source"), "sourceCluster");
        const auto target = find_cluster(spec, entry, part_of(spec, "target"), "targetCluster");
        if (source && target) {
            mirrors.push_back(describe_resource_mirror(entry, *source, *target));
            if (!version.empty()) {
                mirrors.back().version = version.starts_with("2.") || version.starts_with("3.") ? 3 : 4;
            }
        }
    }
    return mirrors;
}

}  // namespace ferry::replicator::importing
