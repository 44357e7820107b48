#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "base/async/task_group.hpp"
#include "base/io/network.hpp"

namespace ferry::http {

// When this many are open, further clients wait in the listener's queue.
inline constexpr std::size_t connections_max = 128;
inline constexpr std::size_t request_bytes_max = 16 * kib;
inline constexpr duration request_time_max = 5s;
inline constexpr duration reply_time_max = 30s;

inline constexpr std::string_view metrics_content_type = "text/plain; version=0.0.4; charset=utf-8";

struct response {
    unsigned status = 200;
    std::string content_type = "text/plain; charset=utf-8";
    std::string body;
};

// By path, without the query.
using routes = std::map<std::string, std::function<task<response>()>, std::less<>>;

struct request {
    std::string method;
    std::string path;
    std::string authorization;
    std::string query;
    std::string content_type;
    std::string body;
};

// Takes any method and path.
struct application {
    std::function<task<response>(const request&)> answer;
    std::size_t body_bytes_max = 0;
};

struct visitor {
    std::unique_ptr<stream> connection;
    std::optional<std::string> subject;  // Of its certificate.
};

// Stands between a server's clients and its pages. This one lets everybody through.
class guard {
public:
    virtual ~guard() = default;

    // Comes before the request is read.
    virtual task<result<visitor>> greet(std::unique_ptr<stream> plain);
    // `page` has not been started.
    virtual task<response> answer(const visitor& client, const request& asked, task<response> page);
};

// Answers one request a connection, until it is destroyed. Pages are for GET and HEAD.
class server {
public:
    server(event_loop& loop, std::unique_ptr<listener> door, routes pages,
           std::unique_ptr<guard> keeper = std::make_unique<guard>());

    server(event_loop& loop, std::unique_ptr<listener> door, application served,
           std::unique_ptr<guard> keeper);

    [[nodiscard]] address local() const { return door_->local(); }

private:
    task<> accept_all();
    task<> serve(std::unique_ptr<stream> client);
    task<> converse(std::unique_ptr<stream> plain);
    task<response> answer(const visitor& client, const result<request>& asked);
    task<> send_answer(const visitor& client, const result<request>& asked);

    event_loop& loop_;
    std::unique_ptr<listener> door_;
    routes pages_;
    application application_;
    std::unique_ptr<guard> guard_;
    std::size_t connections_ = 0;
    condition closed_one_;
    task_group tasks_;
};

}  // namespace ferry::http
