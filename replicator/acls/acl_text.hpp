#pragma once

#include <string>
#include <string_view>

#include "kafka/wire/acl.hpp"

namespace ferry::replicator {

// As kafka-acls spells it.
std::string_view keyword_of(kafka::acl_operation operation);
// Its option for the resource, without the dashes.
std::string_view keyword_of(kafka::acl_resource resource);

// "allow User:ann Read on topic orders*"
std::string text_of(const kafka::acl& entry);

}  // namespace ferry::replicator
