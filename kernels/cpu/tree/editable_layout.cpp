#include "kernels/cpu/tree/editable_layout.hpp"

#include <map>

#include "kernels/cpu/priority_tuning.hpp"

namespace fairwarp::cpu {
namespace {

/// In the `assoc` of a slot that nobody holds. The root is in no group.
constexpr AssocId kVacant = kRootAssoc;

AssocId fairshare_parent_in(const ShareTree& tree, AssocId id) {
  do id = tree.parent[id];
  while (tree.shares[id] == kParentShares);
  return id;
}

std::size_t depth_in(const ShareTree& tree, AssocId id) {
  std::size_t depth = 0;
  for (; id != kRootAssoc; id = fairshare_parent_in(tree, id)) ++depth;
  return depth;
}

}  // namespace

EditableLayout::EditableLayout(const ShareTree& tree) : TreeLayout(tree) {
  [&](auto&... column) { (column.reserve(tuning::with_room(tree.size())), ...); }(
      slot_of, assoc, shares, users, parent, group_under_);
  parent = tree.parent;
  group_under_.assign(tree.size(), kNoGroup);
  for (std::size_t depth = 0; depth + 1 < level_begin.size(); ++depth) {
    for (std::uint32_t i = level_begin[depth]; i < level_begin[depth + 1]; ++i) {
      group_under_[assoc[groups[i].parent_slot]] = i;
      room_end_.push_back(groups[i].end_slot);
      list_group(i, depth, groups[i].size());
    }
  }
}

bool EditableLayout::can_update(const ShareTree& tree, std::span<const AssocId> changed) const {
  if (changed.size() > tuning::most_tree_edits(parent.size(), levels.size())) return false;
  if (size() > tuning::most_slots(parent.size())) return false;
  return std::ranges::none_of(changed, [&](AssocId id) {
    // The children of an account that is gone are all among the changes.
    if (index(id) >= parent.size() || tree.is_user[id] || tree.is_removed(id)) return false;
    const bool was_parent = shares[slot_of[id]] == kParentShares;
    const bool may_have_children = was_parent || group_under_[id] != kNoGroup;
    return may_have_children &&
           (tree.parent[id] != parent[id] || (tree.shares[id] == kParentShares) != was_parent);
  });
}

void EditableLayout::update(const ShareTree& tree, std::span<const AssocId> changed,
                            const std::function<void(const Regrouping&)>& follow) {
  const std::size_t old_size = parent.size();
  // For each account whose group changes, the siblings that arrive in it.
  std::map<AssocId, std::vector<AssocId>> arrivals;
  for (const AssocId id : changed) {
    if (id == kRootAssoc) continue;
    arrivals[fairshare_parent_in(tree, id)].push_back(id);
    if (index(id) >= old_size) continue;
    const AssocId above = fairshare_parent(id);
    arrivals.try_emplace(above);
    if (slot_of[id] < groups[group_under_[above]].first_account_slot) count_user(id, -1);
    assoc[slot_of[id]] = kVacant;
  }
  // A changed account keeps the users under it that did not change.
  std::vector<std::uint32_t> users_kept;
  for (const AssocId id : changed) {
    users_kept.push_back(index(id) < old_size ? users[slot_of[id]] : 0);
  }

  slot_of.resize(tree.size());
  parent.resize(tree.size());
  group_under_.resize(tree.size(), kNoGroup);
  for (auto& [account, ids] : arrivals) {
    std::ranges::sort(ids, {}, [&](AssocId id) { return tree.tie_break(id); });
    follow(regroup(tree, account, ids));
  }

  for (std::size_t i = 0; i < changed.size(); ++i) {
    parent[changed[i]] = tree.parent[changed[i]];
    users[slot_of[changed[i]]] = users_kept[i];
  }
  for (const AssocId id : changed) {
    if (tree.is_user[id]) count_user(id, 1);
  }
  for (const auto& [account, ids] : arrivals) {
    Group& group = groups[group_under_[account]];
    group.parent_slot = slot_of[account];
    // The account may come back at another depth, and then needs a group in that level.
    if (group.size() == 0) group_under_[account] = kNoGroup;
  }
}

AssocId EditableLayout::fairshare_parent(AssocId id) const {
  do id = parent[id];
  while (shares[slot_of[id]] == kParentShares);
  return id;
}

/// Adds `step` to the `users` of the user and of its fairshare ancestors.
void EditableLayout::count_user(AssocId user, int step) {
  for (AssocId id = user;; id = fairshare_parent(id)) {
    users[slot_of[id]] += static_cast<std::uint32_t>(step);
    if (id == kRootAssoc) return;
  }
}

void EditableLayout::list_group(std::uint32_t group, std::size_t depth, std::uint32_t members) {
  if (depth >= levels.size()) levels.resize(depth + 1);
  levels[depth].parts.push_back({group, levels[depth].members});
  levels[depth].members += members;
}

/// Closes the vacant slots of the group under `account`, and merges in `arrivals`, which are in the
/// layout's order.
Regrouping EditableLayout::regroup(const ShareTree& tree, AssocId account,
                                   std::span<const AssocId> arrivals) {
  if (group_under_[account] == kNoGroup) {
    group_under_[account] = static_cast<std::uint32_t>(groups.size());
    groups.push_back({});
    room_end_.push_back(0);
    list_group(group_under_[account], depth_in(tree, account),
               static_cast<std::uint32_t>(arrivals.size()));
  }
  Group& group = groups[group_under_[account]];
  Regrouping change{group_under_[account],
                    group.begin_slot,
                    size(),
                    std::vector(group.size(), Regrouping::kLeft),
                    {}};
  std::vector<std::uint32_t> staying;
  staying.reserve(group.size());
  for (std::uint32_t slot = group.begin_slot; slot < group.end_slot; ++slot) {
    if (assoc[slot] != kVacant) staying.push_back(slot);
  }

  const auto members = static_cast<std::uint32_t>(staying.size() + arrivals.size());
  if (group.begin_slot + members > room_end_[change.group]) {
    group.begin_slot = size();
    change.slots += static_cast<std::uint32_t>(tuning::with_room(members));
    room_end_[change.group] = change.slots;
  }
  group.end_slot = group.begin_slot;
  auto next = staying.begin();
  const auto place_up_to = [&](auto end) {
    for (; next != end; ++next) change.new_slots[*next - change.old_begin_slot] = group.end_slot++;
  };
  for (const AssocId id : arrivals) {
    place_up_to(std::partition_point(next, staying.end(), [&](std::uint32_t slot) {
      return tree.tie_break(assoc[slot]) < tree.tie_break(id);
    }));
    change.arrival_slots.push_back(group.end_slot++);
  }
  place_up_to(staying.end());

  change.carry(assoc);
  change.carry(shares);
  change.carry(users);
  for (std::size_t i = 0; i < arrivals.size(); ++i) {
    assoc[change.arrival_slots[i]] = arrivals[i];
    shares[change.arrival_slots[i]] = tree.shares[arrivals[i]];
  }

  const auto ids = std::span(assoc).subspan(group.begin_slot, members);
  const auto accounts =
      std::ranges::partition_point(ids, [&](AssocId id) { return tree.is_user[id] != 0; });
  group.first_account_slot = group.begin_slot + static_cast<std::uint32_t>(accounts - ids.begin());
  group.shares = 0;
  for (std::uint32_t slot = group.begin_slot; slot < group.end_slot; ++slot) {
    slot_of[assoc[slot]] = slot;
    if (shares[slot] != kParentShares) group.shares += shares[slot];
    if (slot >= group.first_account_slot && group_under_[assoc[slot]] != kNoGroup) {
      groups[group_under_[assoc[slot]]].parent_slot = slot;
    }
  }
  return change;
}

}  // namespace fairwarp::cpu
