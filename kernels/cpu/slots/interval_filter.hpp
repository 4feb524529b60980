#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace fairwarp::cpu {

/// Writes to `found`, ascending, each i with begins[i] <= first and ends[i] > last, and returns how
/// many there are. `found` has room for them all.
std::size_t find_covering(std::span<const std::int32_t> begins, std::span<const std::int32_t> ends,
                          std::int32_t first, std::int32_t last, std::int32_t* found);

/// Writes to `found`, ascending, each i for which [begins[i], ends[i]) has `length` left from
/// `not_before` on, and returns how many there are. `found` is as long as `begins`.
/// `length` is at least 1, and no time plus `length` overflows.
std::size_t find_lasting(std::span<const std::uint32_t> begins, std::span<const std::uint32_t> ends,
                         std::uint32_t not_before, std::uint32_t length, std::uint32_t* found);

}  // namespace fairwarp::cpu
