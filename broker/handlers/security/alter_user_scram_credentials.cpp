#include "kafka/wire/alter_user_scram_credentials.hpp"

#include "broker/handlers/topic_services.hpp"
#include "broker/security/sasl/scram.hpp"

namespace ferry::broker {
namespace {

constexpr std::size_t scram_user_bytes_max = 1024;

template <class Asked>
outcome<scram_change> to_scram_change(const Asked& asked) {
    scram_change change{asked.name, scram_mechanism{asked.mechanism}};
    if (asked.name.empty() || asked.name.size() > scram_user_bytes_max) {
        return refuse(error_code::unacceptable_credential, "A user's name must have 1 to {} bytes.",
                      scram_user_bytes_max);
    }
    if (change.mechanism != scram_mechanism::sha_256 && change.mechanism != scram_mechanism::sha_512) {
        return refuse(error_code::unsupported_sasl_mechanism, "The SCRAM mechanism is unknown.");
    }
    if constexpr (requires { asked.salt; }) {
        TRY_ASSIGN(change.credential,
                   make_scram_credential(change.mechanism, asked.iterations, as_text(asked.salt.view()),
                                         as_text(asked.salted_password.view())));
    }
    return change;
}

std::map<std::string, outcome<scram_change>> scram_changes_by_user(
    const wire::alter_user_scram_credentials::request& request) {
    std::map<std::string, outcome<scram_change>> changes;
    const auto take = [&](const auto& asked) {
        if (const auto [place, is_new] = changes.emplace(asked.name, to_scram_change(asked));
            !is_new && place->second) {
            place->second =
                refuse(error_code::duplicate_resource, "One request can change a user only once.");
        }
    };
    std::ranges::for_each(request.deletions, take);
    std::ranges::for_each(request.upsertions, take);
    return changes;
}

task<outcome<>> alter_one_scram_user(topic_services& node, caller sender,
                                     const outcome<scram_change>& change) {
    CO_TRY(sender.needs(acl_operation::alter, resource::cluster()));
    CO_TRY(change);
    CO_TRY(co_await node.cluster.carry_out(*change));
    sender.changed(fmt::format("{} the {} password of {}", change->credential ? "set" : "deleted",
                               name_of(change->mechanism), change->user));
    co_return {};
}

task<wire::alter_user_scram_credentials::response> handle_alter_user_scram_credentials(
    topic_services& node, request_context& context,
    const wire::alter_user_scram_credentials::request& request) {
    wire::alter_user_scram_credentials::response reply;
    for (const auto& [user, change] : scram_changes_by_user(request)) {
        const outcome<> altered = co_await alter_one_scram_user(node, context.sender(), change);
        put_outcome(reply.results.emplace_back(user), altered);
    }
    co_return reply;
}

}  // namespace

void serve_alter_user_scram_credentials(handler_registry& handlers, topic_services& node) {
    handlers.add({.oldest = 0, .newest = 0}, node, handle_alter_user_scram_credentials);
}

}  // namespace ferry::broker
