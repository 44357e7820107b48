#include "schemas/registry_client.hpp"

#include <algorithm>

#include "base/async/cross_thread.hpp"
#include "base/text/base64.hpp"
#include "base/text/printable.hpp"

namespace ferry::schemas {
namespace {

// Certificates and secret files are then read again.
constexpr duration credentials_lifetime = 5s;
constexpr std::size_t quoted_reply_bytes_max = 300;

std::string subject_path(const std::string& subject) {
    return "/subjects/" + kafka::url_encoded(subject);
}

std::string setting_path(std::string_view setting, const std::string& subject) {
    return fmt::format("/{}{}{}", setting, subject.empty() ? "" : "/", kafka::url_encoded(subject));
}

result<kafka::http_request> read_credentials(const kafka::registry_access& access) {
    kafka::http_request request{.reply_bytes_max = registry_client::reply_bytes_max};
    TRY_ASSIGN(const std::string secret, (access.token.empty() ? access.password : access.token).reveal());
    if (!access.token.empty()) {
        if (!std::ranges::all_of(secret, [](unsigned char each) { return std::isgraph(each) != 0; })) {
            return fail(error_kind::invalid, "its token has a space or a line break in it");
        }
        request.authorization = "Bearer " + secret;
    } else if (!access.username.empty()) {
        request.authorization = "Basic " + to_base64(access.username + ":" + secret);
    }
    if (std::ranges::any_of(access.urls, [](const std::string& url) { return url.starts_with("https:"); })) {
        TRY_ASSIGN(request.tls, kafka::tls_client::create(access.tls));
    }
    return request;
}

// A 404 without a registry's code comes from something else, and says nothing about schemas.
result<json> read_reply(const kafka::http_reply& reply) {
    result<json> body = parse_json(reply.body);
    const std::int32_t code = body ? number_at(*body, "error_code").value_or(0) : 0;
    if (reply.status == 404 && code / 100 == 404) {
        return result<json>{std::in_place};
    }
    if (reply.status == 200 && body && !body->is_null()) {
        return body;
    }
    if (reply.status == 401 || reply.status == 403) {
        return fail(error_kind::denied,
                    "it answers {}. Check the credentials in `registry`, and their rights", reply.status);
    }
    if (code < 1000 && reply.status != 409 && reply.status < 500 && reply.status != 429) {
        return fail(error_kind::unsupported,
                    "it answers {}, and not as a registry does. Check `registry.url`", reply.status);
    }
    const std::string message = body ? text_at(*body, "message").value_or("") : "";
    const error_kind kind = reply.status == 409   ? error_kind::in_use
                            : reply.status == 422 ? error_kind::refused
                                                  : error_kind::unreachable;
    return fail(kind, "it answers {}: {}", reply.status,
                printable(message.substr(0, quoted_reply_bytes_max)));
}

}  // namespace

task<result<kafka::http_request>> registry_client::credentials() {
    if (!credentials_ || env_.loop.now() >= credentials_until_) {
        CO_TRY_ASSIGN(credentials_, co_await run_blocking(
                                        env_.loop, [access = access_] { return read_credentials(access); }));
        credentials_until_ = env_.loop.now() + credentials_lifetime;
    }
    co_return *credentials_;
}

// Every call is safe to repeat, so a server that fails is followed by the next.
task<result<json>> registry_client::call(std::string method, std::string path, json body) {
    result<kafka::http_request> request = co_await credentials();
    if (!request) {
        co_return fail(request.error().within(name_));
    }
    request->method = std::move(method);
    request->content_type = registry_content_type;
    request->body = body.is_null() ? "" : text_of(body);
    for (std::size_t tried = 1;; ++tried) {
        const std::size_t chosen = next_url_;
        request->url = access_.urls[chosen] + path;
        const result<kafka::http_reply> reply = co_await kafka::fetch_url(env_, *request);
        result<json> answer = reply ? read_reply(*reply) : result<json>{fail(reply.error())};
        if (answer) {
            co_return std::move(answer);
        }
        const bool is_down = !reply || answer.error().kind == error_kind::unreachable;
        next_url_ = is_down ? (chosen + 1) % access_.urls.size() : chosen;
        if (!is_down || tried == access_.urls.size()) {
            co_return fail(answer.error().within(name_));
        }
    }
}

task<result<std::optional<definition>>> registry_client::schema_with(std::int32_t id) {
    CO_TRY_ASSIGN(const json reply, co_await call("GET", fmt::format("/schemas/ids/{}", id)));
    if (reply.is_null()) {
        co_return std::nullopt;
    }
    CO_TRY_ASSIGN(definition content, definition::read(reply));
    co_return content;
}

task<result<std::vector<subject_version>>> registry_client::uses_of(std::int32_t id) {
    CO_TRY_ASSIGN(const json reply,
                  co_await call("GET", fmt::format("/schemas/ids/{}/versions?deleted=true", id)));
    std::vector<subject_version> uses;
    for (const json& each : reply) {
        uses.push_back({text_at(each, "subject").value_or(""), number_at(each, "version").value_or(0)});
    }
    std::ranges::sort(uses);
    co_return uses;
}

task<result<std::vector<std::string>>> registry_client::subjects() {
    CO_TRY_ASSIGN(const json reply, co_await call("GET", "/subjects?deleted=true"));
    std::vector<std::string> names;
    for (const json& each : reply) {
        if (each.is_string()) {
            names.push_back(each.get<std::string>());
        }
    }
    co_return names;
}

task<result<std::vector<std::int32_t>>> registry_client::versions(std::string subject, bool with_deleted) {
    CO_TRY_ASSIGN(const json reply, co_await call("GET", fmt::format("{}/versions?deleted={}",
                                                                     subject_path(subject), with_deleted)));
    std::vector<std::int32_t> numbers;
    for (const json& each : reply) {
        numbers.push_back(number_in(each).value_or(0));
    }
    std::ranges::sort(numbers);
    co_return numbers;
}

task<result<std::optional<registered_schema>>> registry_client::ask_for_version(std::string method,
                                                                                std::string path, json body) {
    CO_TRY_ASSIGN(const json reply,
                  co_await call(std::move(method), path + "?deleted=true", std::move(body)));
    if (reply.is_null()) {
        co_return std::nullopt;
    }
    const auto id = number_at(reply, "id");
    const auto number = number_at(reply, "version");
    if (!id || !number) {
        co_return fail(error_kind::malformed, "{} gives a version without its id or its number", name_);
    }
    CO_TRY_ASSIGN(definition content, definition::read(reply));
    co_return registered_schema{*id, *number, std::move(content)};
}

task<result<std::optional<registered_schema>>> registry_client::version(subject_version which) {
    return ask_for_version("GET", fmt::format("{}/versions/{}", subject_path(which.subject), which.version),
                           {});
}

task<result<std::optional<registered_schema>>> registry_client::look_up(const std::string& subject,
                                                                        const definition& content) {
    return ask_for_version("POST", subject_path(subject), content.to_json());
}

task<result<std::vector<dependency>>> registry_client::dependencies_of(definition content) {
    std::vector<dependency> all;
    std::set<reference> seen;
    CO_TRY(co_await gather(std::move(content), all, seen));
    co_return all;
}

task<result<>> registry_client::gather(definition content, std::vector<dependency>& into,
                                       std::set<reference>& seen) {
    for (const reference& each : content.references) {
        if (!seen.insert(each).second) {
            continue;
        }
        CO_TRY_ASSIGN(const auto found, co_await version({each.subject, each.version}));
        if (!found) {
            co_return fail(error_kind::not_found, "{} lacks version {} of {}, which a schema refers to",
                           name_, each.version, each.subject);
        }
        if (seen.size() > dependencies_max || found->content.text.size() > schema_bytes_max) {
            co_return fail(error_kind::too_large, "a schema refers to more than {} others, or to a huge one",
                           dependencies_max);
        }
        CO_TRY(co_await gather(found->content, into, seen));
        add_dependency(into, {each.name, found->content.text});
    }
    co_return {};
}

task<result<>> registry_client::add(std::string subject, registered_schema entry) {
    json body = entry.content.to_json();
    for (const auto& [key, number] : {std::pair{"id", entry.id}, {"version", entry.version}}) {
        if (number > 0) {
            body[key] = number;
        }
    }
    CO_TRY_ASSIGN(const json reply,
                  co_await call("POST", subject_path(subject) + "/versions", std::move(body)));
    const std::optional<std::int32_t> id = number_at(reply, "id");
    if (!id || (entry.id > 0 && id != entry.id)) {
        co_return fail(error_kind::refused, "{} has not stored a schema of {} as it was asked to", name_,
                       subject);
    }
    co_return {};
}

task<result<>> registry_client::soft_delete(subject_version which) {
    CO_TRY(
        co_await call("DELETE", fmt::format("{}/versions/{}", subject_path(which.subject), which.version)));
    co_return {};
}

task<result<std::optional<std::string>>> registry_client::compatibility(std::string subject) {
    CO_TRY_ASSIGN(const json reply, co_await call("GET", setting_path("config", subject)));
    co_return text_at(reply, "compatibilityLevel");
}

task<result<>> registry_client::set_compatibility(std::string subject, std::optional<std::string> level) {
    const json body = level ? json{{"compatibility", *level}} : json{};
    CO_TRY(co_await call(level ? "PUT" : "DELETE", setting_path("config", subject), body));
    co_return {};
}

task<result<std::optional<std::string>>> registry_client::mode(std::string subject) {
    CO_TRY_ASSIGN(const json reply, co_await call("GET", setting_path("mode", subject)));
    co_return text_at(reply, "mode");
}

// Without `force`, IMPORT is refused for a subject that has versions, and purges its deleted ones.
task<result<>> registry_client::set_mode(std::string subject, std::optional<std::string> mode) {
    const json body = mode ? json{{"mode", *mode}} : json{};
    CO_TRY(co_await call(mode ? "PUT" : "DELETE", setting_path("mode", subject) + (mode ? "?force=true" : ""),
                         body));
    co_return {};
}

}  // namespace ferry::schemas
