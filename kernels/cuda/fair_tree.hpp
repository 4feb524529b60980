#pragma once

#include <cstdint>
#include <span>

#include "kernels/cuda/device/primitives.hpp"
#include "kernels/cuda/stream.hpp"
#include "kernels/tree_layout.hpp"

namespace fairwarp::cuda {

/// Pass 2, over a TreeLayout that stays on the device.
class FairTree {
 public:
  enum class Tie : std::uint32_t { kUntied, kTied, kAsAncestor };

  /// What is known of an association from the stretch of its ancestry below `ancestor_slot`.
  struct Path {
    std::uint32_t ancestor_slot;
    /// The users under that ancestor who come before this association.
    std::uint32_t users_before;
    Tie tie;
  };

  void load_async(Stream& stream, const ShareTree& tree);
  /// Both arrays are on the device, by AssocId.
  void rank_async(Stream& stream, std::span<const double> usage, std::span<double> factors);

 private:
  std::size_t levels_ = 0;
  /// The root is the only member of group 0, so that no kernel treats it apart.
  Buffer<TreeLayout::Group> groups_;

  // By slot.
  Buffer<std::uint32_t> group_of_;
  Buffer<AssocId> assoc_;
  Buffer<std::uint32_t> shares_;
  Buffer<std::uint32_t> users_;
  Buffer<device::WideKey> keys_;
  Buffer<Path> paths_, longer_paths_;

  /// The slots of the groups that the radix sort takes, ascending.
  Buffer<std::uint32_t> crowded_slots_;
  /// By group: its number among those.
  Buffer<std::uint32_t> crowd_of_;
  int crowd_bits_ = 0;
  device::Pairs<device::WideKey, std::uint32_t> crowds_;

  // By place in the sorted order, where each group has the same range as its slots.
  Buffer<std::uint32_t> sorted_slots_;
  Buffer<std::uint32_t> user_sums_;

  /// By a user's position: the position of the user whose rank it has.
  Buffer<std::uint32_t> leaders_;
};

}  // namespace fairwarp::cuda
