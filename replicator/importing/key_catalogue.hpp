#pragma once

#include <optional>
#include <string>

#include "replicator/importing/setting.hpp"

namespace ferry::replicator::importing {

// Why a key that was not used has no effect. Nothing if MirrorMaker 2 does not know it either.
std::optional<std::string> reason_for_idleness(const setting& unused);

// What may have been meant by an unknown key, or nothing.
std::string advice_for(const setting& unknown);

}  // namespace ferry::replicator::importing
