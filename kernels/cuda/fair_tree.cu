// Fair Tree without a traversal. Every group of siblings is put in order, a sum counts the users
// before each sibling, pointer jumping adds those counts along each path to the root, and a running
// maximum hands tied users the rank before them. The launches grow only with log(depth).

#include <algorithm>
#include <bit>
#include <vector>

#include "kernels/cuda/fair_tree.hpp"
#include "kernels/cuda/grid.cuh"

namespace fairwarp::cuda {
namespace {

using device::WideKey;
using Group = TreeLayout::Group;
using Path = FairTree::Path;
using Tie = FairTree::Tie;

struct TreeView {
  std::span<const Group> groups;
  std::span<const std::uint32_t> group_of;
  std::span<const AssocId> assoc;
  std::span<const std::uint32_t> shares;
  std::span<const std::uint32_t> users;

  __device__ std::size_t size() const { return assoc.size(); }
  __device__ const Group& group(std::size_t slot) const { return groups[group_of[slot]]; }
  __device__ bool is_user(std::size_t slot) const { return slot < group(slot).first_account_slot; }
};

/// The top bit of a significand is left out: the exponent alone tells zero from the rest.
constexpr int kSignificandBits = 63;
constexpr int kLevelBits = kSignificandBits + 13;

/// Descending by level fairshare.
__device__ WideKey sort_key(Extended level) {
  const auto exponent = static_cast<std::uint32_t>(Extended::kExponentLimit - level.exponent);
  return WideKey{exponent} << kSignificandBits | (~level.significand & ~Extended::kTopBit);
}

/// A *crowd* is a group with too many siblings for each to compare itself with all.
FAIRWARP_HOST_DEVICE bool is_crowd(const Group& group) {
  return group.end_slot - group.begin_slot > kComparedSiblings;
}

/// The slots in their sorted order, and the users under each.
struct Sorted {
  std::span<std::uint32_t> slots;
  std::span<std::uint32_t> users;

