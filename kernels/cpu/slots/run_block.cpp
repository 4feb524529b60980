#include "kernels/run_block.hpp"

#include <algorithm>
#include <bit>

// Highway compiles this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/slots/run_block.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace fairwarp::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

HWY_INLINE std::uint64_t taken_runs(const RunBlock& block, OverlapTest test) {
  const hn::CappedTag<std::uint64_t, RunBlock::kGroup> tag;
  const auto signs = hn::Set(tag, OverlapTest::kSigns);
  auto taken = hn::Zero(tag);
  for (const RunBlock::Group& group : block.taken) {
    const auto* const intervals = reinterpret_cast<const std::uint64_t*>(group.intervals.data());
    for (std::size_t i = 0; i < RunBlock::kGroup; i += hn::Lanes(tag)) {
      const auto difference = hn::Sub(hn::LoadU(tag, intervals + i), hn::Set(tag, test.bits));
      const auto overlaps = hn::Eq(hn::And(difference, signs), signs);
      taken = hn::Or(taken, hn::IfThenElseZero(overlaps, hn::LoadU(tag, &group.masks[i])));
    }
  }
  std::array<std::uint64_t, RunBlock::kGroup> lanes{};
  hn::StoreU(taken, tag, lanes.data());
  std::uint64_t all = 0;
  for (std::size_t i = 0; i < hn::Lanes(tag); ++i) all |= lanes[i];
  return all;
}

HWY_INLINE std::uint64_t free_runs(RunBlock& block, OverlapTest test) {
  if (block.last_test != test) {
    block.last_test = test;
    block.last_taken = taken_runs(block, test);
  }
  return block.present & ~block.last_taken;
}

/// Bits past the block's size may be set.
HWY_INLINE std::uint64_t runs_released_by(const RunBlock& block, Instant time) {
  const hn::CappedTag<std::int64_t, 8> tag;
  const auto* const releases = reinterpret_cast<const std::int64_t*>(block.releases.data());
  const auto limit = hn::Set(tag, time.time_since_epoch().count());
  std::uint64_t late = 0;
  HWY_UNROLL(8)
  for (std::size_t i = 0; i < RunBlock::kRuns; i += hn::Lanes(tag)) {
    std::array<std::uint8_t, 8> bits{};
    hn::StoreMaskBits(tag, hn::Gt(hn::LoadU(tag, releases + i), limit), bits.data());
    late |= std::uint64_t{bits[0]} << i;
  }
  return ~late;
}

HWY_INLINE std::uint32_t nodes_in(const RunBlock& block, std::uint64_t mask) {
  constexpr std::size_t kHalf = RunBlock::kRuns / 2;
  static constexpr auto kBits = [] {
    std::array<std::uint32_t, kHalf> bits{};
    for (std::size_t i = 0; i < kHalf; ++i) bits[i] = 1U << i;
    return bits;
  }();
  const hn::CappedTag<std::uint32_t, 16> tag;
  const auto low = hn::Set(tag, static_cast<std::uint32_t>(mask));
  const auto high = hn::Set(tag, static_cast<std::uint32_t>(mask >> kHalf));
  auto sum = hn::Zero(tag);
  HWY_UNROLL(4)
  for (std::size_t i = 0; i < kHalf; i += hn::Lanes(tag)) {
    const auto bits = hn::LoadU(tag, &kBits[i]);
    const auto lower = hn::IfThenElseZero(hn::TestBit(low, bits), hn::LoadU(tag, &block.counts[i]));
    const auto upper =
        hn::IfThenElseZero(hn::TestBit(high, bits), hn::LoadU(tag, &block.counts[kHalf + i]));
    sum = hn::Add(sum, hn::Add(lower, upper));
  }
  return hn::GetLane(hn::SumOfLanes(tag, sum));
}

HWY_INLINE void take_one_by_one(RunWalk& walk, const RunBlock& block, std::uint64_t due,
                                std::uint32_t wanted) {
  for (; due != 0; due &= due - 1, walk.rest &= walk.rest - 1) {
    const int place = std::countr_zero(due);
    if (walk.nodes >= wanted && block.ranks[place] != walk.rank) break;
    walk.nodes += block.counts[place];
    walk.rank = block.ranks[place];
  }
}

void take_runs(RunWalk& original, Instant time, std::uint32_t wanted) {
  RunWalk walk = original;
  while (true) {
    if (walk.rest == 0) {
      if (walk.seen == walk.blocks.size()) break;
      RunBlock& next = *walk.blocks[walk.seen];
      if (walk.nodes >= wanted && next.ranks.front() != walk.rank) break;
      walk.rest = walk.masks[walk.seen++] = free_runs(next, walk.during);
    }
    RunBlock& block = *walk.blocks[walk.seen - 1];
    const bool is_last = block.releases[block.size - 1] > time;
    const std::uint64_t due = is_last ? walk.rest & runs_released_by(block, time) : walk.rest;
    if (std::exchange(block.last_counted, due) != due) block.last_count = nodes_in(block, due);
    if (const std::uint32_t nodes = block.last_count; walk.nodes + nodes <= wanted) {
      const std::uint32_t rank = block.ranks[std::bit_width(due | 1) - 1];
      walk.rank = std::max(walk.rank, rank & (due == 0 ? 0 : ~0U));
      walk.nodes += nodes;
      walk.rest ^= due;
    } else {
      take_one_by_one(walk, block, due, wanted);
    }
    if (is_last || walk.rest != 0) break;
  }
  original = walk;
}

void find_run(RunWalk& walk) {
  for (; walk.rest == 0 && walk.seen < walk.blocks.size(); ++walk.seen)
    walk.rest = walk.masks[walk.seen] = free_runs(*walk.blocks[walk.seen], walk.during);
}

bool has_taken_run(std::span<const RunSelection> selections, OverlapTest during) {
  std::uint64_t taken = 0;
  for (const auto [block, mask] : selections) taken |= mask & taken_runs(*block, during);
  return taken != 0;
}

Handovers handovers_of(std::span<const RunSelection> selections, std::uint32_t begin,
                       std::uint32_t end) {
  const OverlapTest before(std::max(begin, 1U) - 1, std::max(begin, 1U));
  const OverlapTest after(end, end + 1);
  Handovers handovers;
  for (const auto [block, mask] : selections) {
    handovers.at_begin += nodes_in(*block, mask & taken_runs(*block, before));
    handovers.at_end += nodes_in(*block, mask & taken_runs(*block, after));
  }
  if (begin == 0) handovers.at_begin = 0;
  return handovers;
}

}  // namespace fairwarp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fairwarp {

HWY_EXPORT(take_runs);
HWY_EXPORT(find_run);
HWY_EXPORT(has_taken_run);
HWY_EXPORT(handovers_of);

void take_free_runs(RunWalk& walk, Instant time, std::uint32_t wanted) {
  HWY_DYNAMIC_DISPATCH(take_runs)(walk, time, wanted);
}

void find_free_run(RunWalk& walk) {
  HWY_DYNAMIC_DISPATCH(find_run)(walk);
}

bool is_any_taken(std::span<const RunSelection> selections, OverlapTest during) {
  return HWY_DYNAMIC_DISPATCH(has_taken_run)(selections, during);
}

Handovers count_handovers(std::span<const RunSelection> selections, std::uint32_t begin,
                          std::uint32_t end) {
  return HWY_DYNAMIC_DISPATCH(handovers_of)(selections, begin, end);
}

}  // namespace fairwarp
#endif
