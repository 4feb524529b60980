// The twin of kernels/cuda/device/primitives.cu.

#include "kernels/cuda/device/primitives.hpp"

#include <algorithm>
#include <cassert>
#include <functional>
#include <numeric>
#include <utility>
#include <vector>

#include "tests/emulator/emulator.hpp"

namespace fairwarp::cuda::device {
namespace {

/// Like CUB, it takes scratch memory that grows with the `room` of its arrays, and writes there.
void queue_with_scratch(Stream& stream, std::size_t room, std::function<void()> algorithm) {
  const std::size_t bytes = 1 + room / 8;
  void* const scratch = stream.scratch(bytes);
  emulator::queue_algorithm(stream.handle(), [=, work = std::move(algorithm)] {
    emulator::fill_with_junk(scratch, bytes);
    work();
  });
}

template <class T>
void exclusive_sum(Stream& stream, std::span<T> values) {
  if (values.empty()) return;
  queue_with_scratch(stream, values.size(), [=] {
    T sum = 0;
    for (T& value : values) sum += std::exchange(value, sum);
  });
}

/// Always ends in the spare arrays and spoils the others, as CUB may.
template <class Key, class Value>
void sort(Stream& stream, Pairs<Key, Value>& pairs, std::uint32_t count, int bits) {
  assert(bits >= 1 && bits <= static_cast<int>(8 * sizeof(Key)));
  if (count == 0) return;
  const auto keys = pairs.keys.view().first(count);
  const auto values = pairs.values.view().first(count);
  pairs.keys.swap(pairs.spare_keys);
  pairs.values.swap(pairs.spare_values);
  queue_with_scratch(stream, pairs.keys.size() * sizeof(Key),
                     [=, new_keys = pairs.keys.view(), new_values = pairs.values.view()] {
                       const Key mask = ~Key{0} >> (8 * sizeof(Key) - bits);
                       std::vector<std::uint32_t> order(count);
                       std::iota(order.begin(), order.end(), 0);
                       std::ranges::stable_sort(order, {},
                                                [&](std::uint32_t i) { return keys[i] & mask; });
                       for (std::uint32_t i = 0; i < count; ++i) {
                         new_keys[i] = keys[order[i]];
                         new_values[i] = values[order[i]];
                       }
                       emulator::fill_with_junk(keys.data(), keys.size_bytes());
                       emulator::fill_with_junk(values.data(), values.size_bytes());
                     });
}

}  // namespace

void exclusive_sum_async(Stream& stream, std::span<std::uint32_t> values) {
  exclusive_sum(stream, values);
}

void exclusive_sum_async(Stream& stream, std::span<std::uint64_t> values) {
  exclusive_sum(stream, values);
}

void running_maximum_async(Stream& stream, std::span<std::uint32_t> values) {
  if (values.empty()) return;
  queue_with_scratch(stream, values.size(), [=] {
    std::inclusive_scan(values.begin(), values.end(), values.begin(), std::ranges::max);
  });
}

void sort_async(Stream& stream, Pairs<std::uint64_t, EntryId>& pairs, std::uint32_t count,
                int bits) {
  sort(stream, pairs, count, bits);
}

void sort_async(Stream& stream, Pairs<WideKey, std::uint32_t>& pairs, std::uint32_t count,
                int bits) {
  sort(stream, pairs, count, bits);
}

}  // namespace fairwarp::cuda::device
