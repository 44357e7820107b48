#include "broker/security/oauth/key_source.hpp"

#include "base/async/cross_thread.hpp"
#include "base/config/references.hpp"
#include "base/log.hpp"
#include "kafka/security/http_client.hpp"

namespace ferry::broker {

key_source::key_source(environment& env, key_source_settings settings)
    : env_{env}, settings_{std::move(settings)}, wanted_{env.loop}, ended_{env.loop}, reading_{env.loop} {
    reading_.spawn(keep_reading());
}

task<> key_source::refresh() {
    const std::uint64_t awaited = read_wanted_ = reads_begun_ + 1;
    wanted_.notify_all();
    while (reads_ended_ < awaited) {
        co_await ended_.wait();
    }
}

task<> key_source::keep_reading() {
    for (std::string last_problem;;) {
        ++reads_begun_;
        result<std::vector<signing_key>> found = co_await read();
        const std::string problem = found ? "" : found.error().message;
        if (found) {
            keys_ = *std::move(found);
        } else if (problem != last_problem) {
            log::warning("cannot read oauth.jwks, so tokens are checked against the {} keys read before: {}",
                         keys_.size(), problem);
        }
        last_problem = problem;
        ++reads_ended_;
        ended_.notify_all();

        co_await env_.loop.sleep_for(pause_min);
        if (read_wanted_ <= reads_begun_) {
            co_await wanted_.wait_for(settings_.refresh - pause_min);
        }
    }
}

task<result<std::vector<signing_key>>> key_source::read() {
    if (!settings_.is_url()) {
        CO_TRY_ASSIGN(const std::string text, co_await run_blocking(env_.loop, [path = settings_.location] {
                          return config::process_surroundings().file(path);
                      }));
        co_return parse_key_set(text);
    }
    CO_TRY_ASSIGN(const kafka::http_reply reply,
                  co_await kafka::fetch_url(env_, {.url = settings_.location, .ca_file = settings_.ca_file}));
    if (reply.status != 200) {
        co_return fail(error_kind::refused, "the server answers with HTTP status {}", reply.status);
    }
    co_return parse_key_set(reply.body);
}

}  // namespace ferry::broker
