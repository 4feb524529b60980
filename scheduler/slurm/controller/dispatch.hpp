#pragma once

#include <absl/container/flat_hash_map.h>

#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "scheduler/simulation/policy.hpp"
#include "scheduler/slurm/controller/preemption.hpp"
#include "scheduler/slurm/selection/eligibility.hpp"
#include "scheduler/slurm/selection/ready_selector.hpp"

namespace fairwarp::slurm {

/// The running jobs and all that they hold: nodes, licences and places under limits. Both
/// schedulers ask it whether a job may start, and start jobs through it.
class Dispatch {
 public:
  /// Without `takes_shortcuts`, equal nodes are treated like any others.
  Dispatch(const Layout& layout, Ledger& ledger, Dependencies& dependencies, bool takes_shortcuts);

  const Layout& layout() const { return layout_; }
  const Machine& machine() const { return machine_; }
  Selector& selector() { return selector_; }
  /// With shortcuts, where nodes are not just counted.
  ReadySelector& ready_selector() { return *ready_selector_; }
  const ReadySelector& ready_selector() const { return *ready_selector_; }
  Eligibility& eligibility() { return eligibility_; }
  const Preemption& preemption() const { return preemption_; }
  RunningJobs& running() { return running_; }
  const RunningJobs& running() const { return running_; }

  bool takes_shortcuts() const { return takes_shortcuts_; }
  /// Whether counts of nodes may stand in for node selection.
  bool counts_nodes() const { return takes_shortcuts_ && layout_.has_equal_nodes(); }
  /// Whether a limit can keep a job from starting.
  bool has_limits() const { return ledger_.has_rules(); }

  // The tests of a job, in Slurm's order.
  /// An array's throttle and its next task's dependencies, and the limits on jobs and wall time.
  Reason test_before_selection(const Entry& entry, Instant now) const;
  bool has_licenses(const Entry& entry) const;
  /// The limits on TRES. Without an allocation, Needs::sized_tres stands in.
  Reason test_after_selection(const Entry& entry, const Allocation* allocation) const;
  /// The same limits, as things stand now, for a job that is planned on these nodes.
  Reason test_plan(const Entry& entry, std::span<const NodeRun> nodes) const;
  /// Whether a limit keeps the job from starting, on any nodes, until another job ends.
  bool is_at_a_limit(const Entry& entry) const;
  /// The limits that no other job affects.
  Reason test_alone(const Entry& entry) const;
  /// Whether the job would fit if all its partition's nodes were up and idle.
  bool could_ever_fit(const Needs& needs);

  /// Whether a job that cannot start may keep nodes from the jobs behind it, in either scheduler.
  bool may_hold_nodes(const Entry& entry, Instant now) const;

  /// Where the job would start now among nodes that suit it, by preemption if need be.
  std::optional<Placement> place(const Entry& entry, const NodeSet& candidates, Instant now);
  /// Starts the entry's next task, and appends it to `starts`. If a victim has a grace time left,
  /// it only gives the victims notice, and returns false.
  bool start(const Entry& entry, Placement placement, Interval during, bool backfilled,
             std::vector<Start>& starts);
  /// Takes in a job that was already running. It has been counted as submitted.
  void adopt(JobId id, RunningJob job);
  /// Frees what a job holds, and returns it.
  RunningJob vacate(JobId id);

  /// Preempts the jobs whose grace time is over.
  void end_grace_times(Instant now);
  /// Or kNever.
  Instant next_grace_end() const { return on_notice_.empty() ? kNever : on_notice_.begin()->first; }
  /// The jobs that preemption has vacated, until the caller clears it.
  std::vector<std::pair<JobId, RunningJob>>& preempted() { return preempted_; }

  /// Takes back all preemption, and the starts of all the touched() jobs, none of whose tasks had
  /// started before.
  void take_back_starts();

  /// The jobs that have started a task, each once, until the caller clears it.
  std::vector<WaitingJob*>& touched() { return touched_; }

 private:
  void occupy(JobId id, RunningJob job);
  bool preempt(std::span<const JobId> victims, Instant now);
  Reason test_tres(const Entry& entry, const TresAmounts& tres,
                   std::span<const NodeRun> nodes) const;
  Claim claim_of(const Entry& entry) const;
  void count_licenses(const TresAmounts& tres, int sign);

  const Layout& layout_;
  Ledger& ledger_;
  Dependencies& dependencies_;
  bool takes_shortcuts_;
  Machine machine_;
  Selector selector_;
  std::unique_ptr<ReadySelector> ready_selector_;
  Eligibility eligibility_;
  RunningJobs running_;
  Preemption preemption_;
  std::set<std::pair<Instant, JobId>> on_notice_;
  std::vector<std::pair<JobId, RunningJob>> preempted_;
  TresAmounts licenses_in_use_;
  absl::flat_hash_map<const Needs*, bool> could_ever_fit_;
  std::vector<WaitingJob*> touched_;
};

}  // namespace fairwarp::slurm
