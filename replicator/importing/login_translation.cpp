#include "replicator/importing/login_translation.hpp"

#include <filesystem>

#include <re2/re2.h>

#include "base/text/words.hpp"
#include "replicator/config/jaas.hpp"

namespace ferry::replicator::importing {
namespace {

constexpr auto jaas_key = "sasl.jaas.config";

class login_translator {
public:
    login_translator(const key_reader& client, std::string alias)
        : client_{client}, alias_{std::move(alias)} {}

    YAML::Node run() {
        std::string mechanism = lower_case(client_.plain("sasl.mechanism").value_or("gssapi"));
        if (mechanism == "aws_msk_iam" || uses_msk_tokens()) {
            mechanism = "aws-msk-iam";
        }
        sasl_["mechanism"] = mechanism;
        const bool has_password =
            mechanism == "plain" || mechanism == "scram-sha-256" || mechanism == "scram-sha-512";
        const std::string jaas = client_.text(jaas_key).value_or("");
        if (jaas.starts_with("${") && has_password) {
            sasl_["jaas"] = jaas;
            return sasl_;
        }
        read_options(jaas);
        if (has_password) {
            put_or_ask("username", take("username"));
            put_or_ask("password", take("password"));
        } else if (mechanism == "oauthbearer") {
            translate_oauth();
        } else if (mechanism == "gssapi") {
            translate_kerberos();
        } else if (mechanism == "aws-msk-iam") {
            translate_aws();
        } else {
            client_.refuse_plug_in("sasl.mechanism", "Use PLAIN, SCRAM, OAUTHBEARER, GSSAPI or AWS_MSK_IAM");
        }
        for (const auto& [name, value] : options_) {
            client_.note(jaas_key, fmt::format("ferry has no use for its option {}", name));
        }
        return sasl_;
    }

private:
    // Refuses the handlers that ferry has no counterpart of.
    [[nodiscard]] bool uses_msk_tokens() const {
        bool is_msk = false;
        for (const char* name : {"sasl.login.callback.handler.class", "sasl.client.callback.handler.class"}) {
            const std::string handler = client_.plain(name).value_or("");
            is_msk = is_msk || handler.starts_with("software.amazon.msk.auth.iam.");
            if (!is_msk && !handler.empty() && !handler.starts_with("org.apache.kafka.common.security.") &&
                !handler.starts_with("io.strimzi.kafka.oauth.")) {
                client_.refuse_plug_in(
                    name,
                    "Remove the key, and give ferry a password, client credentials or `token: ${file:PATH}`");
            }
        }
        return is_msk;
    }

    void read_options(const std::string& jaas) {
        if (jaas.starts_with("${")) {
            client_.note(jaas_key,
                         "ferry reads a whole JAAS entry from a reference only for PLAIN and SCRAM. Complete "
                         "`sasl` in the result");
            return;
        }
        if (jaas.empty()) {
            say("there is no sasl.jaas.config, and ferry does not read the JVM's JAAS file");
            return;
        }
        result<jaas_entry> entry = parse_jaas(jaas);
        if (!entry) {
            client_.refuse(jaas_key, "invalid: " + entry.error().message);
        } else if (!RE2::FullMatch(entry->module,
                                   R"((.*\.)?(Plain|Scram|OAuthBearer|Krb5|IAM)LoginModule)")) {
            client_.refuse(
                jaas_key,
                fmt::format("ferry cannot run the Java plug-in {}. Use one of Kafka's own login modules",
                            entry->module));
        } else {
            options_ = std::move(entry->options);
        }
    }

    // Kafka, Strimzi and newer clients each have their own name for an option.
    std::string take(const char* option, const char* other_option = "", const char* key = "") {
        std::string value = client_.text(key).value_or("");
        for (const char* name : {option, other_option}) {
            if (auto found = options_.extract(name); found && value.empty()) {
                value = std::move(found.mapped());
            }
        }
        return value;
    }

    void put(const char* key, const std::string& value) {
        if (!value.empty()) {
            sasl_[key] = value;
        }
    }

    void put_or_ask(const char* key, std::string value) {
        if (value.empty()) {
            value = variable_reference(fmt::format("{}_{}", alias_, key));
            say(fmt::format("its {} is not in the file, so it must come from {}", key, value));
        }
        sasl_[key] = value;
    }

    void say(std::string_view words) const {
        client_.owner().note(fmt::format("the cluster {}: {}", alias_, words));
    }

    void translate_oauth() {
        const std::string url = take("oauth.token.endpoint.uri", "", "sasl.oauthbearer.token.endpoint.url");
        std::string token_file = take("oauth.access.token.location");
        RE2::FullMatch(url, "file:(?://)?(.*)", &token_file);
        const std::string token =
            token_file.empty() ? take("oauth.access.token") : fmt::format("${{file:{}}}", token_file);
        if (!token.empty() || url.empty()) {
            put_or_ask("token", token);
        } else {
            put("token_url", url);
            put_or_ask("client_id",
                       take("clientId", "oauth.client.id", "sasl.oauthbearer.client.credentials.client.id"));
            put_or_ask("client_secret", take("clientSecret", "oauth.client.secret",
                                             "sasl.oauthbearer.client.credentials.client.secret"));
            put("scope", take("scope", "oauth.scope", "sasl.oauthbearer.scope"));
            put("audience", take("oauth.audience"));
            put("token_ca", anchored_path(client_, jaas_key,
                                          take("ssl.truststore.location", "oauth.ssl.truststore.location")));
        }
        constexpr std::string_view extension = "extension_";
        for (const auto& [name, value] : options_) {
            if (name.starts_with(extension)) {
                sasl_["extensions"][name.substr(extension.size())] = value;
            }
        }
        std::erase_if(options_, [&](const auto& entry) { return entry.first.starts_with(extension); });
    }

    void translate_kerberos() {
        put("service_name", take("serviceName", "", "sasl.kerberos.service.name"));
        put("principal", take("principal"));
        put("keytab", anchored_path(client_, jaas_key, take("keyTab")));
        for (const char* implied : {"useKeyTab", "storeKey", "useTicketCache"}) {
            options_.erase(implied);
        }
    }

    void translate_aws() {
        put("profile", take("awsProfileName"));
        if (!client_.text("bootstrap.servers").value_or("").contains(".amazonaws.com")) {
            sasl_["region"] = "${env:AWS_REGION}";
            say("its address names no AWS region, so that must come from ${env:AWS_REGION}");
        }
        if (const std::string role = take("awsRoleArn"); !role.empty()) {
            sasl_["role_arn"] = role;
            say("ferry assumes a role only with a web-identity token. For another way, set "
                "`credentials_command`");
        }
    }

    const key_reader& client_;
    std::string alias_;
    std::map<std::string, std::string> options_;  // Those that are not taken yet.
    YAML::Node sasl_;
};

}  // namespace

YAML::Node translate_login(const key_reader& client, const std::string& alias) {
    return login_translator{client, alias}.run();
}

std::string anchored_path(const key_reader& client, const std::string& name, const std::string& path) {
    if (path.empty() || path.starts_with('/') || path.starts_with("${")) {
        return path;
    }
    if (RE2::PartialMatch(path, "^[A-Za-z]:")) {
        client.note(name, "this is a Windows path, and ferry runs on Linux. Correct it in the result");
        return path;
    }
    client.note(name, "its relative path is taken from the working folder");
    std::error_code ignored;
    return std::filesystem::absolute(path, ignored);
}

}  // namespace ferry::replicator::importing
