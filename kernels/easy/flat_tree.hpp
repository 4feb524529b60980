#pragma once

#include <cstdint>
#include <vector>

#include "kernels/periodic_fairshare.hpp"
#include "kernels/tree_layout.hpp"

namespace fairwarp::easy {

/// An association, at its slot in a TreeLayout.
struct TreeSlot {
  /// 1 / shares. It is no number if the shares are 0 or `parent`.
  double weight;
  std::uint32_t shares;
  /// As in TreeLayout.
  std::uint32_t users;
  /// The slot of the next account that its usage counts for.
  std::uint32_t parent;
};

/// A FlatTree's arrays, on the host or on the device.
struct TreeView {
  const TreeSlot* slots;
  /// By AssocId.
  const std::uint32_t* slot_of;
  const TreeLayout::Group* groups;
  const std::uint32_t* level_begin;
  std::uint32_t size;
  std::uint32_t levels;
  Duration period;
  double decay;
};

/// FairshareRules in the form that members of an ensemble share.
struct FlatTree {
  explicit FlatTree(const FairshareRules& rules);

  TreeView view() const;

  TreeLayout layout;
  std::vector<TreeSlot> slots;
  Duration period;
  double decay;
};

}  // namespace fairwarp::easy
