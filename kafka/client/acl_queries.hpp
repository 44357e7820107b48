#pragma once

#include <vector>

#include "kafka/client/cluster.hpp"
#include "kafka/wire/acl.hpp"

// Each call makes one attempt. Creating and deleting are safe to repeat.
namespace ferry::kafka {

// Fails with `unsupported` on a cluster that has no authorizer.
task<result<std::vector<acl>>> describe_acls(cluster& kafka, acl_resource kind = acl_resource::any);

// A cluster that does not tell gets the benefit of the doubt.
task<bool> may_change_acls(cluster& kafka);

// After a failure, some of the entries may have been changed.
task<result<>> create_acls(cluster& kafka, std::vector<acl> entries);
task<result<>> delete_acls(cluster& kafka, std::vector<acl> entries);

}  // namespace ferry::kafka
