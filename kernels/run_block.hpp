#pragma once

// Promises on runs of whole nodes, 64 runs at a time. They mean what a PromiseMap's do, but the
// caller decides what the runs are, so the cost follows the number of jobs and not the number of
// nodes. The tests are vector code on the CPU, whatever the back end.

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "kernels/promise_map.hpp"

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

/// A test for overlap with [begin, end). Taking it from a packed interval leaves the low half
/// negative if that ends after `begin`. This borrows one from the high half, which is then negative
/// if the interval begins before `end`.
struct OverlapTest {
  static constexpr std::uint64_t kSigns = 0x8000'0000'8000'0000;

  /// The default equals no real test.
  OverlapTest() = default;
  OverlapTest(std::uint32_t begin, std::uint32_t end)
      : bits(static_cast<std::uint64_t>(pack_interval(end - 1, begin))) {}

  bool operator()(PackedInterval interval) const {
    return ((static_cast<std::uint64_t>(interval) - bits) & kSigns) == kSigns;
  }
  bool operator==(const OverlapTest&) const = default;

  std::uint64_t bits = 0;
};

/// Up to 64 runs of nodes in the order in which running jobs release them, and the intervals in
/// which some of them are taken. Bit i of a mask stands for run i.
struct RunBlock {
  static constexpr std::size_t kRuns = 64;
  /// As many intervals as the widest vector holds.
  static constexpr std::size_t kGroup = 8;

  /// Unused places have an empty mask.
  struct Group {
    std::array<PackedInterval, kGroup> intervals;
    std::array<std::uint64_t, kGroup> masks;
  };

  /// The runs that exist, among the first `size`.
  std::uint64_t present = 0;
  std::uint32_t size = 0;
  /// How many places of `taken` are used.
  std::uint32_t intervals = 0;
  std::vector<Group> taken;
  /// The last test, and the runs that it finds taken. Successive jobs often ask the same.
  OverlapTest last_test;
  std::uint64_t last_taken = 0;
  /// The last runs whose nodes were counted, and that count.
  std::uint64_t last_counted = 0;
  std::uint32_t last_count = 0;

  // Of each run.
  std::array<std::uint32_t, kRuns> counts{};
  /// Those of one rank are released together.
  std::array<std::uint32_t, kRuns> ranks{};
  std::array<Instant, kRuns> releases{};

  /// Marks runs as taken. Successive jobs often have the same interval, and then share a place.
  void take(PackedInterval interval, std::uint64_t mask) {
    if (intervals == 0 || taken.back().intervals[(intervals - 1) % kGroup] != interval) {
      if (intervals++ % kGroup == 0) taken.emplace_back();
    }
    taken.back().intervals[(intervals - 1) % kGroup] = interval;
    taken.back().masks[(intervals - 1) % kGroup] |= mask;
    last_taken |= last_test(interval) ? mask : 0;
  }
  /// Call it after runs have moved or changed their size.
  void forget_answers() {
    last_test = {};
    last_counted = 0;
    last_count = 0;
  }
  void free_all() {
    taken.clear();
    intervals = 0;
    forget_answers();
  }
};

/// A walk through the runs of some blocks that are free throughout an interval.
struct RunWalk {
  std::span<RunBlock* const> blocks;
  OverlapTest during;
  /// It has room for a mask for each block, and gets the free runs of those seen.
  std::uint64_t* masks = nullptr;
  std::size_t seen = 0;
  /// The free runs of the last block seen that are not taken yet.
  std::uint64_t rest = 0;
  /// The nodes that have been taken, and the rank of the last.
  std::uint32_t nodes = 0;
  std::uint32_t rank = 0;
};

/// Takes the runs that are released by `time`, but stops after the rank that brings it to `wanted`
/// nodes. The walk has fewer than that when it is called.
void take_free_runs(RunWalk& walk, Instant time, std::uint32_t wanted);
/// Goes on to the next free run, and takes none. `rest` stays empty if there is none.
void find_free_run(RunWalk& walk);

/// Some of the runs of a block.
struct RunSelection {
  RunBlock* block;
  std::uint64_t mask;
};

/// Whether any of the selected runs is taken at some time in the interval.
bool is_any_taken(std::span<const RunSelection> selections, OverlapTest during);
/// How many of the selected nodes are taken in the second before `begin`, and in the one at `end`.
Handovers count_handovers(std::span<const RunSelection> selections, std::uint32_t begin,
                          std::uint32_t end);

}  // namespace fairwarp
