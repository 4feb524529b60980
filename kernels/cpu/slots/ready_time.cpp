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
      late |= (bits[0] | std::uint64_t{bits[1]} << 8) << i;
    }
    count += std::popcount(words[word] &= ~late);
  }
  return count;
}

}  // namespace fairwarp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fairwarp {

HWY_EXPORT(keep_ready_nodes);

std::uint32_t keep_ready(std::span<const ReadyTime> ready, ReadyTime time,
                         std::span<std::uint64_t> words) {
  return HWY_DYNAMIC_DISPATCH(keep_ready_nodes)(ready, time, words);
}

}  // namespace fairwarp
#endif
