#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <type_traits>

namespace fairwarp {

/// How many of the ascending `values` are at most `limit`. Unlike std::upper_bound it has no branch
/// to mispredict, which on a short array is most of the cost.
template <class Value, class Key = std::identity>
std::size_t count_up_to(std::span<Value> values,
                        std::remove_cvref_t<std::invoke_result_t<Key, Value&>> limit,
                        Key key = {}) {
  const auto is_within = [&](std::size_t i) { return std::invoke(key, values[i]) <= limit; };
  if (values.empty()) return 0;
  std::size_t first = 0;
  for (std::size_t size = values.size(); size > 1; size -= size / 2) {
    first += is_within(first + size / 2 - 1) ? size / 2 : 0;
  }
  return first + (is_within(first) ? 1 : 0);
}

}  // namespace fairwarp
