#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "kernels/core/huge_pages.hpp"
#include "kernels/core/workers.hpp"
#include "kernels/cpu/tree/editable_layout.hpp"
#include "kernels/cpu/tree/fairshare.hpp"
#include "kernels/cpu/tree/sibling_order.hpp"

namespace fairwarp::cpu {

/// Pass 2, a level at a time. It keeps each group's last order, since few members move between two
/// periods. Threads share the groups of a level. `layout` must outlive it.
class FairTree {
 public:
  explicit FairTree(const EditableLayout& layout);

  /// Keeps the order of the members that stay, and their ranks until the next rank().
  void follow(const Regrouping& change);

  /// `usage` is by slot.
  void rank(std::span<const double> usage, Workers& workers);
  /// An account's rank is 0, and so is every rank before the first rank().
  FairshareView fairshare() const { return {ranks_.data(), ranked_users_}; }

 private:
  /// A number below 2^31, with the flag of a tie.
  class Marked {
   public:
    static constexpr std::uint32_t kTied = 1U << 31;

    Marked() = default;
    Marked(std::uint32_t value, bool tied) : bits_(tied ? value | kTied : value) {}

    std::uint32_t value() const { return bits_ & ~kTied; }
    bool tied() const { return bits_ >= kTied; }

   private:
    std::uint32_t bits_;
  };

  void key_large_group(const TreeLayout::Group& group, const double* usage, Workers& workers);
  void rank_group(const TreeLayout::Group& group, const double* usage);
  bool place_if_sorted(const TreeLayout::Group& group, const SiblingOrder& order);
  void write_ranks(Workers& workers);

  const EditableLayout& layout_;
  std::vector<std::uint32_t> large_groups_;
  /// Each group's members, in its range of slots, from first to last.
  HugePageVector<KeyedSlot> members_;
  HugePageVector<KeyedSlot> spare_;
  /// By an account's slot, the position of its first user.
  HugePageVector<Marked> first_position_;
  /// By position, the user's AssocId.
  HugePageVector<Marked> user_at_;
  /// By block of positions, the last that is not tied, or 0.
  std::vector<std::uint32_t> last_untied_;
  /// By AssocId.
  HugePageVector<std::uint32_t> ranks_;
  /// The users at the last rank(), and at least 1.
  std::uint32_t ranked_users_ = 1;
};

}  // namespace fairwarp::cpu
