#pragma once

#include <memory>

#include "base/io/disk.hpp"

namespace ferry {

std::unique_ptr<disk> make_posix_disk();

}  // namespace ferry
