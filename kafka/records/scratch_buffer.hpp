#pragma once

#include <algorithm>
#include <memory>

#include "base/bytes.hpp"

namespace ferry::kafka {

// A growing buffer that is filled again and again. Unlike a vector, it does not zero what it hands out.
class scratch_buffer {
public:
    // One huge batch must not pin its memory for ever.
    static constexpr std::size_t kept_bytes_max = 8 * mib;

    // Room for `count` more bytes, which count as written only after extend().
    std::uint8_t* room(std::size_t count) {
        if (count > spare() || !memory_) {
            grow(size_ + count);
        }
        return memory_.get() + size_;
    }

    void extend(std::size_t count) { size_ += count; }
    void extend_to(const std::uint8_t* end) { size_ = end - memory_.get(); }

    void append(byte_view bytes) { extend_to(std::copy(bytes.begin(), bytes.end(), room(bytes.size()))); }

    void clear() {
        size_ = 0;
        if (capacity_ > kept_bytes_max) {
            memory_.reset();
            capacity_ = 0;
        }
    }

    [[nodiscard]] byte_view view() const { return {memory_.get(), size_}; }
    [[nodiscard]] std::size_t size() const { return size_; }
    [[nodiscard]] std::size_t spare() const { return capacity_ - size_; }

private:
    void grow(std::size_t needed) {
        capacity_ = std::max(needed, 2 * capacity_);
        auto larger = std::make_unique_for_overwrite<std::uint8_t[]>(capacity_);
        std::copy_n(memory_.get(), size_, larger.get());
        memory_ = std::move(larger);
    }

    std::unique_ptr<std::uint8_t[]> memory_;
    std::size_t size_ = 0;
    std::size_t capacity_ = 0;
};

}  // namespace ferry::kafka
