#pragma once

#include <memory>
#include <optional>
#include <string>

#include "base/async/task.hpp"
#include "base/error.hpp"
#include "base/time.hpp"

namespace ferry::broker {

struct sasl_login {
    std::string user;
    std::optional<wall_time> expires;  // Of the credential, if it has an end.
};

struct sasl_step {
    std::string reply;
    std::optional<sasl_login> login;  // With the last reply.
};

// The server's side of one authentication.
class sasl_dialogue {
public:
    virtual ~sasl_dialogue() = default;

    // An error ends the dialogue. Its message goes to the audit log and not to the client, and has no secret.
    virtual task<result<sasl_step>> answer(std::string message) = 0;
};

class sasl_mechanism {
public:
    virtual ~sasl_mechanism() = default;

    virtual std::unique_ptr<sasl_dialogue> begin() = 0;
};

}  // namespace ferry::broker
