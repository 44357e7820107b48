#include "broker/registry/service.hpp"

#include <mutex>

#include "base/async/async_mutex.hpp"
#include "base/async/backoff.hpp"
#include "base/async/cross_thread.hpp"
#include "base/text/base64.hpp"
#include "broker/registry/api.hpp"
#include "broker/registry/schema_log.hpp"
#include "kafka/security/scram_hash.hpp"
#include "kafka/security/tls_server.hpp"

namespace ferry::broker::registry {
namespace {

// A schema of the largest size, with every character escaped once.
constexpr std::size_t registry_body_bytes_max = 3 * schemas::schema_bytes_max;
constexpr duration store_patience = 8s;

using user_list = std::map<std::string, config::secret>;

bool is_user(const user_list& users, std::string_view authorization) {
    const std::string given =
        authorization.starts_with("Basic ") ? from_base64(authorization.substr(6)).value_or("") : "";
    const std::size_t colon = given.find(':');
    const auto user = colon == std::string::npos ? users.end() : users.find(given.substr(0, colon));
    if (user == users.end()) {
        return false;
    }
    const result<std::string> password = user->second.reveal();
    return password && kafka::same_secret(*password, given.substr(colon + 1));
}

class registry_guard final : public http::guard {
public:
    registry_guard(event_loop& loop, std::shared_ptr<kafka::tls_server> tls, user_list users)
        : loop_{loop}, tls_{std::move(tls)}, users_{std::move(users)}, reloading_{loop} {
        if (tls_) {
            reloading_.spawn(tls_->keep_fresh(loop));
        }
    }

    task<result<http::visitor>> greet(std::unique_ptr<stream> plain) override {
        if (tls_) {
            CO_TRY_ASSIGN(kafka::accepted_tls accepted, co_await tls_->accept(std::move(plain)));
            plain = std::move(accepted.secured);
        }
        co_return http::visitor{std::move(plain)};
    }

    task<http::response> answer(const http::visitor& /*client*/, const http::request& asked,
                                task<http::response> page) override {
        if (!users_.empty() && !co_await run_blocking(loop_, [users = users_, proof = asked.authorization] {
                return is_user(users, proof);
            })) {
            co_return api_error{api_code::unauthorized, "Give a user's name and password"}.response();
        }
        co_return co_await page;
    }

private:
    event_loop& loop_;
    std::shared_ptr<kafka::tls_server> tls_;
    user_list users_;
    task_group reloading_;
};

// Parsing and comparing schemas must not hold up the broker's loop.
struct guarded_catalog {
    std::mutex lock;
    catalog held;
};

class registry_desk {
public:
    registry_desk(environment& env, kafka::cluster_settings store)
        : env_{env}, log_{env, std::move(store)}, turn_{env.loop} {}

    task<http::response> answer(http::request asked) {
        const auto alone = co_await turn_.lock();
        const instant deadline = env_.loop.now() + store_patience;
        for (backoff pauses{5ms, 500ms};; co_await env_.loop.sleep_for(pauses.next(env_.random))) {
            result<http::response> reply = co_await attempt(asked);
            if (reply) {
                co_return *std::move(reply);
            }
            if (env_.loop.now() >= deadline || reply.error().kind == error_kind::denied) {
                co_return api_error{api_code::store_failed, "The topic _schemas: " + reply.error().message}
                    .response();
            }
        }
    }

private:
    task<result<http::response>> attempt(http::request asked) {
        CO_TRY_ASSIGN(const std::vector<change> news, co_await log_.read_on());
        if (!news.empty()) {
            const std::lock_guard alone{catalog_->lock};
            for (const change& each : news) {
                catalog_->held.apply(each);
            }
        }
        auto made = co_await run_blocking(env_.loop, [shared = catalog_, asked = std::move(asked)] {
            const std::lock_guard alone{shared->lock};
            return decide(shared->held, asked);
        });
        if (!made) {
            co_return made.error().response();
        }
        if (!made->changes.empty()) {
            CO_TRY_ASSIGN(const bool counts, co_await log_.append(std::move(made->changes)));
            if (!counts) {
                co_return fail(error_kind::in_use, "other nodes keep writing it");
            }
        }
        co_return http::response{200, std::string{schemas::registry_content_type},
                                 made->raw_reply.value_or(schemas::text_of(made->reply))};
    }

    environment& env_;
    schema_log log_;
    async_mutex turn_;
    std::shared_ptr<guarded_catalog> catalog_ = std::make_shared<guarded_catalog>();
};

}  // namespace

result<std::unique_ptr<http::server>> serve(environment& env, std::unique_ptr<listener> entrance,
                                            const settings& chosen) {
    std::shared_ptr<kafka::tls_server> tls;
    if (chosen.tls) {
        using enum kafka::client_certificates;
        auto made = kafka::tls_server::create({*chosen.tls, chosen.tls->ca_file.empty() ? none : required});
        if (!made) {
            return fail(made.error().within("registry.tls"));
        }
        tls = *std::move(made);
    }
    const auto desk = std::make_shared<registry_desk>(env, chosen.store);
    http::application api{[desk](const http::request& asked) { return desk->answer(asked); },
                          registry_body_bytes_max};
    return std::make_unique<http::server>(
        env.loop, std::move(entrance), std::move(api),
        std::make_unique<registry_guard>(env.loop, std::move(tls), chosen.users));
}

}  // namespace ferry::broker::registry
