#include <array>

#include <gmock/gmock.h>

#include "base/async/combinators.hpp"
#include "base/http/server.hpp"
#include "base/system/system_environment.hpp"
#include "tests/support/result_matchers.hpp"

namespace ferry::test {
namespace {

using testing::EndsWith;
using testing::StartsWith;

class http_server : public testing::Test {
protected:
    static task<http::response> greet() { co_return http::response{.body = "hello"}; }

    std::unique_ptr<stream> connect() { return block_on(env.loop, env.net.connect(server.local())).value(); }

    void send(stream& client, std::string_view text) {
        const std::array pieces{as_bytes(text)};
        ASSERT_THAT(block_on(env.loop, client.write(pieces)), succeeds());
    }

    std::string reply_on(stream& client) {
        std::string reply;
        std::array<std::uint8_t, 512> block{};
        while (const auto count = block_on(env.loop, client.read_some(block))) {
            reply += as_text(byte_view{block}.first(*count));
        }
        return reply;
    }

    std::string exchange(std::string_view request) {
        const auto client = connect();
        send(*client, request);
        return reply_on(*client);
    }

    system_environment system;
    environment& env = system.env();
    http::server server{env.loop, env.net.listen({"127.0.0.1", 0}).value(), {{"/greeting", greet}}};
};

TEST_F(http_server, serves_a_page_whatever_the_query) {
    EXPECT_THAT(exchange("GET /greeting?x=1 HTTP/1.1\r\nHost: a\r\n\r\n"),
                AllOf(StartsWith("HTTP/1.1 200 OK\r\n"), EndsWith("\r\n\r\nhello")));
}

TEST_F(http_server, head_has_the_length_and_no_body) {
    EXPECT_THAT(exchange("HEAD /greeting HTTP/1.0\r\n\r\n"),
                AllOf(testing::HasSubstr("Content-Length: 5\r\n"), EndsWith("\r\n\r\n")));
}

TEST_F(http_server, what_it_cannot_serve_gets_the_matching_status) {
    EXPECT_THAT(exchange("GET /other HTTP/1.1\r\n\r\n"),
                AllOf(StartsWith("HTTP/1.1 404"), EndsWith("/greeting\n")));
    EXPECT_THAT(exchange("POST /greeting HTTP/1.1\r\nContent-Length: 2\r\n\r\nhi"),
                StartsWith("HTTP/1.1 405"));
    EXPECT_THAT(exchange("PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"), StartsWith("HTTP/1.1 400"));
    EXPECT_THAT(exchange("GET /" + std::string(http::request_bytes_max, 'a')), StartsWith("HTTP/1.1 431"));
}

TEST_F(http_server, a_slow_client_holds_up_nobody_and_is_served_in_the_end) {
    const auto slow = connect();
    send(*slow, "GET /gree");
    EXPECT_THAT(exchange("GET /greeting HTTP/1.1\r\n\r\n"), EndsWith("hello"));
    send(*slow, "ting HTTP/1.1\r\n\r\n");
    EXPECT_THAT(reply_on(*slow), EndsWith("hello"));
}

TEST_F(http_server, a_client_beyond_the_limit_waits_for_a_free_place) {
    std::vector<std::unique_ptr<stream>> idle(http::connections_max);
    std::ranges::generate(idle, [this] { return connect(); });
    const auto late = connect();
    send(*late, "GET /greeting HTTP/1.1\r\n\r\n");
    std::array<std::uint8_t, 1> first{};
    EXPECT_FALSE(block_on(env.loop, with_deadline(env.loop, env.loop.now() + 50ms, late->read_some(first))));
    idle.pop_back();
    EXPECT_THAT(reply_on(*late), EndsWith("hello"));
}

}  // namespace
}  // namespace ferry::test
