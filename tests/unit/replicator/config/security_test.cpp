#include "replicator/config/effective_settings.hpp"
#include "tests/unit/replicator/config/load.hpp"

namespace ferry::test {
namespace {

result<replicator::replicator_settings> load_secured(std::string_view cluster, std::string_view rest = "") {
    return load(
        fmt::format("clusters: {{a: {{bootstrap: 'b-1.x.kafka.eu-west-1.amazonaws.com:9098', {}}}, "
                    "b: {{bootstrap: 'b:1'}}}}\nflows: [{{from: a, to: b}}]\n{}",
                    cluster, rest));
}

TEST(security_settings, every_mechanism_is_shown_without_its_secrets) {
    for (const auto& [keys, shown] : std::initializer_list<std::pair<const char*, const char*>>{
             {"sasl: {mechanism: oauthbearer, token: s3cret, extensions: {logicalCluster: one}}",
              "logicalCluster: one"},
             {"sasl: {mechanism: oauthbearer, token_url: 'https://id/token', client_id: me, client_secret: "
              "s3cret}",
              "client_id: me"},
             {"sasl: {mechanism: gssapi, keytab: /me.keytab}", "service_name: kafka"},
             {"sasl: {mechanism: aws-msk-iam, credentials_command: [vault, s3cret]}", "region: eu-west-1"},
             {"tls: {ca: /t.jks, ca_password: s3cret, keystore: /k.jks, keystore_password: s3cret}",
              "keystore: /k.jks"},
         }) {
        const auto settings =
            load_secured(keys, "http: {callers: [{name: n, role: read, token: s3cret-s3cret-s3cret}]}");
        ASSERT_THAT(settings, succeeds());

        EXPECT_THAT(effective_settings(*settings),
                    AllOf(testing::HasSubstr(shown), Not(testing::HasSubstr("s3cret"))));
    }
}

TEST(security_settings, a_mistake_is_named_without_the_secret) {
    for (const auto& [keys, words] : std::initializer_list<std::pair<const char*, const char*>>{
             {"sasl: {mechanism: oauthbearer}", "either `token`"},
             {"sasl: {mechanism: oauthbearer, token: s3cret, password: s3cret}",
              "sasl.password: unknown key"},
             {"sasl: {mechanism: oauthbearer, token_url: 'https://me:s3cret@id/', client_id: a, "
              "client_secret: b}",
              "without a user"},
             {"sasl: {mechanism: oauthbearer, token: s3cret, extensions: {auth: x}}", "other than auth"},
             {"sasl: {mechanism: plain, username: u, password:s3cret}", "a colon and a space"},
             {"sasl: {mechanism: scram, username: u, password: s3cret}", "not valid here"},
             {"sasl: {mechanism: aws-msk-iam, profile: p, credentials_command: [x]}", "give one of"},
             {"sasl: {mechanism: aws-msk-iam, web_identity_token_file: t}", "role_arn: missing"},
             {"tls: {keystore: k.p12, certificate: c.pem, key: k.pem}", "either a keystore"},
             {"principal: ferry", "User:ferry"},
         }) {
        const auto settings = load_secured(keys);

        ASSERT_THAT(settings, is_refused_with(words));
        EXPECT_THAT(settings.error().message, Not(testing::HasSubstr("s3cret")));
    }
}

TEST(security_settings, callers_that_would_guard_nothing_are_refused) {
    for (const auto& [keys, words] : std::initializer_list<std::pair<const char*, const char*>>{
             {"callers: []", "list who may call"},
             {"callers: [{name: n, role: read, token: short}]", "at least 16"},
             {"callers: [{name: n, token: 0123456789abcdef}]", "role: missing"},
             {"callers: [{role: read}]", "either a `token`"},
             {"callers: [{role: read, subject: CN=ann}]", "needs tls.ca"},
             {"callers: [{name: a, role: read, token: 0123456789abcdef}, {name: b, role: operate, token: "
              "0123456789abcdef}]",
              "the same token"},
             {"tls: {certificate: c.pem, key: k.pem, ca: ca.pem}", "keeps nobody out"},
             {"tls: {}", "needs `certificate`"},
         }) {
        EXPECT_THAT(load_secured("tls: true", fmt::format("control: {{{}}}", keys)), is_refused_with(words));
    }
}

}  // namespace
}  // namespace ferry::test
