#include "kernels/ready_time.hpp"

#include <array>
#include <bit>

#include "kernels/core/node_set.hpp"

// Highway compiles this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/slots/ready_time.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace fairwarp::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

static_assert(std::endian::native == std::endian::little, "mask bits are read as a word");

std::uint32_t keep_ready_nodes(std::span<const ReadyTime> ready, ReadyTime time,
                               std::span<std::uint64_t> words) {
  const hn::CappedTag<ReadyTime, 16> tag;
  const auto limit = hn::Set(tag, time);
  std::uint32_t count = 0;
  for (std::size_t word = 0; word < words.size(); ++word) {
    if (words[word] == 0) continue;
    std::uint64_t late = 0;
    HWY_UNROLL(8)
    for (std::size_t i = 0; i < NodeSet::kWordBits; i += hn::Lanes(tag)) {
      std::array<std::uint8_t, 8> bits{};
      const auto some = hn::LoadU(tag, &ready[word * NodeSet::kWordBits + i]);
      hn::StoreMaskBits(tag, hn::Gt(some, limit), bits.data());
      late |= std::bit_cast<std::uint64_t>(bits) << i;
    }
    count += std::popcount(words[word] &= ~late);
  }
  return count;
}

ReadyTime soonest_ready_node(std::span<const ReadyTime> ready,
                             std::span<const std::uint64_t> words) {
  const hn::CappedTag<ReadyTime, 16> tag;
  const auto never = hn::Set(tag, kNeverReady);
  auto soonest = never;
  for (std::size_t word = 0; word < words.size(); ++word) {
    if (words[word] == 0) continue;
    auto in_word = never;
    HWY_UNROLL(8)
    for (std::size_t i = 0; i < NodeSet::kWordBits; i += hn::Lanes(tag)) {
      const auto bits = std::bit_cast<std::array<std::uint8_t, 8>>(words[word] >> i);
      const auto some = hn::LoadU(tag, &ready[word * NodeSet::kWordBits + i]);
      in_word = hn::Min(in_word, hn::IfThenElse(hn::LoadMaskBits(tag, bits.data()), some, never));
    }
    soonest = hn::Min(soonest, in_word);
  }
  return hn::GetLane(hn::MinOfLanes(tag, soonest));
}

}  // namespace fairwarp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fairwarp {

HWY_EXPORT(keep_ready_nodes);
HWY_EXPORT(soonest_ready_node);

std::uint32_t keep_ready(std::span<const ReadyTime> ready, ReadyTime time,
                         std::span<std::uint64_t> words) {
  return HWY_DYNAMIC_DISPATCH(keep_ready_nodes)(ready, time, words);
}

ReadyTime soonest_ready(std::span<const ReadyTime> ready, std::span<const std::uint64_t> words) {
  return HWY_DYNAMIC_DISPATCH(soonest_ready_node)(ready, words);
}

}  // namespace fairwarp
#endif
