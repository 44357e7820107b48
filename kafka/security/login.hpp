#pragma once

#include <memory>
#include <string>

#include "base/io/environment.hpp"
#include "kafka/security/sasl.hpp"
#include "kafka/security/token_cache.hpp"

namespace ferry::kafka {

class kerberos_client;

// Who ferry is to one cluster, on one event loop. It reads secrets when they are needed, and keeps tokens and
// tickets for the next connection. Nothing here blocks the loop.
class login {
public:
    static constexpr duration kdc_time_max = 10s;

    login(environment& env, sasl_settings settings);

    [[nodiscard]] std::string_view mechanism_name() const { return name_of(settings_.mechanism); }

    // Gets the token or ticket that serves for every broker.
    task<result<>> prepare();
    task<result<std::shared_ptr<sasl_exchange>>> begin(std::string host);
    // Drops what was kept, and adds the next step to the broker's words.
    error note_refusal(std::string_view words);

private:
    task<result<bearer_token>> obtain_token();
    template <class Call>
    task<std::invoke_result_t<Call, kerberos_client&>> ask_kerberos(Call call);

    environment& env_;
    sasl_settings settings_;
    token_cache tokens_;
    std::shared_ptr<kerberos_client> kerberos_;
    async_mutex kerberos_turn_;
    bool tickets_refused_ = false;
};

}  // namespace ferry::kafka
