#pragma once

#include <functional>
#include <optional>
#include <string>

#include "base/async/async_mutex.hpp"
#include "base/error.hpp"

namespace ferry::kafka {

struct bearer_token {
    std::string text;
    duration lifetime{};  // From when it was asked for.
};

// Asks for a new token when half of the last one's life is over. While that fails, the last one serves until
// it expires.
class token_cache {
public:
    // Between requests to the provider, however many connections are trying.
    static constexpr duration request_pause_min = 1s;

    token_cache(event_loop& loop, std::function<task<result<bearer_token>>()> request)
        : loop_{loop}, request_{std::move(request)}, asking_{loop} {}

    task<result<std::string>> current();
    // The broker did not take the token, so the next one is new.
    void distrust() { renew_at_ = {}; }

private:
    event_loop& loop_;
    std::function<task<result<bearer_token>>()> request_;
    async_mutex asking_;
    std::string token_;
    std::optional<error> failure_;  // Of the last request.
    instant renew_at_;
    instant expires_at_;
    instant next_request_;
};

}  // namespace ferry::kafka
