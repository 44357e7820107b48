#include "replicator/config/sasl_reader.hpp"

#include <algorithm>
#include <cctype>

#include <re2/re2.h>

#include "kafka/security/http_client.hpp"
#include "replicator/config/jaas.hpp"

namespace ferry::replicator {
namespace {

using enum kafka::sasl_mechanism;

const std::initializer_list<std::pair<std::string_view, kafka::sasl_mechanism>> sasl_keywords{
    {"plain", plain},   {"scram-sha-256", scram_sha_256}, {"scram-sha-512", scram_sha_512},
    {"gssapi", gssapi}, {"oauthbearer", oauthbearer},     {"aws-msk-iam", aws_msk_iam},
};

template <class Text>
void read_filled(const config::node& at, Text& into) {
    if (at.read(into) && into.empty()) {
        at.reject("is empty; check the value, or the variable or file that it names");
    }
}

void read_url(const config::node& at, std::string& into, std::vector<std::string>& notices) {
    if (!at.read(into)) {
        return;
    }
    if (const auto url = kafka::web_address::parse(into); !url) {
        at.reject(url.error().message);
    } else if (!url->secure && !url->server.is_loopback()) {
        notices.push_back(at.place() + ": without https, the credentials travel unencrypted");
    }
}

void read_password_login(const config::node& at, kafka::sasl_settings& sasl) {
    const config::node jaas = at["jaas"];
    if (!jaas.present()) {
        read_filled(at["username"].required(), sasl.username);
        read_filled(at["password"].required(), sasl.password);
        return;
    }
    if (at["username"].present() || at["password"].present()) {
        jaas.reject("give either `jaas`, or `username` and `password`");
    }
    std::string text;
    if (!jaas.read(text)) {
        return;
    }
    result<jaas_entry> entry = parse_jaas(text);
    if (!entry) {
        jaas.reject(entry.error().message);
        return;
    }
    sasl.username = entry->options["username"];
    sasl.password = entry->options["password"];
    if (sasl.username.empty() || sasl.password.empty()) {
        jaas.reject("the JAAS entry needs a username and a password");
    }
}

kafka::oauth_settings read_oauth(const config::node& at, std::vector<std::string>& notices) {
    kafka::oauth_settings oauth;
    const bool asks = at["token_url"].present();
    if (at["token"].present() == asks) {
        at.reject(
            "oauthbearer needs either `token`, as \"${file:PATH}\", or `token_url` with client credentials");
    }
    read_filled(at["token"], oauth.token);
    read_url(at["token_url"], oauth.token_url, notices);
    if (asks || !at["token"].present()) {
        read_filled(at["client_id"].required(), oauth.client_id);
        read_filled(at["client_secret"].required(), oauth.client_secret);
        at["scope"].read(oauth.scope);
        at["audience"].read(oauth.audience);
        at["token_ca"].read_path(oauth.ca_file);
    }
    for (const config::node& entry : at["extensions"].entries()) {
        std::string& value = oauth.extensions[entry.key()];
        if (entry.read(value) && (entry.key() == "auth" || !RE2::FullMatch(entry.key(), "[A-Za-z]+") ||
                                  !RE2::FullMatch(value, "[ -~]+"))) {
            entry.reject(
                "an extension has a name of letters, other than auth, and a value of printable ASCII");
        }
    }
    return oauth;
}

kafka::kerberos_settings read_kerberos(const config::node& at) {
    kafka::kerberos_settings kerberos;
    read_filled(at["service_name"], kerberos.service_name);
    read_filled(at["principal"], kerberos.principal);
    at["keytab"].read_path(kerberos.keytab_file);
    return kerberos;
}

kafka::aws_settings read_aws(const config::node& at, const std::vector<address>& bootstrap,
                             std::vector<std::string>& notices) {
    kafka::aws_settings aws;
    const bool named_by_host =
        !bootstrap.empty() &&
        RE2::PartialMatch(bootstrap.front().host, R"(\.([a-z0-9-]+)\.amazonaws\.com(?:\.cn)?$)", &aws.region);
    const config::node region = named_by_host ? at["region"] : at["region"].required("such as eu-west-1");
    if (region.read(aws.region) && !RE2::FullMatch(aws.region, "[a-z0-9-]+")) {
        region.reject("expected an AWS region, such as eu-west-1");
    }
    const config::node command = at["credentials_command"];
    const config::node identity = at["web_identity_token_file"];
    const config::node profile = at["profile"];
    const bool from_file = at["credentials_file"].read_path(aws.credentials_file) || profile.present();
    read_filled(profile, aws.profile);
    identity.read_path(aws.web_identity_token_file);
    read_filled(identity.present() ? at["role_arn"].required("the role to assume") : at["role_arn"],
                aws.role_arn);
    read_url(at["sts_url"], aws.sts_url, notices);
    (command.present() ? command.required("list the program and its arguments") : command)
        .read(aws.credentials_command);
    if (int{from_file} + int{identity.present()} + int{command.present()} > 1) {
        at.reject("give one of credentials_file, web_identity_token_file and credentials_command");
    }
    return aws;
}

}  // namespace

std::string_view keyword_of(kafka::sasl_mechanism mechanism) {
    return std::ranges::find_if(sasl_keywords, [&](const auto& each) { return each.second == mechanism; })
        ->first;
}

std::optional<kafka::sasl_settings> read_sasl(const config::node& at, const kafka::cluster_settings& cluster,
                                              std::vector<std::string>& notices) {
    kafka::sasl_settings sasl;
    const bool chosen =
        at["mechanism"]
            .required("use plain, scram-sha-256, scram-sha-512, oauthbearer, gssapi or aws-msk-iam")
            .read_choice(sasl.mechanism, sasl_keywords);
    if (!chosen) {
        at.accept_any_key();
        return std::nullopt;
    }
    switch (sasl.mechanism) {
        case oauthbearer: sasl.oauth = read_oauth(at, notices); break;
        case gssapi: sasl.kerberos = read_kerberos(at); break;
        case aws_msk_iam: sasl.aws = read_aws(at, cluster.bootstrap, notices); break;
        default: read_password_login(at, sasl);
    }
    if (!cluster.tls &&
        (sasl.mechanism == plain || sasl.mechanism == oauthbearer || sasl.mechanism == aws_msk_iam)) {
        notices.push_back(fmt::format("{}: without tls, {} sends the {} unencrypted", at.place(),
                                      keyword_of(sasl.mechanism),
                                      sasl.mechanism == plain ? "password" : "token"));
    }
    return sasl;
}

}  // namespace ferry::replicator
