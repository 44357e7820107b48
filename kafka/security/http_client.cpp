#include "kafka/security/http_client.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>

#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>

#include "base/async/combinators.hpp"
#include "base/async/cross_thread.hpp"
#include "kafka/security/tls.hpp"

namespace ferry::kafka {
namespace {

constexpr std::uint32_t http_head_bytes_max = 64 * kib;

std::string http_request_text(const web_address& url, const http_request& request) {
    const std::string body = request.form ? url_encoded(*request.form) : request.body;
    const std::string_view usual_method = request.form ? "POST" : "GET";
    std::string text =
        fmt::format("{} {} HTTP/1.1\r\nHost: {}\r\nUser-Agent: ferry\r\nConnection: close\r\n",
                    request.method.empty() ? usual_method : request.method, url.target, url.authority);
    if (!request.authorization.empty()) {
        text += fmt::format("Authorization: {}\r\n", request.authorization);
    }
    if (request.form || !body.empty()) {
        text += fmt::format("Content-Type: {}\r\nContent-Length: {}\r\n",
                            request.form ? "application/x-www-form-urlencoded" : request.content_type,
                            body.size());
    }
    return text + "\r\n" + body;
}

task<result<http_reply>> read_http_reply(stream& server, std::size_t bytes_max) {
    namespace beast = boost::beast::http;
    beast::response_parser<beast::string_body> parser;
    parser.header_limit(http_head_bytes_max);
    parser.body_limit(bytes_max);
    std::string received;
    std::array<std::uint8_t, 16 * kib> block{};
    while (!parser.is_done()) {
        boost::system::error_code problem;
        if (!received.empty()) {
            received.erase(0,
                           parser.put(boost::asio::const_buffer{received.data(), received.size()}, problem));
        }
        if ((problem && problem != beast::error::need_more) || received.size() > bytes_max) {
            co_return fail(error_kind::malformed, "the reply is not HTTP, or is over {} bytes ({})",
                           bytes_max, problem.message());
        }
        if (parser.is_done() || (!problem && !received.empty())) {
            continue;
        }
        const result<std::size_t> count = co_await server.read_some(block);
        if (!count && parser.is_header_done() && parser.need_eof()) {
            break;
        }
        CO_TRY(count);
        received += as_text(byte_view{block}.first(*count));
    }
    co_return http_reply{parser.get().result_int(), std::move(parser.get().body())};
}

task<result<http_reply>> converse_over_http(environment& env, const web_address& url,
                                            const http_request& request) {
    CO_TRY_ASSIGN(auto server, co_await env.net.connect(url.server));
    if (url.secure) {
        std::shared_ptr<const tls_client> tls = request.tls;
        if (!tls) {
            CO_TRY_ASSIGN(tls, co_await run_blocking(env.loop, [ca_file = request.ca_file] {
                              return tls_client::create({.ca_file = ca_file});
                          }));
        }
        auto secured = co_await tls->secure(std::move(server), url.server.host);
        if (!secured) {
            // Only the cause. The advice that follows it is about a cluster's settings.
            const std::string& message = secured.error().message;
            co_return fail(secured.error().kind, "{}", message.substr(0, message.find(". ")));
        }
        server = *std::move(secured);
    }
    const std::string text = http_request_text(url, request);
    const byte_view piece = as_bytes(text);
    CO_TRY(co_await server->write({&piece, 1}));
    co_return co_await read_http_reply(*server, request.reply_bytes_max);
}

}  // namespace

result<web_address> web_address::parse(std::string_view url) {
    const error bad{error_kind::invalid, "expected a URL like https://HOST/PATH, without a user or spaces"};
    const bool secure = url.starts_with("https://");
    if ((!secure && !url.starts_with("http://")) ||
        !std::ranges::all_of(url, [](unsigned char each) { return std::isgraph(each) != 0; })) {
        return fail(bad);
    }
    url = url.substr(0, url.find('#')).substr(url.find("//") + 2);
    const std::string authority{url.substr(0, url.find_first_of("/?"))};
    const std::string_view target = url.substr(authority.size());
    const bool has_port = authority.contains(':') && !authority.ends_with(']');
    const result<address> server =
        address::parse(has_port ? authority : authority + (secure ? ":443" : ":80"));
    if (!server || authority.contains('@')) {
        return fail(bad);
    }
    return web_address{secure, *server, authority,
                       fmt::format("{}{}", target.starts_with('/') ? "" : "/", target)};
}

std::string url_encoded(std::string_view text) {
    std::string encoded;
    for (const char each : text) {
        const auto byte = static_cast<unsigned char>(each);
        const bool unreserved = std::isalnum(byte) != 0 || std::string_view{"-._~"}.contains(each);
        encoded += unreserved ? std::string{each} : fmt::format("%{:02X}", byte);
    }
    return encoded;
}

std::string url_encoded(const form_fields& fields) {
    std::string encoded;
    for (const auto& [name, value] : fields) {
        encoded += fmt::format("{}{}={}", encoded.empty() ? "" : "&", url_encoded(name), url_encoded(value));
    }
    return encoded;
}

std::string url_decoded(std::string_view text) {
    std::string decoded;
    for (std::size_t at = 0; at < text.size(); ++at) {
        std::uint8_t byte = 0;
        const char* const digits = text.data() + at + 1;
        const bool is_escape = text[at] == '%' && at + 2 < text.size() &&
                               std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2;
        decoded += is_escape ? static_cast<char>(byte) : text[at];
        at += is_escape ? 2 : 0;
    }
    return decoded;
}

task<result<http_reply>> fetch_url(environment& env, http_request request) {
    CO_TRY_ASSIGN(const web_address url, web_address::parse(request.url));
    auto reply = co_await with_deadline(env.loop, env.loop.now() + request.timeout,
                                        converse_over_http(env, url, request));
    if (!reply) {
        co_return fail(error_kind::timed_out, "{}: no answer after {:.0f} s", url.authority,
                       to_seconds(request.timeout));
    }
    co_return *reply ? std::move(*reply) : fail(reply->error().within(url.authority));
}

}  // namespace ferry::kafka
