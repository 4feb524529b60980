#include "kernels/cpu/tree/sibling_order.hpp"

#include <algorithm>

#include "kernels/arithmetic/level_fairshare.hpp"

namespace fairwarp::cpu {

/// The usage per share that would give a sibling the fixed level fairshare of a `parent` account.
std::uint64_t SiblingOrder::parent_account_key() const {
  // Here every other kind of sibling has the first or the last key, so any between them will do.
  if (parent_usage_ == 0 || group_.shares == 0) return std::bit_cast<std::uint64_t>(1.0);
  return std::bit_cast<std::uint64_t>(parent_usage_ / static_cast<double>(group_.shares) /
                                      kParentAccountLevelFairshare);
}

std::strong_ordering SiblingOrder::compare_exactly(std::uint32_t slot_a,
                                                   std::uint32_t slot_b) const {
  if (usage_[slot_a] == usage_[slot_b] && shares_[slot_a] == shares_[slot_b]) {
    return std::strong_ordering::equal;
  }
  const auto exact = [&](std::uint32_t slot) {
    return level_fairshare(
        {is_user(slot), shares_[slot], group_.shares, usage_[slot], parent_usage_});
  };
  return exact(slot_b) <=> exact(slot_a);
}

void SiblingOrder::repair(std::span<KeyedSlot> members, std::span<KeyedSlot> spare) const {
  // Decay keeps the order, but for near ties and the floor, and a charge only moves a member back.
  // So going from the last member to the first, those out of place are the ones that moved.
  auto kept = members.end() - 1;
  auto moved = spare.begin();
  for (auto next = kept; next != members.begin();) {
    --next;
    if (goes_before(*next, *kept)) {
      *--kept = *next;
    } else {
      *moved++ = *next;
    }
  }
  std::sort(spare.begin(), moved,
            [&](const KeyedSlot& a, const KeyedSlot& b) { return goes_before(a, b); });

  auto merged = members.begin();
  for (const KeyedSlot& member : std::span(spare.begin(), moved)) {
    while (kept != members.end() && goes_before(*kept, member)) *merged++ = *kept++;
    *merged++ = member;
  }
}

}  // namespace fairwarp::cpu
