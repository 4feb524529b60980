#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

#include "kernels/slot_search.hpp"

namespace fairwarp {

/// Lower bounds on slots, from earlier answers. While the map only fills up, a request has no slot
/// before that of an earlier one with the same mask that was no larger and no longer.
///
/// It keeps one answer for each power of two of size and of duration. An answer is checked against
/// the request that uses it, so one that is lost or overwritten costs only time.
class ShapeBounds {
 public:
  /// To be called when the map gains free time.
  void forget() { ++generation_; }

  /// The request has no slot before this time, even without its `not_before`.
  Instant lookup(const SlotRequest& request) const {
    const std::uint32_t home = cell_of(request);
    Instant bound = Instant::min();
    for (std::uint32_t smaller = 0; smaller < kClassesSearched; ++smaller) {
      for (std::uint32_t shorter = 0; shorter < kClassesSearched; ++shorter) {
        const Answer& answer = answers_[(home - smaller * kDurationClasses - shorter) % kCells];
        bound = std::max(bound, applies(answer, request) ? answer.start : Instant::min());
      }
    }
    return bound;
  }

  /// Notes that the request has no slot before `start`, even without its `not_before`.
  void record(const SlotRequest& request, Instant start) {
    answers_[cell_of(request)] = {generation_, start, request.duration, request.nodes,
                                  request.mask};
  }

 private:
  /// A request consults the answers to this many classes of size, and as many of duration. Between
  /// 1 and 2 the difference was within the noise.
  static constexpr std::uint32_t kClassesSearched = 2;
  static constexpr std::uint32_t kDurationClasses = 16;
  static constexpr std::uint32_t kCells = 32 * kDurationClasses;

  struct Answer {
    std::uint64_t generation = 0;
    Instant start;
    Duration duration{0};
    std::uint32_t nodes = 0;
    MaskId mask{};
  };

  /// Masks are spread over the table by an odd stride.
  static std::uint32_t cell_of(const SlotRequest& request) {
    const auto seconds = static_cast<std::uint64_t>(request.duration.count());
    const auto duration_class = static_cast<std::uint32_t>(std::bit_width(seconds));
    return (std::bit_width(request.nodes) * kDurationClasses + duration_class +
            index(request.mask) * (kCells / 3 | 1)) %
           kCells;
  }

  bool applies(const Answer& answer, const SlotRequest& request) const {
    return (answer.generation == generation_) & (answer.mask == request.mask) &
           (answer.nodes <= request.nodes) & (answer.duration <= request.duration);
  }

  std::uint64_t generation_ = 1;
  std::array<Answer, kCells> answers_{};
};

}  // namespace fairwarp
