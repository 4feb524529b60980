#pragma once

#include <absl/container/flat_hash_map.h>

#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "scheduler/slurm/controller/node_owners.hpp"
#include "scheduler/slurm/controller/preemption.hpp"
#include "scheduler/slurm/priority/queue.hpp"
#include "scheduler/slurm/selection/eligibility.hpp"
#include "scheduler/slurm/selection/ready_selector.hpp"

namespace fairwarp::slurm {

/// A scheduler's decision to start a job, or an array's task, now.
struct JobStart {
  /// The key under which it runs, and the one under which it waited.
  JobKey job;
  JobKey waited_as;
  bool backfilled = false;
};

/// By WaitingJob::id.
using TriedCpus = absl::flat_hash_map<JobKey, Amount>;

/// The running jobs and all that they hold: nodes, licences and places under limits. Both
/// schedulers ask it whether a job may start, and start jobs through it.
class Dispatch {
 public:
  /// Without `takes_shortcuts`, equal nodes are treated like any others.
  Dispatch(const Layout& layout, Ledger& ledger, Dependencies& dependencies, bool takes_shortcuts)
      : layout_(layout),
        ledger_(ledger),
        dependencies_(dependencies),
        takes_shortcuts_(takes_shortcuts) {}
  /// A copy, for copies of those. It has no machine.
  Dispatch(const Dispatch& other, const Layout& layout, Ledger& ledger, Dependencies& dependencies);

  /// The machine is what the running jobs hold node by node, with all that selection derives from
  /// it. It is dropped when the site changes, and built again when a scheduler next needs it.
  bool has_machine() const { return nodes_ != nullptr; }
  void build_machine(bool counts_nodes);
  void drop_machine() { nodes_.reset(); }

  const Layout& layout() const { return layout_; }
  // These need a machine, and so do the tests of a job that concern nodes.
  const Machine& machine() const { return nodes_->machine; }
  Selector& selector() { return nodes_->selector; }
  /// With shortcuts, where nodes are not just counted.
  ReadySelector& ready_selector() { return *nodes_->ready_selector; }
  const ReadySelector& ready_selector() const { return *nodes_->ready_selector; }
  Eligibility& eligibility() { return nodes_->eligibility; }
  const Preemption& preemption() const { return nodes_->preemption; }
  NodeOwners& owners() { return nodes_->owners; }
  RunningJobs& running() { return running_; }
  const RunningJobs& running() const { return running_; }

  bool takes_shortcuts() const { return takes_shortcuts_ && !leaves_weights_; }
  /// Without a machine: whether on the next, what a selection adds to NodeWeights stays. Every
  /// trial then counts, so no shortcut is taken.
  void set_leaves_weights(bool leaves) { leaves_weights_ = leaves; }
  bool leaves_weights() const { return leaves_weights_; }
  /// While there are any, each selection that finds nodes for one of these jobs writes there the
  /// CPUs that the job would have.
  void set_tried_cpus(TriedCpus* cpus) { tried_cpus_ = cpus; }
  /// Null if they are not wanted.
  Amount* tried_cpus_of(const Entry& entry) const {
    if (tried_cpus_ == nullptr) return nullptr;
    const auto found = tried_cpus_->find(entry.job->id);
    return found == tried_cpus_->end() ? nullptr : &found->second;
  }
  /// Whether counts of nodes may stand in for node selection.
  bool counts_nodes() const { return counts_nodes_; }
  /// Whether any running job has only a part of a node, or owns one for its user.
  bool has_shared_nodes() const { return sharing_jobs_ > 0 || owning_jobs_ > 0; }
  /// Whether owners() can keep any node from the job.
  bool heeds_owners(const Entry& entry) const {
    return owning_jobs_ > 0 ||
           is_exclusive_to_user(*entry.needs->request, entry.partition(), layout_.site());
  }
  /// Whether a limit can keep a job from starting.
  bool has_limits() const { return ledger_.has_rules(); }
  bool limits_time() const { return ledger_.counts_time_ahead(); }

