#pragma once

// The sizes that tune the priority passes. None changes a result. Measurements are of the input of
// `fairwarp bench priority`, on one thread of a shared Zen 3, where runs differ by a third.

#include <cstddef>
#include <cstdint>

namespace fairwarp::cpu::tuning {

/// The fewest items for which a pass uses one more thread. Not measured.
inline constexpr std::size_t kItemsPerTask = 32'768;

/// See load_ahead(). A counting-sort pass over 1,024 items takes 2.0 ns an item, and 6.6 ns with 1.
inline constexpr std::size_t kLoadsAhead = 4;

/// How many charges lie between the stages of prefetching. 8 does as well; with no prefetching,
/// 10,000 charges take over twice as long.
inline constexpr std::size_t kChargesAhead = 16;

/// How far ahead ranks are prefetched, to be written or read. 32 to 256 do alike; with none,
/// scoring takes about three times as long.
inline constexpr std::size_t kLookupsAhead = 64;

/// How far ahead scoring prefetches its columns, which saves a quarter on 10 million entries. 128
/// to 512 do alike.
inline constexpr std::size_t kColumnsAhead = 256;

/// The widest digit of the radix sort: 2,048 cache lines being written fit in L2. Not measured.
inline constexpr int kRadixBits = 11;

/// The most items that are sorted in cache: with their scratch they fill 512 KiB. Not measured.
inline constexpr std::size_t kItemsInCache = 32'768;

/// A split aims at buckets of about 2^this items. 11 does as well, and 14 is slower.
inline constexpr int kBucketSizeBits = 9;

/// Sorting in cache looks at this many more bits than would count the items, so that only about one
/// uniform key in 2^this collides with another. Not measured.
inline constexpr int kSpareBits = 5;

/// Up to this many items are sorted by insertion. Not measured.
inline constexpr std::size_t kInsertionSortItems = 24;

/// The sample that finds a cutoff for the head of the queue. Not measured.
inline constexpr std::size_t kMostSamples = 4096;
inline constexpr std::size_t kLeastSampleStride = 17;

/// The most changes that are merged into the last order, rather than sorting afresh. Not measured.
constexpr std::size_t most_repairs(std::size_t entries) {
  return 16 + entries / 128;
}

/// The room that a tree's columns and a group that has grown get for more. Not measured.
constexpr std::size_t with_room(std::size_t items) {
  return items + items / 8 + 2;
}

/// The most changed associations that are edited into a layout, rather than making a new one. Each
/// climbs the levels. Not measured.
constexpr std::size_t most_tree_edits(std::size_t associations, std::size_t levels) {
  return 16 + associations / (16 + levels);
}

/// The most slots, vacant ones included, before a new layout is made. It leaves room for every
/// group to move once.
constexpr std::size_t most_slots(std::size_t associations) {
  return 64 + 3 * associations;
}

}  // namespace fairwarp::cpu::tuning
