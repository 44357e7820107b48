#pragma once

#include <memory>

#include "base/io/network.hpp"

namespace ferry {

class system_loop;

std::unique_ptr<network> make_tcp_network(system_loop& loop);

}  // namespace ferry
