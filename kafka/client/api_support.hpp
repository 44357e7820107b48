#pragma once

#include <cstdint>
#include <map>

#include "kafka/wire/api_versions.hpp"

namespace ferry::kafka {

// The request versions that one broker accepts.
class api_support {
public:
    api_support() = default;
    explicit api_support(const wire::api_versions::response& offer);

    // The newest version that both sides know, up to `version_max`. Fails with `unsupported`.
    [[nodiscard]] result<std::int16_t> choose(const wire::message_info& api,
                                              std::int16_t version_max = wire::no_version) const;

private:
    std::map<std::int16_t, wire::api_versions::response_api> offered_;
};

}  // namespace ferry::kafka
