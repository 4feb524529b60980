#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>

#include "kernels/queue_entry.hpp"
#include "kernels/share_tree.hpp"

namespace fairwarp {

struct Charge {
  AssocId assoc{};
  /// Not negative. See usage_of_run() and, for the bounds, ChargeSum.
  double billing_seconds = 0;
};

/// An entry with its stored priority.
struct RankedEntry {
  EntryId id;
  std::uint32_t priority;

  bool operator==(const RankedEntry&) const = default;
};

inline constexpr std::size_t kWholeQueue = std::numeric_limits<std::size_t>::max();

/// The four priority passes, over a tree and a queue that stay resident in the back end. Callers
/// send changes and fetch what they need. Every back end gives the same bits.
///
/// A new object holds a lone root, default rules and no entries. Calls take effect in order; those
/// that return nothing may return before a GPU has finished. A returned span is valid until the
/// next call. One thread calls at a time. In steady state nothing allocates.
class PriorityPasses {
 public:
  PriorityPasses() = default;
  PriorityPasses(const PriorityPasses&) = delete;
  PriorityPasses& operator=(const PriorityPasses&) = delete;
  virtual ~PriorityPasses() = default;

  /// Replaces the tree and sets every fairshare factor to 0. `usage` is by AssocId, and each value
  /// is 0 or in [kUsageFloor, 2^100]; an account keeps its own total. The queue stays, so its
  /// entries' associations must be in the new tree by the time they are scored.
  virtual void load_tree(const ShareTree& tree, std::span<const double> usage) = 0;
  /// Takes changes to the tree. `tree` is the whole new tree, under the same ids, and may have
  /// grown. `changed` lists, without repeats and in any order, every id that is new, removed,
  /// reused or differs in any column. Usage stays, but is 0 for a new id and for a removed one.
  /// Fairshare factors are unspecified until the next rank_fair_tree() or set_fairshare(). The
  /// queue stays.
  virtual void update_tree(const ShareTree& tree, std::span<const AssocId> changed) = 0;
  /// Sets the usage of exactly these associations, in turn, and not that of their ancestors.
  virtual void set_usage(std::span<const AssocId> ids, std::span<const double> usage) = 0;

  /// Replaces the rules and empties the queue.
  virtual void reset_queue(const ScoreRules& rules) = 0;
  /// Replaces the rules, and keeps the queue and its stored priorities. The number of TRES weights
  /// is the same, and partitions may only be added.
  virtual void set_rules(const ScoreRules& rules) = 0;
  /// Adds entries under the next ids. Ties go to the lower id, so add them by submit time and job
  /// id. Until it is scored, an entry's priority is its fixed one, or else 0.
  virtual void append(EntryBatch batch) = 0;
  /// Replaces distinct, live entries. Each keeps its stored priority, unless it is now fixed.
  virtual void update(std::span<const EntryId> ids, EntryBatch batch) = 0;
  /// Removes distinct, live entries. Their ids stay taken, with priority 0, until compact().
  virtual void erase(std::span<const EntryId> ids) = 0;
  /// Renumbers the live entries from 0, in their present order.
  virtual void compact() = 0;

  /// Pass 1: sets every usage to decayed(usage, factor).
  virtual void decay(double factor) = 0;
  /// Pass 1: adds to each association the ChargeSum of the charges on it and below it, in one
  /// rounding. Slurm adds job by job, so its last bits depend on the order of its job list.
  virtual void charge(std::span<const Charge> charges) = 0;

  /// Pass 2: sets each user's fairshare factor to rank / users, and each account's to 0.
  ///
  /// Siblings go by level_fairshare() descending, users before accounts, then stored order. Read
  /// depth first, the user at position p has rank users - p, unless it is tied: then it has the
  /// rank of the user before it. An association is tied if its level fairshare equals that of the
  /// sibling before it; a first sibling is tied if its fairshare parent is. Tied accounts are not
  /// pooled, whatever Slurm's manual says.
  ///
  /// Five sibling users with one share each and usage 30, 0, 10, 10, 50 rank 2, 5, 4, 4, 1.
  virtual void rank_fair_tree() = 0;
  /// Takes the factors, in [0, 1] and by AssocId, from elsewhere, such as classic_fairshare().
  virtual void set_fairshare(std::span<const double> factors) = 0;

  /// Pass 3: recomputes the priority of each live entry from `first` on that is_refreshed(), by
  /// arithmetic/multifactor.hpp. `first` may equal the number of entries.
  virtual void score(Instant now, EntryId first) = 0;

  /// Pass 4: the first `limit` queued entries by order_key() descending, then by id.
  ///
  /// Priorities 7, 9, 7, 1, 9 at equal precedence give 1, 4, 0, 2, 3.
  virtual std::span<const EntryId> order(std::size_t limit) = 0;
  /// order(limit) and then `others`, each with its priority. `others` are any ids that are taken.
  /// A GPU sends only those priorities, with the order, where priorities() sends them all.
  ///
  /// There, a limit of 2 and the others 3, 1 give (1, 9), (4, 9), (3, 1), (1, 9).
  virtual std::span<const RankedEntry> ranked(std::size_t limit,
                                              std::span<const EntryId> others) = 0;

  /// By AssocId.
  virtual std::span<const double> usage() = 0;
  /// By AssocId.
  virtual std::span<const double> fairshare() = 0;
  /// By EntryId.
  virtual std::span<const std::uint32_t> priorities() = 0;
};

}  // namespace fairwarp
