#include "kernels/cpu/slots/interval_filter.hpp"

#include <algorithm>
#include <array>
#include <bit>

// Highway compiles this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/slots/interval_filter.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace fairwarp::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

std::size_t filter_covering(std::span<const std::int32_t> begins,
                            std::span<const std::int32_t> ends, std::int32_t first,
                            std::int32_t last, std::int32_t* found) {
  // One word of mask bits at a time: most words are empty, and the rest have few bits.
  constexpr std::size_t kWordBits = 64;
  const hn::CappedTag<std::int32_t, 16> tag;
  const auto firsts = hn::Set(tag, first);
  const auto lasts = hn::Set(tag, last);

  std::size_t count = 0;
  std::size_t i = 0;
  for (; i + kWordBits <= begins.size(); i += kWordBits) {
    std::uint64_t word = 0;
    HWY_UNROLL(8)
    for (std::size_t lane = 0; lane < kWordBits; lane += hn::Lanes(tag)) {
      const auto covers = hn::AndNot(hn::Gt(hn::LoadU(tag, &begins[i + lane]), firsts),
                                     hn::Gt(hn::LoadU(tag, &ends[i + lane]), lasts));
      std::array<std::uint8_t, 8> bits{};
      hn::StoreMaskBits(tag, covers, bits.data());
      word |= std::uint64_t{bits[0] | unsigned{bits[1]} << 8} << lane;
    }
    for (; word != 0; word &= word - 1) {
      found[count++] = static_cast<std::int32_t>(i + std::countr_zero(word));
    }
  }
  for (; i < begins.size(); ++i) {
    if (begins[i] <= first && ends[i] > last) found[count++] = static_cast<std::int32_t>(i);
  }
  return count;
}

std::size_t filter_lasting(std::span<const std::uint32_t> begins,
                           std::span<const std::uint32_t> ends, std::uint32_t not_before,
                           std::uint32_t length, std::uint32_t* found) {
  const hn::CappedTag<std::uint32_t, 16> tag;
  auto places = hn::Iota(tag, 0);
  std::size_t count = 0;
  std::size_t i = 0;
  for (; i + hn::Lanes(tag) <= begins.size(); i += hn::Lanes(tag)) {
    const auto first = hn::Max(hn::LoadU(tag, &begins[i]), hn::Set(tag, not_before));
    const auto lasts = hn::Gt(hn::LoadU(tag, &ends[i]), hn::Add(first, hn::Set(tag, length - 1)));
    hn::StoreU(hn::Compress(places, lasts), tag, found + count);
    count += hn::CountTrue(tag, lasts);
    places = hn::Add(places, hn::Set(tag, static_cast<std::uint32_t>(hn::Lanes(tag))));
  }
  for (; i < begins.size(); ++i) {
    found[count] = static_cast<std::uint32_t>(i);
    count += ends[i] >= std::max(begins[i], not_before) + length ? 1 : 0;
  }
  return count;
}

}  // namespace fairwarp::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fairwarp::cpu {

HWY_EXPORT(filter_covering);
HWY_EXPORT(filter_lasting);

std::size_t find_covering(std::span<const std::int32_t> begins, std::span<const std::int32_t> ends,
                          std::int32_t first, std::int32_t last, std::int32_t* found) {
  return HWY_DYNAMIC_DISPATCH(filter_covering)(begins, ends, first, last, found);
}

std::size_t find_lasting(std::span<const std::uint32_t> begins, std::span<const std::uint32_t> ends,
                         std::uint32_t not_before, std::uint32_t length, std::uint32_t* found) {
  return HWY_DYNAMIC_DISPATCH(filter_lasting)(begins, ends, not_before, length, found);
}

}  // namespace fairwarp::cpu
#endif
