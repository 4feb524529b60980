#include "kernels/cpu/queue/radix_sort.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <iterator>
#include <utility>

#include "kernels/cpu/blocks.hpp"
#include "kernels/cpu/load_ahead.hpp"

namespace fairwarp::cpu {
namespace {

using Item = RadixSort::Item;
using Counts = RadixSort::Counts;

constexpr int kItemKeyBits = 32;
constexpr std::size_t kItemsPerLine = kCacheLineBytes / sizeof(Item);

// With several tasks the queue is large enough for each to have a whole scratch area.
static_assert(tuning::kItemsInCache <= 2 * tuning::kItemsPerTask);

struct Keyed {
  std::uint64_t key;
  EntryId id;
};

/// Keeps the low kItemKeyBits of `key`.
Item make_item(std::uint64_t key, EntryId id) {
  return key << 32 | index(id);
}
std::uint64_t key_of(Item item) {
  return item >> 32;
}
EntryId id_of(Item item) {
  return id_at<EntryId>(item);
}

int bits_of(std::size_t value) {
  return static_cast<int>(std::bit_width(value));
}

template <class Use>
void for_each_item(std::span<const Item> items, Use use) {
  load_ahead(0, items.size(), [items](std::size_t i) { return items[i]; }, use);
}

void insertion_sort(std::span<Item> items) {
  for (std::size_t i = 1; i < items.size(); ++i) {
    const Item item = items[i];
    std::size_t hole = i;
    for (; hole > 0 && key_of(items[hole - 1]) > key_of(item); --hole)
      items[hole] = items[hole - 1];
    items[hole] = item;
  }
}

/// Sorts by the two digits of `digit_bits` that lie above the key's low `skipped_bits`.
void sort_by_two_digits(int skipped_bits, int digit_bits, std::span<Item> items, Item* scratch) {
  const int low_shift = 32 + skipped_bits;
  const int high_shift = low_shift + digit_bits;
  const std::size_t digits = std::size_t{1} << digit_bits;
  const std::size_t mask = digits - 1;
  Counts low;
  Counts high;
  std::fill_n(low.begin(), digits, 0);
  std::fill_n(high.begin(), digits, 0);
  for_each_item(items, [&](Item item) {
    ++low[item >> low_shift & mask];
    ++high[item >> high_shift & mask];
  });
  std::uint32_t low_total = 0;
  std::uint32_t high_total = 0;
  for (std::size_t digit = 0; digit < digits; ++digit) {
    low_total += std::exchange(low[digit], low_total);
    high_total += std::exchange(high[digit], high_total);
  }
  for_each_item(items, [&](Item item) { scratch[low[item >> low_shift & mask]++] = item; });
  for_each_item({scratch, items.size()},
                [&](Item item) { items[high[item >> high_shift & mask]++] = item; });
}

/// Sorts items whose keys differ only in their low `bits`. The top few of those tell most items
/// apart, so it sorts by them, and then finishes only the runs that are still out of order.
void sort_in_cache(int bits, std::span<Item> items, Item* scratch) {
  if (bits == 0) return;
  if (items.size() <= tuning::kInsertionSortItems) return insertion_sort(items);
  const int wanted_bits = std::min(bits, bits_of(items.size()) + tuning::kSpareBits);
  const int digit_bits = std::min((wanted_bits + 1) / 2, tuning::kRadixBits);
  const int bits_left = std::max(bits - 2 * digit_bits, 0);
  sort_by_two_digits(bits_left, digit_bits, items, scratch);
  if (bits_left == 0) return;

  // Whole items compare as their keys do, except that equal keys may look out of order.
  for (auto next = items.begin();
       (next = std::is_sorted_until(next, items.end())) != items.end();) {
    const auto differs = [&, top = key_of(*next) >> bits_left](Item item) {
      return key_of(item) >> bits_left != top;
    };
    const auto first = std::find_if(std::reverse_iterator(next), items.rend(), differs).base();
    next = std::find_if(next, items.end(), differs);
    sort_in_cache(bits_left, {first, next}, scratch);
  }
}

void sort_in_cache_into(int bits, std::span<Item> items, Item* scratch, EntryId* out) {
  sort_in_cache(bits, items, scratch);
  std::ranges::transform(items, out, id_of);
}

}  // namespace

void RadixSort::reserve(std::size_t entries, const Workers& workers) {
  const std::size_t tasks = block_count(workers, entries);
  // Splitting prefetches a line past the item that it writes.
  grow(items_, entries + kItemsPerLine);
  grow(spare_, entries + kItemsPerLine);
  grow(cursors_, tasks);
  grow(cache_scratch_, tasks * std::min(entries, tuning::kItemsInCache));
  sorted_parts_.reserve(tasks);
}

/// Splits the entries of `source` into `items` by the top digit of their `bits`, then sorts each
/// bucket. source(task, emit) calls emit(key, id) for each of a task's entries, in order.
template <class Source>
void RadixSort::split_and_sort(const Source& source, std::size_t tasks, int bits,
                               std::span<Item> items, std::span<Item> spare, EntryId* out,
                               Workers& workers) {
  const int digit_bits =
      std::clamp(std::max(bits_of(items.size()) - tuning::kBucketSizeBits, bits - kItemKeyBits), 0,
                 std::min(bits, tuning::kRadixBits));
  const int bits_left = bits - digit_bits;
  const std::size_t buckets = std::size_t{1} << digit_bits;
  const std::size_t mask = buckets - 1;

  workers.run(tasks, [&](std::size_t task) {
    std::uint32_t* const counts = cursors_[task].data();
    std::fill_n(counts, buckets, 0);
    source(task, [=](std::uint64_t key, EntryId) { ++counts[key >> bits_left & mask]; });
  });
  // Within a bucket an earlier task writes first, which keeps the sort stable.
  Counts bucket_begin;
  std::uint32_t total = 0;
  for (std::size_t bucket = 0; bucket < buckets; ++bucket) {
    bucket_begin[bucket] = total;
    for (std::size_t task = 0; task < tasks; ++task) {
      total += std::exchange(cursors_[task][bucket], total);
    }
  }
  bucket_begin[buckets] = total;
  workers.run(tasks, [&](std::size_t task) {
    source(task, [=, cursors = cursors_[task].data(), split = items.data()](std::uint64_t key,
                                                                            EntryId id) {
      Item* const slot = split + cursors[key >> bits_left & mask]++;
      *slot = make_item(key, id);
      __builtin_prefetch(slot + kItemsPerLine, 1);
    });
  });

  const auto bucket_size = [&](std::size_t i) { return bucket_begin[i + 1] - bucket_begin[i]; };
  std::atomic<std::size_t> next_bucket{0};
  workers.run(tasks, [&](std::size_t task) {
    Item* const scratch = cache_scratch_.data() + task * tuning::kItemsInCache;
    for (std::size_t i = 0; (i = next_bucket.fetch_add(1, std::memory_order_relaxed)) < buckets;) {
      if (bucket_size(i) > tuning::kItemsInCache) continue;
      sort_in_cache_into(bits_left, items.subspan(bucket_begin[i], bucket_size(i)), scratch,
                         out + bucket_begin[i]);
    }
  });
  for (std::size_t i = 0; i < buckets; ++i) {
    if (bucket_size(i) <= tuning::kItemsInCache) continue;
    sort_items(bits_left, items.subspan(bucket_begin[i], bucket_size(i)),
               spare.subspan(bucket_begin[i], bucket_size(i)), out + bucket_begin[i], workers);
  }
}

/// Sorts a bucket that is too large for the cache.
void RadixSort::sort_items(int bits, std::span<Item> items, std::span<Item> spare, EntryId* out,
                           Workers& workers) {
  if (bits == 0) return sort_in_cache_into(0, items, nullptr, out);
  const std::size_t tasks = block_count(workers, items.size());
  const auto source = [&](std::size_t task, auto emit) {
    const std::size_t begin = items.size() * task / tasks;
    const std::size_t end = items.size() * (task + 1) / tasks;
    for_each_item(items.subspan(begin, end - begin),
                  [emit](Item item) { emit(key_of(item), id_of(item)); });
  };
  split_and_sort(source, tasks, bits, spare, items, out, workers);
}

/// Sorts by the low `bits` of key(id), of which there are at most kItemKeyBits +
/// tuning::kRadixBits.
template <class Key>
void RadixSort::sort_by(const Key& key, int bits, std::span<const Selection> parts,
                        std::span<EntryId> out, Workers& workers) {
  const std::span items = std::span(items_).first(out.size());
  if (items.size() <= tuning::kItemsInCache && bits <= kItemKeyBits) {
    auto item = items.begin();
    for (const Selection& part : parts) {
      item = std::ranges::transform(part.ids, item, [key](EntryId id) {
               return make_item(key(id), id);
             }).out;
    }
    return sort_in_cache_into(bits, items, cache_scratch_.data(), out.data());
  }
  const auto source = [&](std::size_t task, auto emit) {
    const std::span ids = parts[task].ids;
    load_ahead(
        0, ids.size(), [ids, key](std::size_t i) { return Keyed{key(ids[i]), ids[i]}; },
        [emit](Keyed entry) { emit(entry.key, entry.id); });
  };
  split_and_sort(source, parts.size(), bits, items, spare_, out.data(), workers);
}

std::size_t RadixSort::sort(const ResidentQueue& queue, std::span<const Selection> parts,
                            EntryId* out, Workers& workers) {
  std::size_t count = 0;
  ValueRange precedence;
  ValueRange priority;
  for (const Selection& part : parts) {
    count += part.ids.size();
    precedence.include(part.precedence);
    priority.include(part.priority);
  }
  if (count == 0) return 0;
  const int priority_bits = bits_of(priority.most - priority.least);
  const int bits = bits_of(precedence.most - precedence.least) + priority_bits;
  // The distance below the largest key, without the bits that no entry uses.
  const auto key = [=, precedences = queue.precedence.data(),
                    priorities = queue.priority.data()](EntryId id) {
    return std::uint64_t{precedence.most - precedences[index(id)]} << priority_bits |
           (priority.most - priorities[index(id)]);
  };
  const std::span sorted(out, count);
  if (bits <= kItemKeyBits + tuning::kRadixBits) {
    sort_by(key, bits, parts, sorted, workers);
    return count;
  }

  // Too wide for one round: a stable sort by the high half follows one by the low half.
  sort_by(key, kItemKeyBits, parts, sorted, workers);
  sorted_parts_.resize(block_count(workers, count));
  for_each_block(workers, count, [&](Block block) {
    sorted_parts_[block.number].ids = sorted.subspan(block.begin, block.size());
  });
  sort_by([key](EntryId id) { return key(id) >> kItemKeyBits; }, bits - kItemKeyBits, sorted_parts_,
          sorted, workers);
  return count;
}

}  // namespace fairwarp::cpu