  __device__ void put(std::size_t place, std::size_t slot, const TreeView& tree) const {
    slots[place] = static_cast<std::uint32_t>(slot);
    users[place] = tree.users[slot];
  }
};

/// A thread owns a slot.
__global__ void make_keys(TreeView tree, std::span<const double> usage, std::span<WideKey> keys) {
  for (const std::size_t slot : items_of_thread(tree.size())) {
    const Group& group = tree.group(slot);
    const Sibling sibling{.is_user = tree.is_user(slot),
                          .shares = tree.shares[slot],
                          .sibling_shares = group.shares,
                          .usage = usage[index(tree.assoc[slot])],
                          .parent_usage = usage[index(tree.assoc[group.parent_slot])]};
    keys[slot] = sort_key(level_fairshare(sibling));
  }
}

/// A thread owns a slot, and counts the siblings that go before it. Its warp reads them together.
__global__ void place_by_counting(TreeView tree, std::span<const WideKey> keys, Sorted sorted) {
  for (const std::size_t slot : items_of_thread(tree.size())) {
    const Group group = tree.group(slot);
    if (is_crowd(group)) continue;
    const WideKey own = keys[slot];
    std::uint32_t place = group.begin_slot;
    for (std::uint32_t other = group.begin_slot; other < group.end_slot; ++other) {
      // Of equal siblings the earlier goes first.
      const bool goes_before = other < slot ? keys[other] <= own : keys[other] < own;
      place += goes_before ? 1 : 0;
    }
    sorted.put(place, slot, tree);
  }
}

/// A thread owns one of the crowded slots. With the crowd's number in the key, a radix sort is a
/// segmented sort that takes the same time for one huge group as for many.
__global__ void list_crowds(TreeView tree, std::span<const std::uint32_t> crowded,
                            std::span<const std::uint32_t> crowd_of, std::span<const WideKey> keys,
                            std::span<WideKey> crowd_keys, std::span<std::uint32_t> slots) {
  for (const std::size_t i : items_of_thread(crowded.size())) {
    const std::uint32_t slot = crowded[i];
    crowd_keys[i] = WideKey{crowd_of[tree.group_of[slot]]} << kLevelBits | keys[slot];
    slots[i] = slot;
  }
}

/// A thread owns a place in a crowd. A group's places are the same numbers as its slots.
__global__ void place_crowds(TreeView tree, std::span<const std::uint32_t> places,
                             std::span<const std::uint32_t> slots, Sorted sorted) {
  for (const std::size_t i : items_of_thread(places.size())) sorted.put(places[i], slots[i], tree);
}

/// A thread owns a place, and the path of the slot that was sorted there. `user_sums` may have
/// wrapped; its differences within a group are exact.
__global__ void start_paths(TreeView tree, std::span<const WideKey> keys,
                            std::span<const std::uint32_t> slots,
                            std::span<const std::uint32_t> user_sums, std::span<Path> paths) {
  for (const std::size_t place : items_of_thread(tree.size())) {
    const Group& group = tree.group(place);
    Tie tie = Tie::kAsAncestor;
    if (place > group.begin_slot) {
      tie = keys[slots[place]] == keys[slots[place - 1]] ? Tie::kTied : Tie::kUntied;
    }
    paths[slots[place]] = {group.parent_slot, user_sums[place] - user_sums[group.begin_slot], tie};
  }
}

/// A thread owns a slot of `longer`. The root's path leads to itself and adds nothing.
__global__ void double_paths(std::span<const Path> paths, std::span<Path> longer) {
  for (const std::size_t slot : items_of_thread(paths.size())) {
    const Path lower = paths[slot];
    const Path upper = paths[lower.ancestor_slot];
    longer[slot] = {upper.ancestor_slot, upper.users_before + lower.users_before,
                    lower.tie == Tie::kAsAncestor ? upper.tie : lower.tie};
  }
}

/// A thread owns a slot. All paths reach the root, which is not tied. The users' positions are a
/// permutation, so each element of `leaders` is written once.
__global__ void mark_leaders(TreeView tree, std::span<const Path> paths,
                             std::span<std::uint32_t> leaders) {
  for (const std::size_t slot : items_of_thread(tree.size())) {
    if (!tree.is_user(slot)) continue;
    const Path path = paths[slot];
    leaders[path.users_before] = path.tie == Tie::kTied ? 0 : path.users_before;
  }
}

/// A thread owns a slot, and the factor of its association.
__global__ void write_factors(TreeView tree, std::span<const Path> paths,
                              std::span<const std::uint32_t> leaders, std::span<double> factors) {
  const auto users = static_cast<std::uint32_t>(leaders.size());
  for (const std::size_t slot : items_of_thread(tree.size())) {
    factors[index(tree.assoc[slot])] =
        tree.is_user(slot) ? rank_factor(users - leaders[paths[slot].users_before], users) : 0.0;
  }
}

}  // namespace

void FairTree::load_async(Stream& stream, const ShareTree& tree) {
  const TreeLayout layout(tree);
  std::vector<Group> groups{{0, 0, 0, 1, layout.shares.front()}};
  std::vector<std::uint32_t> group_of{0};
  std::vector<std::uint32_t> crowd_of{0};
  std::vector<std::uint32_t> crowded;
  std::uint32_t crowds = 0;
  for (const Group& group : layout.groups) {
    group_of.resize(group.end_slot, static_cast<std::uint32_t>(groups.size()));
    groups.push_back(group);
    crowd_of.push_back(crowds);
    if (!is_crowd(group)) continue;
    ++crowds;
    for (std::uint32_t slot = group.begin_slot; slot < group.end_slot; ++slot)
      crowded.push_back(slot);
  }
  crowd_bits_ = static_cast<int>(std::bit_width(std::max(crowds, 1U) - 1));
  levels_ = layout.level_begin.size() - 1;
  stream.upload_async(groups_, groups);
  stream.upload_async(group_of_, group_of);
  stream.upload_async(assoc_, layout.assoc);
  stream.upload_async(shares_, layout.shares);
  stream.upload_async(users_, layout.users);
  stream.upload_async(crowd_of_, crowd_of);
  stream.upload_async(crowded_slots_, crowded);
  crowds_.resize(crowded.size());
  keys_.resize(layout.size());
  paths_.resize(layout.size());
  longer_paths_.resize(layout.size());
  sorted_slots_.resize(layout.size());
  user_sums_.resize(layout.size());
  leaders_.resize(layout.user_count());
}

void FairTree::rank_async(Stream& stream, std::span<const double> usage,
                          std::span<double> factors) {
  const TreeView tree{groups_.view(), group_of_.view(), assoc_.view(), shares_.view(),
                      users_.view()};
  const Grid grid = thread_per_item(assoc_.size());
  const Sorted sorted{sorted_slots_.view(), user_sums_.view()};

  launch_async(stream, grid, make_keys, tree, usage, keys_.view());
  const auto sort_crowds = [&] {
    const auto crowded = static_cast<std::uint32_t>(crowded_slots_.size());
    launch_async(stream, thread_per_item(crowded), list_crowds, tree, crowded_slots_.view(),
                 crowd_of_.view(), keys_.view(), crowds_.keys.view(), crowds_.values.view());
    device::sort_async(stream, crowds_, crowded, kLevelBits + crowd_bits_);
    launch_async(stream, thread_per_item(crowded), place_crowds, tree, crowded_slots_.view(),
                 crowds_.values.view(), sorted);
  };
  stream.overlap(sort_crowds, [&] {
    launch_async(stream, grid, place_by_counting, tree, keys_.view(), sorted);
  });

  device::exclusive_sum_async(stream, sorted.users);
  launch_async(stream, grid, start_paths, tree, keys_.view(), sorted.slots, sorted.users,
               paths_.view());
  for (std::size_t covered = 1; covered < levels_; covered *= 2) {
    launch_async(stream, grid, double_paths, paths_.view(), longer_paths_.view());
    paths_.swap(longer_paths_);
  }

  launch_async(stream, grid, mark_leaders, tree, paths_.view(), leaders_.view());
  device::running_maximum_async(stream, leaders_.view());
  launch_async(stream, grid, write_factors, tree, paths_.view(), leaders_.view(), factors);
}

}  // namespace fairwarp::cuda
