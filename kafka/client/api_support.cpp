#include "kafka/client/api_support.hpp"

#include <algorithm>

#include "kafka/wire/end_txn.hpp"
#include "kafka/wire/init_producer_id.hpp"
#include "kafka/wire/produce.hpp"

namespace ferry::kafka {
namespace {

// The definitions go further than this, for the broker's sake.
std::int16_t newest_for_client(const wire::message_info& api) {
    switch (api.key) {
        // Later versions switch to KIP-890's second protocol. One protocol serves every cluster from 2.8 on.
        case wire::produce::definition.key: return 11;
        case wire::end_txn::definition.key: return 3;
        case wire::init_producer_id::definition.key: return 4;
        default: return api.newest;
    }
}

// As Kafka's documentation spells it, so that it can be searched for.
std::string documented_name(const wire::message_info& api) {
    std::string name;
    bool begins_word = true;
    for (const char letter : api.name) {
        if (letter != '_') {
            name += begins_word ? static_cast<char>(letter - 'a' + 'A') : letter;
        }
        begins_word = letter == '_';
    }
    return name;
}

}  // namespace

api_support::api_support(const wire::api_versions::response& offer) {
    for (const auto& api : offer.api_keys) {
        offered_[api.api_key] = api;
    }
}

result<std::int16_t> api_support::choose(const wire::message_info& api, std::int16_t version_max) const {
    const auto found = offered_.find(api.key);
    if (found == offered_.end()) {
        return fail(error_kind::unsupported, "the broker does not offer the {} API", documented_name(api));
    }
    const auto& offer = found->second;
    const std::int16_t ours = std::min(newest_for_client(api), version_max);
    const std::int16_t version = std::min(ours, offer.max_version);
    if (version < std::max(api.oldest, offer.min_version)) {
        return fail(error_kind::unsupported,
                    "the broker offers {} versions {} to {}, and ferry needs {} to {}", documented_name(api),
                    offer.min_version, offer.max_version, api.oldest, ours);
    }
    return version;
}

}  // namespace ferry::kafka
