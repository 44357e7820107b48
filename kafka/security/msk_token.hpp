#pragma once

#include "kafka/security/aws_credentials.hpp"
#include "kafka/security/token_cache.hpp"

// Amazon MSK takes, as an OAUTHBEARER token, a URL that is presigned with AWS's Signature Version 4.
namespace ferry::kafka {

std::string sign_msk_token(const aws_credentials& credentials, const std::string& region, wall_time now);

task<result<bearer_token>> obtain_msk_token(environment& env, aws_settings settings);

}  // namespace ferry::kafka
