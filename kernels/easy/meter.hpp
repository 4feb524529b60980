#pragma once

// FairshareRules for one member of an ensemble, as a core and a warp both run them. The factors are
// those of PeriodicFairshare, to the bit.

#include <cstddef>
#include <cstdint>

#include "kernels/arithmetic/level_fairshare.hpp"
#include "kernels/arithmetic/usage.hpp"
#include "kernels/easy/flat_tree.hpp"

namespace fairwarp::easy {

/// The Meter of a member whose order has no `fairshare`.
struct NoMeter {
  static constexpr bool kHasFairshare = false;

  FAIRWARP_HOST_DEVICE static void add_nodes(AssocId /*user*/, double /*nodes*/, Instant /*now*/) {}
};

/// The memory of a TreeMeter: kMeterColumns columns of either type, each as long as the tree.
struct MeterRoom {
  double* reals;
  std::uint32_t* numbers;
};
inline constexpr std::size_t kMeterColumns = 3;

/// Lanes share out the associations to close a period, and the groups of siblings to rank them.
template <class Team>
class TreeMeter {
 public:
  static constexpr bool kHasFairshare = true;

  FAIRWARP_HOST_DEVICE TreeMeter(const Team& team, const TreeView& tree, MeterRoom room)
      : team_(team), tree_(tree), room_(room) {
    for (const auto slot : team_.share(0, tree_.size)) {
      usage()[slot] = nodes()[slot] = due()[slot] = 0;
      sorted()[slot] = slot;
      places()[slot] = 0;
    }
    team_.sync();  // Publishes the columns.
  }

  /// From now on the user's jobs hold so many more nodes, or fewer.
  FAIRWARP_HOST_DEVICE void add_nodes(AssocId user, double added, Instant now) {
    if (period_end_ == Instant{kNever}) period_end_ = round_down(now, tree_.period) + tree_.period;
    close_periods(now);
    const double node_seconds = added * static_cast<double>((period_end_ - now).count());
    for ([[maybe_unused]] const auto only : team_.share(0, 1)) {
      for (std::uint32_t slot = tree_.slot_of[index(user)];; slot = tree_.slots[slot].parent) {
        nodes()[slot] += added;
        due()[slot] += node_seconds;
        if (slot == 0) break;
      }
    }
    team_.sync();  // Publishes the sums.
  }

  /// Call it before fairshare() in each second.
  FAIRWARP_HOST_DEVICE void rank_users(Instant now) {
    close_periods(now);
    if (!is_stale_) return;
    is_stale_ = false;
    for (std::uint32_t level = 0; level < tree_.levels; ++level) {
      for (const auto i : team_.share(tree_.level_begin[level], tree_.level_begin[level + 1])) {
        rank_siblings(tree_.groups[i]);
      }
      team_.sync();  // Publishes the places of this level.
    }
  }

  /// Each lane may ask for another user.
  FAIRWARP_HOST_DEVICE double fairshare(AssocId user) const {
    std::uint32_t position = places()[tree_.slot_of[index(user)]] / 2;
    while (position > 0 && tied_users()[position] != 0) --position;
    const std::uint32_t users = tree_.slots[0].users;
    return rank_factor(users - position, users);
  }

 private:
  // By slot. Node-seconds are whole numbers, so their sums are exact.
  FAIRWARP_HOST_DEVICE double* usage() const { return room_.reals; }
  FAIRWARP_HOST_DEVICE double* nodes() const { return room_.reals + tree_.size; }
  /// The node-seconds of the whole period, if no more jobs start or end in it.
  FAIRWARP_HOST_DEVICE double* due() const { return nodes() + tree_.size; }
  /// Within each group, its slots from the best to the worst.
  FAIRWARP_HOST_DEVICE std::uint32_t* sorted() const { return room_.numbers; }
  /// Twice the number of users ahead of it, plus 1 if it is tied.
  FAIRWARP_HOST_DEVICE std::uint32_t* places() const { return room_.numbers + tree_.size; }
  /// Whether the user with so many ahead of it is tied.
  FAIRWARP_HOST_DEVICE std::uint32_t* tied_users() const { return places() + tree_.size; }

  FAIRWARP_HOST_DEVICE void close_periods(Instant now) {
    if (period_end_ > now) return;
    const auto seconds = static_cast<double>(tree_.period.count());
    const double decay = tree_.decay;
    double* const used = usage();
    double* const owed = due();
    const double* const held = nodes();
    for (; period_end_ <= now; period_end_ += tree_.period) {
      for (const auto slot : team_.share(0, tree_.size)) {
        used[slot] = decayed(used[slot], decay) + owed[slot];
        owed[slot] = held[slot] * seconds;
      }
    }
    team_.sync();  // Publishes the usage.
    is_stale_ = true;
  }

  /// Negative if `a` has the higher level fairshare, and 0 if they are equal. Usage per share
  /// settles all but near ties, which need Slurm's own rounding.
  FAIRWARP_HOST_DEVICE int compare(std::uint32_t a, std::uint32_t b,
                                   const TreeLayout::Group& group) const {
    constexpr double kBeyondRounding = 1 + 0x1p-40;
    const double ours = usage()[a] * tree_.slots[a].weight;
    const double theirs = usage()[b] * tree_.slots[b].weight;
    if (ours * kBeyondRounding < theirs) return -1;
    if (theirs * kBeyondRounding < ours) return 1;
    if (ours + theirs == 0) return 0;
    const auto level = [&](std::uint32_t slot) {
      return level_fairshare({slot < group.first_account_slot, tree_.slots[slot].shares,
                              group.shares, usage()[slot], usage()[group.parent_slot]});
    };
    const Extended first = level(a);
    const Extended second = level(b);
    return first == second ? 0 : first > second ? -1 : 1;
  }

  /// A period moves few siblings, so an insertion sort takes about one comparison for each. The
  /// places hold only whether each is tied until the order is known.
  FAIRWARP_HOST_DEVICE void rank_siblings(const TreeLayout::Group& group) {
    std::uint32_t* const order = sorted();
    std::uint32_t* const place = places();
    for (std::uint32_t i = group.begin_slot + 1; i < group.end_slot; ++i) {
      const std::uint32_t slot = order[i];
      std::uint32_t gap = i;
      int verdict = 0;
      bool equals_next = false;
      for (; gap > group.begin_slot; --gap) {
        const std::uint32_t before = order[gap - 1];
        verdict = compare(before, slot, group);
        if (verdict < 0 || (verdict == 0 && before < slot)) break;
        order[gap] = before;
        equals_next = verdict == 0;
      }
      order[gap] = slot;
      place[slot] = verdict == 0 ? 1 : 0;
      if (gap < i) place[order[gap + 1]] = equals_next ? 1 : 0;
    }
    std::uint32_t ahead = place[group.parent_slot] / 2;
    place[order[group.begin_slot]] = place[group.parent_slot] % 2;
    for (std::uint32_t i = group.begin_slot; i < group.end_slot; ++i) {
      const std::uint32_t slot = order[i];
      if (slot < group.first_account_slot) tied_users()[ahead] = place[slot];
      place[slot] += 2 * ahead;
      ahead += tree_.slots[slot].users;
    }
  }

  const Team& team_;
  const TreeView& tree_;
  MeterRoom room_;
  /// kNever until the first job starts.
  Instant period_end_{kNever};
  bool is_stale_ = true;
};

}  // namespace fairwarp::easy
