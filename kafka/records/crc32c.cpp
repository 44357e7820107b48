#include "kafka/records/crc32c.hpp"

#include <array>
#include <limits>

#include <isa-l/crc.h>

#include "base/invariant.hpp"

// A CRC is a polynomial over GF(2), modulo the CRC's generator. Here bit 31 holds the coefficient of x^0.
namespace ferry::kafka {
namespace {

constexpr std::uint32_t polynomial_one = 1U << 31;
constexpr std::uint32_t polynomial_x8 = polynomial_one >> 8;

std::uint32_t crc_remainder(byte_view bytes, std::uint32_t start) {
    INVARIANT(bytes.size() <= std::numeric_limits<int>::max(), "Kafka's sizes have 31 bits");
    return crc32_iscsi(const_cast<std::uint8_t*>(bytes.data()), static_cast<int>(bytes.size()), start);
}

// Integer multiplication of every fourth bit: the carries fall into the gaps, and are masked away.
std::uint64_t multiply_without_carry(std::uint32_t left, std::uint32_t right) {
    constexpr std::uint64_t every_fourth = 0x1111'1111'1111'1111;
    std::uint64_t product = 0;
    for (int i = 0; i < 4; ++i) {
        for (int j = 0; j < 4; ++j) {
            const std::uint64_t part = (left & (every_fourth << i)) * (right & (every_fourth << j));
            product ^= part & (every_fourth << ((i + j) % 4));
        }
    }
    return product;
}

std::uint32_t multiply_polynomials(std::uint32_t left, std::uint32_t right) {
    const std::uint64_t product = multiply_without_carry(left, right) << 1;
    // The low half holds x^32 and above. Running a CRC over four zero bytes reduces just that.
    static constexpr std::array<std::uint8_t, 4> zeros{};
    return crc_remainder(zeros, static_cast<std::uint32_t>(product)) ^
           static_cast<std::uint32_t>(product >> 32);
}

// [place][digit] is x^(8 * digit * 256^place): the effect of that many more bytes on a CRC.
using power_table = std::array<std::array<std::uint32_t, 256>, 4>;

power_table make_power_table() {
    power_table table{};
    std::uint32_t step = polynomial_x8;
    for (auto& place : table) {
        std::uint32_t power = polynomial_one;
        for (std::uint32_t& entry : place) {
            entry = power;
            power = multiply_polynomials(power, step);
        }
        step = power;
    }
    return table;
}

}  // namespace

std::uint32_t crc32c(byte_view bytes) {
    return ~crc_remainder(bytes, ~0U);
}

std::uint32_t patch_crc32c(std::uint32_t crc, byte_view difference, std::uint32_t bytes_after) {
    static const power_table powers = make_power_table();
    std::uint32_t change = crc_remainder(difference, 0);
    for (std::size_t place = 0; bytes_after != 0; ++place, bytes_after >>= 8) {
        change = multiply_polynomials(change, powers[place][bytes_after & 0xff]);
    }
    return crc ^ change;
}

}  // namespace ferry::kafka
