#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "kernels/tree_layout.hpp"

namespace fairwarp::cpu {

/// How the slots of one group of siblings changed. A changed association leaves its old slot and
/// arrives in a new one, even within a group.
struct Regrouping {
  static constexpr std::uint32_t kLeft = 0xffffffff;

  std::uint32_t group;
  std::uint32_t old_begin_slot;
  /// The slots of the whole layout, which may have grown.
  std::uint32_t slots;
  /// For each old slot in turn, its association's new slot, or kLeft.
  std::vector<std::uint32_t> new_slots;
  std::vector<std::uint32_t> arrival_slots;

  /// Moves the values of a column by slot along with the associations that stay. Arrivals and
  /// vacant slots get 0.
  template <class Vector>
  void carry(Vector& column) const {
    column.resize(slots, {});
    const auto old_range = std::span(column).subspan(old_begin_slot, new_slots.size());
    const std::vector old_values(old_range.begin(), old_range.end());
    std::ranges::fill(old_range, typename Vector::value_type{});
    for (std::size_t i = 0; i < new_slots.size(); ++i) {
      if (new_slots[i] != kLeft) column[new_slots[i]] = old_values[i];
    }
  }
};

/// A TreeLayout that takes changes, at the cost of laying out again the groups that they touch.
///
/// A group stays one range of slots in the layout's order. When it outgrows its room it moves to
/// the end, so groups are in no order, some are empty, and some slots are vacant.
class EditableLayout : public TreeLayout {
 public:
  /// The groups at one depth.
  struct Level {
    struct Part {
      std::uint32_t group;
      std::uint32_t members_before;
    };

    std::vector<Part> parts;
    /// Members are counted when their group is made. The counts only divide work among threads.
    std::uint32_t members = 0;
  };

  explicit EditableLayout(const ShareTree& tree);

  /// False if an account may have taken children elsewhere, or if a new layout is the better buy.
  /// The arguments are those of PriorityPasses::update_tree().
  bool can_update(const ShareTree& tree, std::span<const AssocId> changed) const;
  /// Calls `follow` after each group that it lays out again.
  void update(const ShareTree& tree, std::span<const AssocId> changed,
              const std::function<void(const Regrouping&)>& follow);

  /// The real parent, which a charge climbs to.
  Column<AssocId, AssocId> parent;
  /// From the root's children down.
  std::vector<Level> levels;

 private:
  static constexpr std::uint32_t kNoGroup = 0xffffffff;

  AssocId fairshare_parent(AssocId id) const;
  void count_user(AssocId user, int step);
  void list_group(std::uint32_t group, std::size_t depth, std::uint32_t members);
  Regrouping regroup(const ShareTree& tree, AssocId account, std::span<const AssocId> arrivals);

  /// For each account, the group of the siblings under it, or kNoGroup.
  Column<AssocId, std::uint32_t> group_under_;
  /// By group, the end of the slots that it may grow into.
  std::vector<std::uint32_t> room_end_;
};

}  // namespace fairwarp::cpu
