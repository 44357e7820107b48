#pragma once

#include <string>

#include <google/protobuf/message.h>

namespace ferry::replicator {

// The message on one line, for scripts. Protobuf's own printer quotes 64-bit numbers and leaves out what is
// absent. Here numbers are numbers, every field is there, and an absent one is null.
std::string json_text(const google::protobuf::Message& message);

}  // namespace ferry::replicator
