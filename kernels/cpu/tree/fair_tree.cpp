#include "kernels/cpu/tree/fair_tree.hpp"

#include <algorithm>
#include <cassert>

#include "kernels/cpu/blocks.hpp"
#include "kernels/cpu/load_ahead.hpp"

namespace fairwarp::cpu {
namespace {

bool is_large(const TreeLayout::Group& group) {
  return group.size() >= 2 * tuning::kItemsPerTask;
}

}  // namespace

FairTree::FairTree(const EditableLayout& layout) : layout_(layout) {
  assert(layout.size() < Marked::kTied);
  [&](auto&... column) { (column.reserve(tuning::with_room(layout.size())), ...); }(
      members_, spare_, first_position_, user_at_, ranks_);
  members_.resize(layout.size());
  for (std::uint32_t slot = 0; slot < layout.size(); ++slot) {
    members_[slot] = {0, slot, layout.assoc[slot]};
  }
  first_position_.emplace_back(0, false);
  ranks_.assign(layout.size(), 0);
  for (std::uint32_t i = 0; i < layout.groups.size(); ++i) {
    if (is_large(layout.groups[i])) large_groups_.push_back(i);
  }
}

void FairTree::follow(const Regrouping& change) {
  const TreeLayout::Group& group = layout_.groups[change.group];
  members_.resize(layout_.size());
  spare_.resize(layout_.size());
  ranks_.resize(layout_.parent.size(), 0);
  const auto old_members = std::span(spare_).first(change.new_slots.size());
  std::copy_n(members_.begin() + change.old_begin_slot, old_members.size(), old_members.begin());

  // Arrivals go first, since SiblingOrder::repair() is quick to move members back.
  auto member = members_.begin() + group.begin_slot;
  for (const std::uint32_t slot : change.arrival_slots) {
    *member++ = {0, slot, layout_.assoc[slot]};
    ranks_[index(layout_.assoc[slot])] = 0;
  }
  for (const KeyedSlot& old : old_members) {
    const std::uint32_t slot = change.new_slots[old.slot - change.old_begin_slot];
    if (slot != Regrouping::kLeft) *member++ = {0, slot, old.assoc};
  }
  std::erase(large_groups_, change.group);
  if (is_large(group)) large_groups_.push_back(change.group);
}

void FairTree::rank(std::span<const double> usage, Workers& workers) {
  spare_.resize(layout_.size());
  first_position_.resize(layout_.size());
  user_at_.resize(layout_.user_count());
  ranked_users_ = std::max(layout_.user_count(), 1U);
  for (const std::uint32_t group : large_groups_) {
    key_large_group(layout_.groups[group], usage.data(), workers);
  }
  for (const EditableLayout::Level& level : layout_.levels) {
    // A task owns the groups that begin in its block of the level's members.
    for_each_block(workers, level.members, [&](Block block) {
      auto part = std::ranges::lower_bound(level.parts, block.begin, {},
                                           &EditableLayout::Level::Part::members_before);
      for (; part != level.parts.end() && part->members_before < block.end; ++part) {
        const TreeLayout::Group& group = layout_.groups[part->group];
        if (group.size() > 0) rank_group(group, usage.data());
      }
    });
  }
  write_ranks(workers);
}

/// Such a group's lookups miss the cache and are most of its cost, so threads share them.
void FairTree::key_large_group(const TreeLayout::Group& group, const double* usage,
                               Workers& workers) {
  const SiblingOrder order(layout_, group, usage);
  KeyedSlot* const members = members_.data() + group.begin_slot;
  for_each_block(workers, group.size(), [&](Block block) {
    for (std::size_t i = block.begin; i < block.end; ++i) {
      const std::uint32_t soon = members[std::min(i + tuning::kLookupsAhead, block.end - 1)].slot;
      __builtin_prefetch(usage + soon);
      __builtin_prefetch(layout_.shares.data() + soon);
      members[i].key = order.key(members[i].slot);
    }
  });
}

void FairTree::rank_group(const TreeLayout::Group& group, const double* usage) {
  const SiblingOrder order(layout_, group, usage);
  const std::size_t size = group.size();
  const std::span members = std::span(members_).subspan(group.begin_slot, size);
  if (!is_large(group)) {
    for (KeyedSlot& member : members) member.key = order.key(member.slot);
  }
  while (!place_if_sorted(group, order)) {
    order.repair(members, std::span(spare_).subspan(group.begin_slot, size));
  }
}

/// Gives each member its position and its flag. It stops at the first one that is out of order,
/// having written only within the group's own positions.
bool FairTree::place_if_sorted(const TreeLayout::Group& group, const SiblingOrder& order) {
  const KeyedSlot* member = members_.data() + group.begin_slot;
  const KeyedSlot* const end = members_.data() + group.end_slot;
  const std::uint32_t first_account_slot = group.first_account_slot;
  std::uint32_t position = first_position_[group.parent_slot].value();
  bool tied = first_position_[group.parent_slot].tied();
  while (true) {
    if (member->slot < first_account_slot) {
      user_at_[position++] = {index(member->assoc), tied};
    } else {
      first_position_[member->slot] = {position, tied};
      position += layout_.users[member->slot];
    }
    const KeyedSlot& previous = *member++;
    if (member == end) return true;
    const std::strong_ordering relation = order.compare(previous, *member);
    tied = std::is_eq(relation);
    if (std::is_gt(relation) || (tied && previous.slot > member->slot)) return false;
  }
}

/// A user's rank comes from the last position, at or before its own, that is not tied.
void FairTree::write_ranks(Workers& workers) {
  const std::uint32_t users = layout_.user_count();
  last_untied_.assign(block_count(workers, users), 0);
  for_each_block(workers, users, [&](Block block) {
    std::size_t end = block.end;
    while (end > block.begin && user_at_[end - 1].tied()) --end;
    if (end > block.begin) last_untied_[block.number] = static_cast<std::uint32_t>(end - 1);
  });
  for_each_block(workers, users, [&](Block block) {
    std::uint32_t untied = 0;
    for (std::size_t i = 0; i < block.number; ++i) untied = std::max(untied, last_untied_[i]);
    auto position = static_cast<std::uint32_t>(block.begin);
    const auto load = [user_at = user_at_.data(), ranks = ranks_.data(), users](std::size_t i) {
      if (i + tuning::kLookupsAhead < users)
        __builtin_prefetch(ranks + user_at[i + tuning::kLookupsAhead].value(), 1);
      return user_at[i];
    };
    load_ahead(block.begin, block.end, load, [&, users](Marked user) {
      untied = std::max(untied, user.tied() ? 0 : position);
      ranks_[user.value()] = users - untied;
      ++position;
    });
  });
}

}  // namespace fairwarp::cpu
