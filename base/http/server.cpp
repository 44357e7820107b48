#include "base/http/server.hpp"

#include <array>

#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/status.hpp>
#include <boost/beast/http/string_body.hpp>

#include "base/async/combinators.hpp"
#include "base/log.hpp"

namespace ferry::http {
namespace {

namespace beast = boost::beast::http;

task<result<request>> read_request(stream& client, std::size_t body_bytes_max) {
    beast::request_parser<beast::string_body> parser;
    parser.body_limit(body_bytes_max == 0 ? boost::none : boost::optional<std::uint64_t>{body_bytes_max});
    parser.eager(body_bytes_max > 0);
    const auto is_read = [&] { return body_bytes_max == 0 ? parser.is_header_done() : parser.is_done(); };
    parser.header_limit(request_bytes_max);
    std::string received;
    std::array<std::uint8_t, 4 * kib> block{};
    while (!is_read()) {
        CO_TRY_ASSIGN(const std::size_t count, co_await client.read_some(block));
        received += as_text(byte_view{block}.first(count));
        boost::system::error_code problem;
        received.erase(0, parser.put(boost::asio::const_buffer{received.data(), received.size()}, problem));
        if (problem == beast::error::body_limit) {
            co_return fail(error_kind::unsupported, "the request's body is over {} bytes", body_bytes_max);
        }
        if (problem == beast::error::header_limit || (!is_read() && received.size() > request_bytes_max)) {
            co_return fail(error_kind::too_large, "the request is over {} bytes", request_bytes_max);
        }
        if (problem && problem != beast::error::need_more && !is_read()) {
            co_return fail(error_kind::malformed, "this port speaks plain HTTP/1.1: {}", problem.message());
        }
    }
    const std::string target{parser.get().target()};
    const std::size_t mark = std::min(target.find('?'), target.size());
    co_return request{.method = std::string{parser.get().method_string()},
                      .path = target.substr(0, mark),
                      .authorization = std::string{parser.get()[beast::field::authorization]},
                      .query = target.substr(std::min(mark + 1, target.size())),
                      .content_type = std::string{parser.get()[beast::field::content_type]},
                      .body = std::move(parser.get().body())};
}

task<response> find_page(const routes& pages, const std::string& path) {
    if (const auto page = pages.find(path); page != pages.end()) {
        co_return co_await page->second();
    }
    response missing{.status = 404, .body = "no such page; these exist:\n"};
    for (const auto& [known, page] : pages) {
        missing.body += known + "\n";
    }
    co_return missing;
}

std::string head_of(const response& reply, bool is_page) {
    constexpr std::string_view challenges =
        "WWW-Authenticate: Bearer realm=\"ferry\"\r\nWWW-Authenticate: Basic realm=\"ferry\"\r\n";
    return fmt::format(
        "HTTP/1.1 {} {}\r\n"
        "Content-Type: {}\r\n"
        "Content-Length: {}\r\n"
        "{}"
        "Cache-Control: no-store\r\n"
        "X-Content-Type-Options: nosniff\r\n"
        "Content-Security-Policy: default-src 'none'; style-src 'self'; base-uri 'none'; form-action 'none'; "
        "frame-ancestors 'none'\r\n"
        "{}"
        "Connection: close\r\n\r\n",
        reply.status, std::string{beast::obsolete_reason(beast::int_to_status(reply.status))},
        reply.content_type, reply.body.size(), is_page ? "Allow: GET, HEAD\r\n" : "",
        reply.status == 401 ? challenges : "");
}

// Closing a socket that has unread bytes resets it, and the client may then never see the reply.
task<> discard_until_closed(stream& client) {
    std::array<std::uint8_t, 4 * kib> block{};
    for (std::size_t total = 0; total < 1 * mib; total += block.size()) {
        if (!co_await client.read_some(block)) {
            break;
        }
    }
}

}  // namespace

task<result<visitor>> guard::greet(std::unique_ptr<stream> plain) {
    co_return visitor{std::move(plain)};
}

task<response> guard::answer(const visitor& /*client*/, const request& /*asked*/, task<response> page) {
    return page;
}

server::server(event_loop& loop, std::unique_ptr<listener> door, routes pages, std::unique_ptr<guard> keeper)
    : loop_{loop},
      door_{std::move(door)},
      pages_{std::move(pages)},
      guard_{std::move(keeper)},
      closed_one_{loop},
      tasks_{loop} {
    tasks_.spawn(accept_all());
}

server::server(event_loop& loop, std::unique_ptr<listener> door, application served,
               std::unique_ptr<guard> keeper)
    : server{loop, std::move(door), routes{}, std::move(keeper)} {
    application_ = std::move(served);
}

task<> server::accept_all() {
    for (;;) {
        while (connections_ >= connections_max) {
            co_await closed_one_.wait();
        }
        result<std::unique_ptr<stream>> client = co_await door_->accept();
        if (!client) {
            log::warning("http: cannot accept a connection: {}", client.error().message);
            co_await loop_.sleep_for(1s);
            continue;
        }
        ++connections_;
        tasks_.spawn(serve(*std::move(client)));
    }
}

task<> server::serve(std::unique_ptr<stream> client) {
    co_await converse(std::move(client));
    --connections_;
    closed_one_.notify_all();
}

task<> server::converse(std::unique_ptr<stream> plain) {
    const instant deadline = loop_.now() + request_time_max;
    const auto greeted = co_await with_deadline(loop_, deadline, guard_->greet(std::move(plain)));
    if (!greeted || !*greeted) {
        log::debug("http: {}", greeted ? greeted->error().message : "no TLS handshake in time");
        co_return;
    }
    const visitor& client = **greeted;
    const auto asked = co_await with_deadline(loop_, deadline,
                                              read_request(*client.connection, application_.body_bytes_max));
    if (!asked || (!*asked && asked->error().kind == error_kind::unreachable)) {
        co_return;
    }
    co_await with_deadline(loop_, loop_.now() + reply_time_max, send_answer(client, *asked));
    if (!*asked || (*asked)->method != "GET") {
        co_await with_deadline(loop_, loop_.now() + 250ms, discard_until_closed(*client.connection));
    }
}

task<response> server::answer(const visitor& client, const result<request>& asked) {
    if (!asked) {
        const error_kind kind = asked.error().kind;
        co_return response{.status = kind == error_kind::too_large     ? 431U
                                     : kind == error_kind::unsupported ? 413U
                                                                       : 400U,
                           .body = asked.error().message + "\n"};
    }
    if (application_.answer) {
        co_return co_await guard_->answer(client, *asked, application_.answer(*asked));
    }
    if (asked->method != "GET" && asked->method != "HEAD") {
        co_return response{.status = 405, .body = "only GET and HEAD are served\n"};
    }
    co_return co_await guard_->answer(client, *asked, find_page(pages_, asked->path));
}

task<> server::send_answer(const visitor& client, const result<request>& asked) {
    const response reply = co_await answer(client, asked);
    const std::string head = head_of(reply, !application_.answer);
    const bool head_only = reply.body.empty() || (asked && asked->method == "HEAD");
    const std::array pieces{as_bytes(head), as_bytes(reply.body)};
    const result<> sent = co_await client.connection->write(std::span{pieces}.first(head_only ? 1 : 2));
    if (!sent) {
        log::debug("http: {}", sent.error().message);
    }
}

}  // namespace ferry::http
