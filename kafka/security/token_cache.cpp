#include "kafka/security/token_cache.hpp"

#include "base/log.hpp"

namespace ferry::kafka {

task<result<std::string>> token_cache::current() {
    const auto turn = co_await asking_.lock();
    if (const instant began = loop_.now(); began >= renew_at_ && began >= next_request_) {
        result<bearer_token> fresh = co_await request_();
        next_request_ = loop_.now() + request_pause_min;
        if (fresh) {
            token_ = std::move(fresh->text);
            renew_at_ = began + fresh->lifetime / 2;
            expires_at_ = began + fresh->lifetime;
            failure_.reset();
        } else {
            if (!failure_ && loop_.now() < expires_at_) {
                log::warning("the token in use expires in {:.0f} s, and there is no new one: {}",
                             to_seconds(expires_at_ - loop_.now()), fresh.error().message);
            }
            failure_ = fresh.error();
        }
    }
    if (failure_ && loop_.now() >= expires_at_) {
        co_return fail(*failure_);
    }
    co_return token_;
}

}  // namespace ferry::kafka
