#pragma once

// Turns a site and its jobs into what the priority passes take.

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "kernels/arithmetic/multifactor.hpp"
#include "kernels/core/groups.hpp"
#include "scheduler/simulation/order_formula.hpp"
#include "scheduler/slurm/jobs/entry.hpp"

namespace fairwarp::slurm {

/// A priority taken apart. Factors are not weighted.
struct PriorityFactors {
  double age = 0;
  double assoc = 0;
  double fairshare = 0;
  double size = 0;
  double partition = 0;
  double qos = 0;
  TresWeights tres;
  std::int32_t site = 0;
  std::int32_t nice = 0;
  /// Before it is clamped and truncated.
  double sum = 0;
  std::uint32_t priority = 0;
  /// It is held or was set by hand, and all the factors are 0.
  bool is_fixed = false;
};

class Scoring {
 public:
  explicit Scoring(const Layout& layout);
  /// A copy, for a copy of the layout.
  Scoring(Scoring other, const Layout& layout) : Scoring(std::move(other)) { layout_ = &layout; }

  /// Call it after the nodes, the partitions or the QOS have changed.
  void read_machine();
  /// Call it after an association was put or removed. Returns those whose Priority that changes.
  std::vector<AssocId> read_association(AssocId assoc);

  /// From then on an entry's priority is what PendingQueue has put in it, unless it is held or set
  /// by hand.
  void leave_to_order() { is_ordered_ = true; }
  JobToOrder to_order(const Entry& entry, double fairshare, Instant now) const;

  const ScoreRules& rules() const { return rules_; }
  /// Of an entry without a reservation.
  std::uint32_t precedence(PartitionId partition, QosId qos) const;
  /// Its state is kQueued. Here and below, only an outside job's entry may be unresolved.
  QueueEntry queue_entry(const Entry& entry) const;
  /// Fills in the entry's row of the TRES that have a weight.
  void write_tres(const Entry& entry, std::span<std::uint64_t> row) const;
  /// By the same arithmetic as the passes.
  PriorityFactors factors(const Entry& entry, double fairshare, Instant now) const;
  /// The weighted terms that do not change with time.
  StandingTerms standing_terms_of(const Entry& entry) const;
  /// A hint that queue_entry() is about to read what the job refers to.
  void prefetch_for(const WaitingJob& job) const {
    if (!assoc_priorities_.empty()) prefetch(assoc_priorities_[job.submission.assoc]);
    prefetch(layout_->site().requests[job.submission.request].min_nodes);
  }

 private:
  void read_all_associations();
  std::vector<std::uint64_t> tres_of(const Entry& entry) const;

  const Layout* layout_;
  /// Higher than that of any QOS which it may preempt.
  Column<QosId, std::uint32_t> preemption_ranks_;
  ScoreRules rules_;
  bool is_ordered_ = false;
  /// Each association's own or inherited Priority. Empty if none has any.
  Column<AssocId, std::uint32_t> assoc_priorities_;
};

}  // namespace fairwarp::slurm
