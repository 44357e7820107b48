#include "broker/server/handler_registry.hpp"

#include "base/invariant.hpp"

namespace ferry::broker {

const handler_registry::entry* handler_registry::find(std::int16_t key) const {
    const auto found = entries_.find(key);
    return found == entries_.end() ? nullptr : &found->second;
}

void handler_registry::insert(entry added) {
    INVARIANT(added.api->has(added.options.oldest) && added.api->has(added.options.newest),
              "a handler claims a version that its definition lacks");
    const std::int16_t key = added.api->key;
    const bool is_new = entries_.emplace(key, std::move(added)).second;
    INVARIANT(is_new, "two handlers for one API");
}

}  // namespace ferry::broker
