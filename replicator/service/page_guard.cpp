#include "replicator/service/page_guard.hpp"

#include "base/log.hpp"
#include "kafka/security/tls_server.hpp"
#include "replicator/service/gatekeeper.hpp"

namespace ferry::replicator {
namespace {

class page_guard final : public http::guard {
public:
    page_guard(event_loop& loop, std::shared_ptr<kafka::tls_server> tls, std::vector<known_caller> callers)
        : tls_{std::move(tls)}, gate_{loop, std::move(callers)}, reloading_{loop} {
        if (tls_) {
            reloading_.spawn(tls_->keep_fresh(loop));
        }
    }

    task<result<http::visitor>> greet(std::unique_ptr<stream> plain) override {
        if (!tls_) {
            co_return http::visitor{std::move(plain)};
        }
        CO_TRY_ASSIGN(kafka::accepted_tls accepted, co_await tls_->accept(std::move(plain)));
        co_return http::visitor{std::move(accepted.secured), std::move(accepted.subject)};
    }

    task<http::response> answer(const http::visitor& client, const http::request& asked,
                                task<http::response> page) override {
        const caller_proof proof{client.connection->peer().text(), asked.authorization, client.subject};
        const result<std::string> caller = gate_.admit(proof, caller_role::read);
        if (caller) {
            co_return co_await page;
        }
        if (asked.path == "/livez" || asked.path == "/readyz" || asked.path == "/healthz") {
            const unsigned status = (co_await page).status;
            co_return http::response{.status = status, .body = status == 200 ? "ok\n" : "failing\n"};
        }
        log::warning("http: refused {}: {}", client.connection->peer().host, caller.error().message);
        co_return http::response{.status = 401, .body = caller.error().message + "\n"};
    }

private:
    std::shared_ptr<kafka::tls_server> tls_;
    gatekeeper gate_;
    task_group reloading_;
};

}  // namespace

result<std::unique_ptr<http::guard>> guard_pages(event_loop& loop, const access_settings& access) {
    std::shared_ptr<kafka::tls_server> tls;
    if (access.tls) {
        using enum kafka::client_certificates;
        auto made = kafka::tls_server::create({*access.tls, access.tls->ca_file.empty() ? none : optional});
        if (!made) {
            return fail(made.error().within("http.tls"));
        }
        tls = *std::move(made);
    }
    return std::make_unique<page_guard>(loop, std::move(tls), access.callers);
}

}  // namespace ferry::replicator
