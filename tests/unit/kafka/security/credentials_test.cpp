#include "base/async/combinators.hpp"
#include "base/system/run_command.hpp"
#include "kafka/security/aws_credentials.hpp"
#include "kafka/security/http_client.hpp"
#include "kafka/security/key_store.hpp"
#include "kafka/security/token_cache.hpp"
#include "tests/support/result_matchers.hpp"
#include "tests/support/simulated_loop.hpp"

namespace ferry::test {
namespace {

using namespace kafka;

class tokens : public testing::Test {
protected:
    task<result<bearer_token>> issue() {
        ++requests;
        if (provider_is_down) {
            co_return fail(error_kind::unreachable, "the provider is down");
        }
        co_return bearer_token{std::to_string(requests), 100s};
    }

    result<std::string> after(duration pause) {
        loop.run_for(pause);
        return block_on(loop, cache.current());
    }

    simulated_loop loop;
    int requests = 0;
    bool provider_is_down = false;
    token_cache cache{loop, [this] { return issue(); }};
};

TEST_F(tokens, one_is_kept_for_half_its_life) {
    EXPECT_EQ(after(0s).value(), "1");
    EXPECT_EQ(after(49s).value(), "1");
    EXPECT_EQ(after(2s).value(), "2");
}

TEST_F(tokens, the_last_one_serves_while_the_provider_is_down_until_it_expires) {
    ASSERT_THAT(after(0s), succeeds());
    provider_is_down = true;

    EXPECT_EQ(after(99s).value(), "1");
    EXPECT_THAT(after(2s), fails_with(error_kind::unreachable, "provider is down"));
    provider_is_down = false;
    EXPECT_THAT(after(2s), succeeds());
}

TEST_F(tokens, a_refused_one_is_replaced_but_not_at_any_rate) {
    ASSERT_THAT(after(0s), succeeds());
    cache.distrust();

    EXPECT_EQ(after(500ms).value(), "1");
    EXPECT_EQ(after(600ms).value(), "2");
}

TEST(web_address, takes_the_schemes_port_and_refuses_what_could_forge_a_request) {
    EXPECT_THAT(web_address::parse("https://id.test?a=b#c").value(),
                testing::FieldsAre(true, address{"id.test", 443}, "id.test", "/?a=b"));
    EXPECT_EQ(web_address::parse("http://[::1]/token").value().server, (address{"::1", 80}));
    for (const char* bad :
         {"id.test", "ftp://id.test", "https://", "https://id.test/a b", "https://id.test/\r\nX: y"}) {
        EXPECT_THAT(web_address::parse(bad), fails_with(error_kind::invalid, "expected a URL")) << bad;
    }
}

TEST(key_store, a_count_or_a_length_beyond_a_jks_file_is_damage) {
    using namespace std::string_literals;
    const std::string start = "\xFE\xED\xFE\xED\0\0\0\2"s;
    const std::string key_entry = start + "\0\0\0\1"s + "\0\0\0\1"s + "\0\1a"s + std::string(8, '\0');
    for (const std::string& file : {start, start + "\xFF\xFF\xFF\xFF", key_entry + "\x7F\xFF\xFF\xFF",
                                    key_entry + "\0\0\0\0\xFF\xFF\xFF\xFF"s}) {
        EXPECT_THAT(parse_key_store(file, {}, store_use::identity),
                    fails_with(error_kind::malformed, "damaged"));
    }
    EXPECT_THAT(parse_key_store("\xCE\xCE\xCE\xCE\0\0\0\2"s, {}, store_use::trust),
                fails_with(error_kind::malformed, "keytool"));
    EXPECT_THAT(parse_key_store("", {}, store_use::trust), fails_with(error_kind::malformed, "neither PEM"));
}

TEST(aws_settings, keys_in_the_environment_come_before_a_web_identity_and_that_before_the_file) {
    std::map<std::string, std::string> variables{
        {"AWS_ACCESS_KEY_ID", "id"}, {"AWS_WEB_IDENTITY_TOKEN_FILE", "/token"}, {"HOME", "/home/me"}};
    const auto completed = [&](aws_settings given = {}) {
        given.region = "cn-north-1";
        return with_aws_environment(given, {[&](const std::string& name) { return variables[name]; }});
    };

    EXPECT_EQ(completed().web_identity_token_file + completed().credentials_file, "");
    EXPECT_EQ(completed({.profile = "mine"}).credentials_file, "/home/me/.aws/credentials");
    variables.erase("AWS_ACCESS_KEY_ID");
    EXPECT_EQ(completed().web_identity_token_file, "/token");
    EXPECT_EQ(completed().sts_url, "https://sts.cn-north-1.amazonaws.com.cn/");
    EXPECT_EQ(completed({.credentials_command = {"get"}}).web_identity_token_file, "");
    variables.erase("AWS_WEB_IDENTITY_TOKEN_FILE");
    EXPECT_EQ(completed().credentials_file, "/home/me/.aws/credentials");
}

TEST(credentials_command, is_ended_when_it_hangs_or_floods) {
    EXPECT_THAT(run_command({"sleep", "1000"}, 20ms), fails_with(error_kind::timed_out, "sleep did not end"));
    EXPECT_THAT(run_command({"yes"}, 1min), fails_with(error_kind::too_large, "printed more than"));
    EXPECT_EQ(run_command({"echo", "$HOME;"}, 1min).value(), "$HOME;\n");
}

}  // namespace
}  // namespace ferry::test
