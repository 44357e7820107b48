#include "base/http/server.hpp"

#include <array>

#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/status.hpp>

#include "base/async/combinators.hpp"
#include "base/log.hpp"

namespace ferry::http {
namespace {

namespace beast = boost::beast::http;

struct request_line {
    beast::verb method;
    std::string path;
};

task<result<request_line>> read_request(stream& client) {
    beast::request_parser<beast::empty_body> parser;
    parser.header_limit(request_bytes_max);
    std::string received;
    std::array<std::uint8_t, 4 * kib> block{};
    while (!parser.is_header_done()) {
        CO_TRY_ASSIGN(const std::size_t count, co_await client.read_some(block));
        received += as_text(byte_view{block}.first(count));
        boost::system::error_code problem;
        received.erase(0, parser.put(boost::asio::const_buffer{received.data(), received.size()}, problem));
        if (problem == beast::error::header_limit) {
            co_return fail(error_kind::too_large, "the request is over {} bytes", request_bytes_max);
        }
        if (problem && problem != beast::error::need_more && !parser.is_header_done()) {
            co_return fail(error_kind::malformed, "this port speaks plain HTTP/1.1: {}", problem.message());
        }
    }
    const std::string target{parser.get().target()};
    co_return request_line{parser.get().method(), target.substr(0, target.find('?'))};
}

task<response> answer(const routes& pages, const result<request_line>& request) {
    if (!request) {
        co_return response{.status = request.error().kind == error_kind::too_large ? 431U : 400U,
                           .body = request.error().message + "\n"};
    }
    if (request->method != beast::verb::get && request->method != beast::verb::head) {
        co_return response{.status = 405, .body = "only GET and HEAD are served\n"};
    }
    if (const auto page = pages.find(request->path); page != pages.end()) {
        co_return co_await page->second();
    }
    response missing{.status = 404, .body = "no such page; these exist:\n"};
    for (const auto& [path, page] : pages) {
        missing.body += path + "\n";
    }
    co_return missing;
}

task<> send_answer(stream& client, const routes& pages, const result<request_line>& request) {
    const response reply = co_await answer(pages, request);
    const std::string head = fmt::format(
        "HTTP/1.1 {} {}\r\n"
        "Content-Type: {}\r\n"
        "Content-Length: {}\r\n"
        "Allow: GET, HEAD\r\n"
        "Cache-Control: no-store\r\n"
        "X-Content-Type-Options: nosniff\r\n"
        "Content-Security-Policy: default-src 'none'; style-src 'unsafe-inline'\r\n"
        "Connection: close\r\n\r\n",
        reply.status, std::string{beast::obsolete_reason(beast::int_to_status(reply.status))},
        reply.content_type, reply.body.size());
    const bool head_only = reply.body.empty() || (request && request->method == beast::verb::head);
    const std::array pieces{as_bytes(head), as_bytes(reply.body)};
    if (const result<> sent = co_await client.write(std::span{pieces}.first(head_only ? 1 : 2)); !sent) {
        log::debug("http: {}", sent.error().message);
    }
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

server::server(event_loop& loop, std::unique_ptr<listener> door, routes pages)
    : loop_{loop}, door_{std::move(door)}, pages_{std::move(pages)}, closed_one_{loop}, tasks_{loop} {
    tasks_.spawn(accept_all());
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
    co_await converse(*client);
    --connections_;
    closed_one_.notify_all();
}

task<> server::converse(stream& client) {
    const auto request = co_await with_deadline(loop_, loop_.now() + request_time_max, read_request(client));
    if (!request || (!*request && request->error().kind == error_kind::unreachable)) {
        co_return;
    }
    co_await with_deadline(loop_, loop_.now() + reply_time_max, send_answer(client, pages_, *request));
    if (!*request || (*request)->method != beast::verb::get) {
        co_await with_deadline(loop_, loop_.now() + 250ms, discard_until_closed(client));
    }
}

}  // namespace ferry::http
