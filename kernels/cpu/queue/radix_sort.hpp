#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "kernels/core/huge_pages.hpp"
#include "kernels/core/workers.hpp"
#include "kernels/cpu/priority_tuning.hpp"
#include "kernels/cpu/queue/queue.hpp"
#include "kernels/cpu/queue/selection.hpp"

namespace fairwarp::cpu {

/// A stable sort of entries by order_key(), descending, in linear time.
///
/// Keys are cut down to the bits that their range needs. Threads split the entries by the top digit
/// until each bucket fits in cache, and there one thread finishes it. So most
/// entries cross main memory once.
class RadixSort {
 public:
  /// Makes room to sort up to `entries`.
  void reserve(std::size_t entries, const Workers& workers);

  /// Sorts the entries of `parts`, which go by rising id, into `out`, and returns their count. Each
  /// part is one task. The parts may lie in `out`.
  std::size_t sort(const ResidentQueue& queue, std::span<const Selection> parts, EntryId* out,
                   Workers& workers);

  /// 32 bits of a key above an id. Items go by rising key.
  using Item = std::uint64_t;
  using Counts = std::array<std::uint32_t, (std::size_t{1} << tuning::kRadixBits) + 1>;

 private:
  template <class Key>
  void sort_by(const Key& key, int bits, std::span<const Selection> parts, std::span<EntryId> out,
               Workers& workers);
  template <class Source>
  void split_and_sort(const Source& source, std::size_t tasks, int bits, std::span<Item> items,
                      std::span<Item> spare, EntryId* out, Workers& workers);
  void sort_items(int bits, std::span<Item> items, std::span<Item> spare, EntryId* out,
                  Workers& workers);

  HugePageVector<Item> items_;
  HugePageVector<Item> spare_;
  // One of each for each task.
  HugePageVector<Counts> cursors_;
  HugePageVector<Item> cache_scratch_;
  std::vector<Selection> sorted_parts_;
};

}  // namespace fairwarp::cpu
