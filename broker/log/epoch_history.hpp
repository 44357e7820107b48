#pragma once

#include <string>
#include <vector>

#include "base/error.hpp"

namespace ferry::broker {

struct epoch_end {
    std::int32_t epoch = -1;
    std::int64_t end_offset = -1;

    friend bool operator==(const epoch_end&, const epoch_end&) = default;
};

// Where each leader epoch begins in a log. With it a reader finds out whether the log was cut (KIP-320).
class epoch_history {
public:
    // Does nothing unless the epoch is newer than all so far.
    void begin(std::int32_t epoch, std::int64_t offset);
    void forget_from(std::int64_t offset);
    void forget_before(std::int64_t offset);

    // The latest epoch that is not above `epoch`, and where it ends.
    [[nodiscard]] epoch_end end_of(std::int32_t epoch, std::int64_t log_end) const;
    // -1 before the first.
    [[nodiscard]] std::int32_t epoch_at(std::int64_t offset) const;

    // As in leader-epoch-checkpoint.
    [[nodiscard]] std::string encode() const;
    static result<epoch_history> decode(const std::string& contents);

private:
    struct entry {
        std::int32_t epoch = 0;
        std::int64_t start = 0;
    };

    std::vector<entry> entries_;
};

}  // namespace ferry::broker
