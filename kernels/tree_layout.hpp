#pragma once

#include <cstdint>
#include <vector>

#include "kernels/share_tree.hpp"

namespace fairwarp {

/// A ShareTree renumbered for the fast back ends, so that Fair Tree is a segmented sort.
///
/// An association's new number is its *slot*. Slots go breadth first over fairshare parents, from
/// the root in slot 0, so each level and each group of siblings is a range. Within a group come
/// users, then accounts, by ShareTree::tie_break(): a stable sort by level fairshare alone is then
/// Slurm's order.
struct TreeLayout {
  explicit TreeLayout(const ShareTree& tree);

  /// The siblings under one account. None is empty.
  struct Group {
    std::uint32_t parent_slot;
    std::uint32_t begin_slot;
    std::uint32_t first_account_slot;
    std::uint32_t end_slot;
    std::uint64_t shares;

    std::uint32_t size() const { return end_slot - begin_slot; }
  };

  std::uint32_t size() const { return static_cast<std::uint32_t>(assoc.size()); }
  std::uint32_t user_count() const { return users.front(); }

  Column<AssocId, std::uint32_t> slot_of;

  // By slot.
  std::vector<AssocId> assoc;
  std::vector<std::uint32_t> shares;
  /// 1 for a user. For an account, the users ranked under it, which is 0 for a `parent` account.
  std::vector<std::uint32_t> users;

  /// In slot order. They cover every slot but the root's.
  std::vector<Group> groups;
  /// Level i, from the root's children down, is groups [level_begin[i], level_begin[i + 1]).
  std::vector<std::uint32_t> level_begin;
};

}  // namespace fairwarp
