#pragma once

#include "checkpoint/acl_ledger.hpp"
#include "checkpoint/journal.pb.h"

namespace ferry::checkpoint {

void store(const acl_note& note, stored::Acls& out);
acl_note load(const stored::Acls& in);

}  // namespace ferry::checkpoint
