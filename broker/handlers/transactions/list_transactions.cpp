#include "kafka/wire/list_transactions.hpp"

#include <set>

#include <re2/re2.h>

#include "broker/handlers/coordinators.hpp"

namespace ferry::broker {
namespace {

bool is_transaction_state(std::string_view name) {
    // Kafka has two more, which it never lists.
    bool known = name == "PrepareEpochFence" || name == "Dead";
    for (std::int8_t phase = 0; phase <= std::to_underlying(transaction_phase::complete_abort); ++phase) {
        known = known || name == name_of(transaction_phase{phase});
    }
    return known;
}

task<wire::list_transactions::response> handle_list_transactions(
    coordinators& node, request_context& context, const wire::list_transactions::request& request) {
    const RE2 pattern{request.transactional_id_pattern.value_or(""), RE2::Quiet};
    if (!pattern.ok()) {
        co_return {.error_code = error_code::invalid_regular_expression};
    }
    const std::set<std::string, std::less<>> states(request.state_filters.begin(),
                                                    request.state_filters.end());
    const std::set<std::int64_t> producers(request.producer_id_filters.begin(),
                                           request.producer_id_filters.end());
    const wall_time now = node.context().loop.wall_now();
    const auto is_wanted = [&](const std::string& id, const transaction& state) {
        const std::int64_t age = to_millis(now - state.started.value_or(wall_time{}));
        return (states.empty() || states.contains(name_of(state.phase))) &&
               (producers.empty() || producers.contains(state.producer.id)) &&
               (request.duration_filter < 0 || age > request.duration_filter) &&
               (pattern.pattern().empty() || RE2::FullMatch(id, pattern));
    };

    wire::list_transactions::response response;
    std::ranges::remove_copy_if(states, std::back_inserter(response.unknown_state_filters),
                                is_transaction_state);
    const outcome<> listed = co_await node.transactions().for_each([&](const std::string& id,
                                                                       const transaction& state) {
        if (is_wanted(id, state) &&
            context.sender().may(acl_operation::describe, resource::transactional_id(id))) {
            response.transaction_states.push_back({id, state.producer.id, std::string{name_of(state.phase)}});
        }
    });
    co_return listed ? std::move(response)
                     : wire::list_transactions::response{.error_code = listed.error().code};
}

}  // namespace

void serve_list_transactions(handler_registry& handlers, coordinators& node) {
    handlers.add({.oldest = 0, .newest = 2}, node, handle_list_transactions);
}

}  // namespace ferry::broker
