#pragma once

#include <optional>
#include <string>

#include "base/config/references.hpp"
#include "base/io/environment.hpp"
#include "kafka/security/settings.hpp"

namespace ferry::kafka {

struct aws_credentials {
    std::string key_id;
    std::string secret_key;
    std::string session_token;
    std::optional<wall_time> expires;
};

// Fills what is empty from AWS's variables, in the order that AWS's own libraries use.
aws_settings with_aws_environment(aws_settings settings, const config::surroundings& around);

// The named profile of a shared credentials file.
result<aws_credentials> parse_aws_profile(std::string_view content, const std::string& profile);
// What a `credential_process` prints.
result<aws_credentials> parse_aws_process_output(std::string_view output);

// From the source that the completed settings name, or else from the environment. No metadata service is
// ever asked.
task<result<aws_credentials>> obtain_aws_credentials(environment& env, aws_settings settings);

}  // namespace ferry::kafka
