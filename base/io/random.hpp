#pragma once

#include <cstdint>

#include "base/bytes.hpp"

namespace ferry {

// The system's source is fit for nonces and salts; a simulation's is seeded.
class random_source {
public:
    virtual ~random_source() = default;

    virtual void fill(byte_span bytes) = 0;

    std::uint64_t next() {
        std::uint64_t value = 0;
        fill({reinterpret_cast<std::uint8_t*>(&value), sizeof value});
        return value;
    }

    std::uint64_t below(std::uint64_t bound) { return next() % bound; }
};

}  // namespace ferry
