#pragma once

#include <string>

#include "kafka/client/cluster.hpp"
#include "kafka/wire/delete_topics.hpp"

namespace ferry::kafka {

// By its id where the broker can, so that a topic which has taken the name since is left alone.
inline task<result<>> delete_topic(cluster& kafka, std::string name, uuid id) {
    constexpr std::int16_t last_version_by_name = 5;
    const wire::delete_topics::request request{
        .topics = {{.name = std::nullopt, .topic_id = id}},
        .topic_names = {name},
        .timeout_ms = kafka.broker_timeout_ms(),
    };
    const call_options options{.version_max = id.known() ? wire::no_version : last_version_by_name};
    CO_TRY_ASSIGN(const auto reply, co_await kafka.ask_controller(request, options));
    for (const auto& outcome : reply.responses) {
        if (outcome.error_code != error_code::none) {
            co_return fail(to_error(outcome.error_code, outcome.error_message.value_or(""))
                               .within(fmt::format("{} did not delete {}", kafka.alias(), name)));
        }
    }
    co_return {};
}

}  // namespace ferry::kafka
