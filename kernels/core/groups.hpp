#pragma once

// For batches whose items lie anywhere in a large table. A prefetch that misses the TLB holds up
// the instructions behind it, so misses overlap only if a short loop issues them together. Each
// step is therefore taken for a group of items before the next.

#include <algorithm>
#include <cstddef>
#include <ranges>

#include "kernels/core/huge_pages.hpp"
#include "kernels/core/workers.hpp"

namespace fairwarp {

/// On a Zen 5, a period of the library takes 7% longer with 64, 9% with 16 and a third with 8.
inline constexpr std::size_t kItemsPerGroup = 32;
/// The fewest items for which one more thread is used. Not measured.
inline constexpr std::size_t kItemsPerGroupTask = 2048;

/// Those of a group in its batch.
using Positions = std::ranges::iota_view<std::size_t, std::size_t>;

/// Calls visit(Positions) for the groups of [begin, end), in order.
template <class Visit>
void for_each_group(std::size_t begin, std::size_t end, const Visit& visit) {
  for (; begin < end; begin += kItemsPerGroup) {
    visit(Positions(begin, std::min(begin + kItemsPerGroup, end)));
  }
}

/// Likewise for [0, count), but in any order and on any thread if there are many.
template <class Visit>
void for_each_group(Workers& workers, std::size_t count, const Visit& visit) {
  const std::size_t tasks = std::max<std::size_t>(count / kItemsPerGroupTask, 1);
  workers.run(tasks, [&](std::size_t task) {
    for_each_group(count * task / tasks, count * (task + 1) / tasks, visit);
  });
}

/// A hint that the object is about to be used.
template <class T>
[[gnu::always_inline]] inline void prefetch(const T& object) {
  const char* const bytes = reinterpret_cast<const char*>(&object);
  for (std::size_t offset = 0; offset < sizeof(T); offset += kCacheLineBytes) {
    __builtin_prefetch(bytes + offset);
  }
  if constexpr (sizeof(T) > alignof(T)) __builtin_prefetch(bytes + sizeof(T) - 1);
  // g++ takes a function that only prefetches for one without effects, and drops the call.
  asm volatile("");
}

}  // namespace fairwarp
