#include "kernels/run_block.hpp"

// Highway compiles this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/slots/run_block.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace fairwarp::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// Taking this from a packed interval leaves its low half negative if it ends after `begin`. That
/// borrows one from the high half, which is then negative if it begins before `end`.
HWY_INLINE std::uint64_t overlap_probe(std::uint32_t begin, std::uint32_t end) {
  return static_cast<std::uint64_t>(pack_interval(end - 1, begin));
}

HWY_INLINE std::uint64_t taken_runs(const RunBlock& block, std::uint64_t probe) {
  const hn::CappedTag<std::uint64_t, RunBlock::kGroup> tag;
  const auto signs = hn::Set(tag, 0x8000'0000'8000'0000);
  auto taken = hn::Zero(tag);
  for (const RunBlock::Group& group : block.taken) {
    const auto* const intervals = reinterpret_cast<const std::uint64_t*>(group.intervals.data());
    for (std::size_t i = 0; i < RunBlock::kGroup; i += hn::Lanes(tag)) {
      const auto difference = hn::Sub(hn::LoadU(tag, intervals + i), hn::Set(tag, probe));
      const auto overlaps = hn::Eq(hn::And(difference, signs), signs);
      taken = hn::Or(taken, hn::IfThenElseZero(overlaps, hn::LoadU(tag, &group.masks[i])));
    }
  }
  std::array<std::uint64_t, RunBlock::kGroup> lanes{};
  hn::StoreU(taken, tag, lanes.data());
  return lanes[0] | lanes[1] | lanes[2] | lanes[3];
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

std::size_t gather_free_runs(std::span<RunBlock* const> blocks, std::uint32_t begin,
                             std::uint32_t end, std::uint32_t wanted, std::uint32_t& count,
                             std::uint64_t* masks) {
  const std::uint64_t probe = overlap_probe(begin, end);
  std::uint32_t sum = count;
  std::size_t i = 0;
  for (; i < blocks.size(); ++i) {
    masks[i] = blocks[i]->present & ~taken_runs(*blocks[i], probe);
    const std::uint32_t nodes = masks[i] == 0 ? 0 : nodes_in(*blocks[i], masks[i]);
    if (sum + nodes >= wanted) break;
    sum += nodes;
  }
  count = sum;
  return i;
}

std::uint32_t count_taken_nodes(std::span<const RunSelection> selections, std::uint32_t begin,
                                std::uint32_t end) {
  const std::uint64_t probe = overlap_probe(begin, end);
  std::uint32_t count = 0;
  for (const auto [block, mask] : selections)
    count += nodes_in(*block, mask & taken_runs(*block, probe));
  return count;
}

}  // namespace fairwarp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fairwarp {

HWY_EXPORT(gather_free_runs);
HWY_EXPORT(count_taken_nodes);

std::size_t gather_free(std::span<RunBlock* const> blocks, std::uint32_t begin, std::uint32_t end,
                        std::uint32_t wanted, std::uint32_t& count, std::uint64_t* masks) {
  return HWY_DYNAMIC_DISPATCH(gather_free_runs)(blocks, begin, end, wanted, count, masks);
}

std::uint32_t count_taken(std::span<const RunSelection> selections, std::uint32_t begin,
                          std::uint32_t end) {
  return HWY_DYNAMIC_DISPATCH(count_taken_nodes)(selections, begin, end);
}

}  // namespace fairwarp
#endif
