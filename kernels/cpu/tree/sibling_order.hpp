#pragma once

#include <array>
#include <bit>
#include <compare>
#include <cstdint>
#include <limits>
#include <span>

#include "kernels/tree_layout.hpp"

namespace fairwarp::cpu {

/// An association in its group of siblings.
struct KeyedSlot {
  /// From SiblingOrder::key().
  std::uint64_t key;
  std::uint32_t slot;
  AssocId assoc;
};

/// Fair Tree's order within one group, exactly, and almost always without 80-bit arithmetic.
///
/// Siblings share a parent, so their level fairshares are one constant divided by usage / shares.
/// That quotient, as the bits of a double, is the key: a lower key goes first. A key and its level
/// fairshare carry less than four roundings of 2^-53 between them, so keys more than kNearTie
/// units in the last place apart order their members correctly. Closer ones are settled exactly.
class SiblingOrder {
 public:
  /// `usage` is by slot.
  SiblingOrder(const TreeLayout& layout, const TreeLayout::Group& group, const double* usage)
      : group_(group),
        shares_(layout.shares.data()),
        usage_(usage),
        parent_usage_(usage[group.parent_slot]),
        reciprocals_(parent_usage_ == 0 ? 0 : kReciprocals.size()) {}

  std::uint64_t key(std::uint32_t slot) const {
    const std::uint32_t shares = shares_[slot];
    if (shares - 1 < reciprocals_) {
      return std::bit_cast<std::uint64_t>(usage_[slot] * kReciprocals[shares - 1]);
    }
    if (shares == 0) return kLastKey;
    if (shares == kParentShares) return is_user(slot) ? kFirstKey : parent_account_key();
    return parent_usage_ == 0 ? kFirstKey : std::bit_cast<std::uint64_t>(usage_[slot] / shares);
  }

  /// Less if `a` has the higher level fairshare, and equal if they tie.
  std::strong_ordering compare(const KeyedSlot& a, const KeyedSlot& b) const {
    if (a.key + kNearTie < b.key) return std::strong_ordering::less;
    if (b.key + kNearTie < a.key) return std::strong_ordering::greater;
    if (a.key == kFirstKey || a.key == kLastKey) return std::strong_ordering::equal;
    return compare_exactly(a.slot, b.slot);
  }

  bool goes_before(const KeyedSlot& a, const KeyedSlot& b) const {
    const std::strong_ordering order = compare(a, b);
    return std::is_eq(order) ? a.slot < b.slot : std::is_lt(order);
  }

  /// Sorts the group in O(n + m log m), if m of its n members are out of place. `spare` has room
  /// for all of them.
  void repair(std::span<KeyedSlot> members, std::span<KeyedSlot> spare) const;

 private:
  /// Of the shares from 1 up, which spare most keys a division.
  static constexpr auto kReciprocals = [] {
    std::array<double, 1024> table{};
    for (std::size_t i = 0; i < table.size(); ++i) table[i] = 1 / static_cast<double>(i + 1);
    return table;
  }();

  static constexpr std::uint64_t kNearTie = 16;
  // The keys of an infinite level fairshare and of a zero one. Usage lies between kUsageFloor and
  // about 2^100, so every other key is far from both.
  static constexpr std::uint64_t kFirstKey = 0;
  static constexpr auto kLastKey =
      std::bit_cast<std::uint64_t>(std::numeric_limits<double>::infinity());

  bool is_user(std::uint32_t slot) const { return slot < group_.first_account_slot; }
  std::uint64_t parent_account_key() const;
  std::strong_ordering compare_exactly(std::uint32_t slot_a, std::uint32_t slot_b) const;

  const TreeLayout::Group& group_;
  const std::uint32_t* shares_;
  const double* usage_;
  double parent_usage_;
  /// How many of kReciprocals apply: none if all siblings tie for want of usage.
  std::size_t reciprocals_;
};

}  // namespace fairwarp::cpu
