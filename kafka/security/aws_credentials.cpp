#include "kafka/security/aws_credentials.hpp"

#include <ranges>

#include "base/async/cross_thread.hpp"
#include "base/system/run_command.hpp"
#include "base/text/quantities.hpp"
#include "kafka/security/http_client.hpp"
#include "kafka/security/json_fields.hpp"

namespace ferry::kafka {
namespace {

constexpr duration credentials_command_time_max = 20s;
constexpr std::size_t sts_words_max = 300;

std::string_view without_margins(std::string_view text) {
    constexpr std::string_view blanks = " \t\r\n";
    text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
    return text.substr(0, text.find_last_not_of(blanks) + 1);
}

result<aws_credentials> if_complete(aws_credentials found, std::string_view otherwise) {
    if (found.key_id.empty() || found.secret_key.empty()) {
        return fail(error_kind::denied, "{}", otherwise);
    }
    return found;
}

std::optional<wall_time> aws_expiry(const std::string& text) {
    const result<wall_time> time = parse_time(text);
    return time ? std::optional{*time} : std::nullopt;
}

// STS's replies have no attributes on these elements, and nothing in a credential needs escaping.
std::string sts_element(std::string_view reply, std::string_view name) {
    const std::string opening = fmt::format("<{}>", name);
    const std::size_t start = reply.find(opening);
    if (start == std::string_view::npos) {
        return {};
    }
    reply.remove_prefix(start + opening.size());
    return std::string{without_margins(reply.substr(0, reply.find('<')))};
}

task<result<aws_credentials>> assume_aws_role(environment& env, aws_settings settings) {
    CO_TRY_ASSIGN(const std::string token,
                  co_await run_blocking(env.loop, [path = settings.web_identity_token_file] {
                      return config::secret::in_file(path).reveal();
                  }));
    form_fields form{{"Action", "AssumeRoleWithWebIdentity"},
                     {"Version", "2011-06-15"},
                     {"RoleArn", settings.role_arn},
                     {"RoleSessionName", "ferry"},  // MSK refuses a re-authentication under another name.
                     {"WebIdentityToken", token}};
    const auto reply = co_await fetch_url(env, {.url = settings.sts_url, .form = std::move(form)});
    if (!reply) {
        co_return fail(reply.error().within("cannot ask AWS STS"));
    }
    const std::string words = sts_element(reply->body, "Code") + " " + sts_element(reply->body, "Message");
    co_return if_complete(
        {sts_element(reply->body, "AccessKeyId"), sts_element(reply->body, "SecretAccessKey"),
         sts_element(reply->body, "SessionToken"), aws_expiry(sts_element(reply->body, "Expiration"))},
        fmt::format(
            "AWS STS gave no credentials (HTTP {}: {}). Check sasl.role_arn and the role's trust policy",
            reply->status, config::hiding(token, words).substr(0, sts_words_max)));
}

result<aws_credentials> read_local_aws_credentials(const aws_settings& settings) {
    const config::surroundings around = config::process_surroundings();
    if (!settings.credentials_command.empty()) {
        const auto output = run_command(settings.credentials_command, credentials_command_time_max);
        return output ? parse_aws_process_output(*output)
                      : fail(output.error().within("sasl.credentials_command"));
    }
    if (!settings.credentials_file.empty()) {
        const result<std::string> content = around.file(settings.credentials_file);
        if (!content) {
            return fail(
                error_kind::denied,
                "there are no AWS credentials: {}. Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or "
                "name a source under `sasl`",
                content.error().message);
        }
        auto found = parse_aws_profile(*content, settings.profile);
        return found ? found : fail(found.error().within(settings.credentials_file));
    }
    const auto variable = [&](const std::string& name) { return around.variable(name).value_or(""); };
    return if_complete(
        {variable("AWS_ACCESS_KEY_ID"), variable("AWS_SECRET_ACCESS_KEY"), variable("AWS_SESSION_TOKEN")},
        "there are no AWS credentials. Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or name a source "
        "under "
        "`sasl`");
}

}  // namespace

aws_settings with_aws_environment(aws_settings settings, const config::surroundings& around) {
    const auto variable = [&](const std::string& name) { return around.variable(name).value_or(""); };
    const auto fill = [](std::string& setting, const std::string& value) {
        setting = setting.empty() ? value : setting;
    };
    const bool chosen = !settings.credentials_command.empty() || !settings.credentials_file.empty() ||
                        !settings.web_identity_token_file.empty();
    if (!chosen && (!settings.profile.empty() || variable("AWS_ACCESS_KEY_ID").empty())) {
        if (settings.profile.empty()) {
            settings.web_identity_token_file = variable("AWS_WEB_IDENTITY_TOKEN_FILE");
        }
        if (settings.web_identity_token_file.empty()) {
            fill(settings.credentials_file, variable("AWS_SHARED_CREDENTIALS_FILE"));
            fill(settings.credentials_file, variable("HOME") + "/.aws/credentials");
        }
    }
    fill(settings.profile, variable("AWS_PROFILE"));
    fill(settings.profile, "default");
    fill(settings.role_arn, variable("AWS_ROLE_ARN"));
    fill(settings.sts_url, variable("AWS_ENDPOINT_URL_STS"));
    fill(settings.sts_url, fmt::format("https://sts.{}.amazonaws.com{}/", settings.region,
                                       settings.region.starts_with("cn-") ? ".cn" : ""));
    return settings;
}

result<aws_credentials> parse_aws_profile(std::string_view content, const std::string& profile) {
    std::map<std::string_view, std::string> values;
    bool inside = false;
    for (const auto part : std::views::split(content, '\n')) {
        const std::string_view line = without_margins({part.begin(), part.end()});
        if (line.starts_with('[')) {
            inside = without_margins(line.substr(1, line.find(']') - 1)) == profile;
        } else if (const std::size_t equals = line.find('='); inside && equals != std::string_view::npos) {
            values[without_margins(line.substr(0, equals))] = without_margins(line.substr(equals + 1));
        }
    }
    return if_complete(
        {values["aws_access_key_id"], values["aws_secret_access_key"], values["aws_session_token"]},
        fmt::format("the profile [{}] has no aws_access_key_id and aws_secret_access_key. Check sasl.profile",
                    profile));
}

result<aws_credentials> parse_aws_process_output(std::string_view output) {
    std::map<std::string, std::string> fields = json_fields(output);
    return if_complete(
        {fields["AccessKeyId"], fields["SecretAccessKey"], fields["SessionToken"],
         aws_expiry(fields["Expiration"])},
        "sasl.credentials_command must print JSON with AccessKeyId and SecretAccessKey, as `aws configure "
        "export-credentials` does");
}

task<result<aws_credentials>> obtain_aws_credentials(environment& env, aws_settings settings) {
    if (!settings.web_identity_token_file.empty()) {
        return assume_aws_role(env, std::move(settings));
    }
    return run_blocking(env.loop,
                        [chosen = std::move(settings)] { return read_local_aws_credentials(chosen); });
}

}  // namespace ferry::kafka
