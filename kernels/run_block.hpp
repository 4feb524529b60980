#pragma once

// Promises on runs of whole nodes, 64 runs at a time. They mean what a PromiseMap's do, but the
// caller decides what the runs are and in which order they stand, so the cost follows the number of
// jobs and not the number of nodes. The tests are vector code on the CPU, whatever the back end.

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

namespace fairwarp {

/// An interval of whole seconds in [0, 2^30), packed so that one subtraction tests an overlap.
enum class PackedInterval : std::uint64_t {};

constexpr PackedInterval pack_interval(std::uint32_t begin, std::uint32_t end) {
  return PackedInterval{std::uint64_t{begin} << 32 | ((1U << 30) - end)};
}

constexpr std::pair<std::uint32_t, std::uint32_t> unpack_interval(PackedInterval interval) {
  const auto bits = static_cast<std::uint64_t>(interval);
  return {static_cast<std::uint32_t>(bits >> 32), (1U << 30) - static_cast<std::uint32_t>(bits)};
}

/// Up to 64 runs of nodes, and the intervals in which some of them are taken. Bit i of a mask
/// stands for run i.
struct RunBlock {
  static constexpr std::size_t kRuns = 64;
  static constexpr std::size_t kGroup = 4;

  /// Unused places have an empty mask.
  struct Group {
    std::array<PackedInterval, kGroup> intervals;
    std::array<std::uint64_t, kGroup> masks;
  };

  /// The runs that exist.
  std::uint64_t present = 0;
  std::vector<Group> taken;
  /// The nodes in each run.
  std::array<std::uint32_t, kRuns> counts{};
  /// How many places of `taken` are used.
  std::size_t intervals = 0;

  /// Marks runs as taken. Successive jobs often have the same interval, and then share a place.
  void take(PackedInterval interval, std::uint64_t mask) {
    if (intervals == 0 || taken.back().intervals[(intervals - 1) % kGroup] != interval) {
      if (intervals++ % kGroup == 0) taken.emplace_back();
    }
    taken.back().intervals[(intervals - 1) % kGroup] = interval;
    taken.back().masks[(intervals - 1) % kGroup] |= mask;
  }
  void free_all() {
    taken.clear();
    intervals = 0;
  }
};

/// Some of the runs of a block.
struct RunSelection {
  RunBlock* block;
  std::uint64_t mask;
};

/// Goes through blocks, and writes to `masks` the runs of each that are free throughout [begin,
/// end). Adds their nodes to `count`, but stops at the block that would bring it to `wanted`.
/// Returns that block's position, or the number of blocks.
std::size_t gather_free(std::span<RunBlock* const> blocks, std::uint32_t begin, std::uint32_t end,
                        std::uint32_t wanted, std::uint32_t& count, std::uint64_t* masks);

/// How many of the selected nodes are taken at some time in [begin, end).
std::uint32_t count_taken(std::span<const RunSelection> selections, std::uint32_t begin,
                          std::uint32_t end);

}  // namespace fairwarp
