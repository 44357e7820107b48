#pragma once

#include <map>
#include <string>
#include <string_view>

#include "base/error.hpp"

namespace ferry::replicator {

struct jaas_entry {
    std::string module;
    std::map<std::string, std::string> options;
};

// The value of a Java client's sasl.jaas.config. A ${reference} may stand in place of a quoted value. An
// error quotes nothing of the text.
result<jaas_entry> parse_jaas(std::string_view text);

}  // namespace ferry::replicator