  // The tests of a job, in Slurm's order.
  /// An array's throttle and its next task's dependencies, and the limits on jobs and wall time.
  Reason test_before_selection(const Entry& entry, Instant now) const;
  bool has_licenses(const Entry& entry) const {
    return has_licenses(entry.needs->request->licenses);
  }
  /// Whether the array's throttle is full once so many more of its tasks are planned.
  bool fills_throttle(const WaitingJob& job, std::uint32_t planned) const {
    return dependencies_.is_throttled(job, planned);
  }
  /// The limits on TRES. Without an allocation, Needs::sized_tres stands in.
  Reason test_after_selection(const Entry& entry, const Allocation* allocation) const;
  /// The same limits, as things stand now, for a job that is planned on these nodes. See
  /// Needs::planned_tres() for `cpus`.
  Reason test_plan(const Entry& entry, std::span<const NodeRun> nodes, Amount cpus = 0) const;
  /// Whether a limit keeps the job from starting, on any nodes, until another job ends.
  bool is_at_a_limit(const Entry& entry) const;
  /// Whether that holds of every entry, so that a pass over them can start nothing more.
  bool is_at_limits(const QueueCursor& queue) const {
    return takes_shortcuts() &&
           queue.is_all_held([this](const Entry& entry) { return is_at_a_limit(entry); });
  }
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
             std::vector<JobStart>& starts);
  /// Starts all the components of a heterogeneous job, each on nodes of its own, or else none. A
  /// limit that they break together becomes their Reason. Returns whether they have started.
  bool start_together(std::span<const Entry> components, Instant now,
                      std::vector<JobStart>& starts);
  /// By WaitingJob::leader(), how many components wait. The controller keeps it.
  absl::flat_hash_map<std::int64_t, std::uint32_t>& waiting_components() {
    return waiting_components_;
  }
  /// Takes in a job that was already running. It has been counted as submitted.
  void adopt(JobKey id, RunningJob job);
  /// Frees what a job holds, and returns it.
  RunningJob vacate(JobKey id);
  /// Calls change(job), which may alter its allocation, its times and its rules.
  template <class Change>
  void change(JobKey id, Change change) {
    RunningJob& job = running_.at(id);
    hold(id, job, -1);
    change(job);
    hold(id, job, 1);
  }
  /// Without a machine: calls change(running()), which may alter that of every job.
  template <class Change>
  void change_all(Change change) {
    for (auto& [id, job] : running_) hold(id, job, -1);
    change(running_);
    for (auto& [id, job] : running_) hold(id, job, 1);
  }

  /// Preempts the jobs whose grace time is over.
  void end_grace_times(Instant now);
  /// Or kNever.
  Instant next_grace_end() const { return on_notice_.empty() ? kNever : on_notice_.begin()->first; }
  /// The jobs that preemption has vacated, until the caller clears it.
  std::vector<std::pair<JobKey, RunningJob>>& preempted() { return preempted_; }

  /// The running jobs that have been given notice, by the end of their grace time.
  const std::set<std::pair<Instant, JobKey>>& on_notice() const { return on_notice_; }

  /// end_rehearsal() takes back `starts`, which are all since begin_rehearsal(), and all
  /// preemption.
  void begin_rehearsal();
  void end_rehearsal(std::span<const JobStart> starts);

  /// The jobs that have started a task, each once, until the caller clears it.
  std::vector<WaitingJob*>& touched() { return touched_; }

 private:
  struct MachineState {
    MachineState(const Layout& layout, const RunningJobs& running)
        : machine(layout),
          selector(layout, machine),
          eligibility(layout),
          preemption(layout, machine, running),
          owners(layout, machine, running) {}

    Machine machine;
    Selector selector;
    std::unique_ptr<ReadySelector> ready_selector;
    Eligibility eligibility;
    Preemption preemption;
    NodeOwners owners;
    absl::flat_hash_map<const Needs*, bool> could_ever_fit;
  };

  void occupy(JobKey id, RunningJob job);
  /// With `sign` 1 the job takes what it holds, and with -1 it gives that up.
  void hold(JobKey id, RunningJob& job, int sign);
  void hold_nodes(JobKey id, const RunningJob& job, int sign);
  std::optional<Placement> place_among(const Entry& entry, const NodeSet& candidates, Instant now);
  std::optional<Placement> place_near(const NodeList& reserved, const Entry& entry,
                                      const NodeSet& candidates, Instant now);
  Allocation prefer_group_nodes(const Entry& entry, const NodeSet& candidates);
  void weigh_for_start(const Entry& entry, const NodeSet& candidates);
  bool preempt(std::span<const JobKey> victims, Instant now);
  bool has_licenses(const TresAmounts& wanted) const;
  TresAmounts tres_under_limits(const Needs& needs, const Allocation& allocation) const;
  Reason test_tres(const Entry& entry, const TresAmounts& tres,
                   std::span<const NodeRun> nodes) const;
  Claim claim_of(const Entry& entry) const;

  const Layout& layout_;
  Ledger& ledger_;
  Dependencies& dependencies_;
  bool takes_shortcuts_;
  bool leaves_weights_ = false;
  TriedCpus* tried_cpus_ = nullptr;
  bool counts_nodes_ = false;

  RunningJobs running_;
  std::set<std::pair<Instant, JobKey>> on_notice_;
  TresAmounts licenses_in_use_;
  std::size_t sharing_jobs_ = 0;
  std::size_t owning_jobs_ = 0;
  absl::flat_hash_map<std::int64_t, std::uint32_t> waiting_components_;
  std::unique_ptr<MachineState> nodes_;

  // What the pass under way has done.
  std::vector<std::pair<JobKey, RunningJob>> preempted_;
  std::vector<WaitingJob*> touched_;
  /// In a rehearsal, each victim's RunningJob::grace_ends before it was given notice.
  std::vector<std::pair<JobKey, Instant>> graces_before_;
  bool is_rehearsing_ = false;
};

}  // namespace fairwarp::slurm
