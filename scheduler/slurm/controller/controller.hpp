#pragma once

#include <absl/container/node_hash_map.h>

#include <memory>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include "scheduler/slurm/backfill/backfill.hpp"
#include "scheduler/slurm/controller/main_scheduler.hpp"
#include "scheduler/slurm/limits/accrual.hpp"
#include "scheduler/slurm/priority/accounting.hpp"
#include "scheduler/slurm/priority/queue.hpp"

namespace fairwarp::slurm {

/// The decisions of a slurmctld, without its clock. The simulator calls it as its timers fall due,
/// and a view of the queue calls each pass once.
class Controller {
 public:
  /// The site and the configuration outlive it. `queue_length` is a guess that picks the back end.
  Controller(const Site& site, const Config& config, const Execution& execution,
             std::size_t queue_length, bool has_outages = false);

  Backend backend() const { return backend_; }
  const Layout& layout() const { return layout_; }
  Ledger& ledger() { return ledger_; }
  Dispatch& dispatch() { return dispatch_; }
  const Dispatch& dispatch() const { return dispatch_; }
  PendingQueue& queue() { return queue_; }
  Accounting& accounting() { return accounting_; }
  /// An association's fairshare factor.
  double fairshare(AssocId assoc) { return fairshares()[index(assoc)]; }
  std::span<const double> fairshares();
  /// By WaitingJob::key(). Null once it has started.
  const WaitingJob* waiting(JobId id) const;
  /// By key.
  std::vector<const WaitingJob*> all_waiting() const;
  const Needs& needs(RequestId request, PartitionId partition,
                     std::uint32_t node_limit = kUnlimitedCount);

  /// A job as submit() would hold it, and its entries with their bars, apart from any queue.
  WaitingJob draft(JobId id, Submission submission);
  std::vector<std::pair<Entry, Cause>> draft_entries(WaitingJob& job);
  Cause gate_now(const WaitingJob& job, Instant now);

  /// Call it, for a job that has dependencies or a throttle, before those it refers to are heard
  /// of.
  void expect(const Submission& submission);
  // These take in a job from before: one that runs, and one that has ended.
  void adopt(JobId id, const Submission& submission, RunningJob running);
  void adopt_ended(const Submission& submission, Interval ran, bool has_succeeded);

  /// Jobs come by submit time and number. They join the queue at the next admit().
  void submit(JobId id, Submission submission, bool is_requeued = false);
  /// Gives new jobs their priority, and lets in those whose time has come or whose dependencies are
  /// met. Returns whether any has become eligible.
  bool admit(Instant now);
  /// When admit() next has something to do by itself, or kNever.
  Instant next_admission() const { return wakeups_.empty() ? kNever : wakeups_.begin()->first; }
  void finish(JobId id, bool has_succeeded, Instant now);
  /// Takes the tasks of a waiting job out of the queue, after admit().
  void withdraw(const WaitingJob& job, Ending ending, const std::string& reason, Instant now);
  /// Replaces the nodes that are out of service, and ends the jobs on those that have just failed.
  void change_nodes(const NodeSet& out_of_service, const NodeSet& failed, Instant now);
  /// Preempts the jobs whose grace time is over.
  void end_grace_times(Instant now);
  /// The jobs that the controller has stopped, until the caller clears it. One that is requeued is
  /// to be submitted again.
  std::vector<Stop>& stops() { return stops_; }
  const std::vector<Stop>& stops() const { return stops_; }

  /// The priority pass: decay, charges, fairshare, and every job's priority.
  void close_period(Instant now);
  /// If not, neither scheduler need run: a pass leaves nothing behind but the jobs it starts.
  bool may_start_a_job() const;
  // These append the jobs that they start.
  void run_main_scheduler(Instant now, std::size_t depth, std::vector<Start>& starts);
  void run_backfill(Instant now, std::vector<Start>& starts);
  /// Both, on entries in a given order, with backfill going `backfill_depth` deep. The jobs that
  /// they start stay in the queue, and Dispatch::take_back_starts() must follow.
  void rehearse(Instant now, std::span<const Entry> order, std::size_t backfill_depth,
                std::vector<Start>& starts, std::vector<Estimate>& estimates);

 private:
  template <class Take>
  void for_each_entry(WaitingJob& job, Take take);
  void consider(WaitingJob& job, Instant now, bool is_new);
  void account_for_end(RunningJob& job, Ending ending, Instant now);
  void stop(JobId id, RunningJob job, Ending ending, bool may_requeue, Instant now);
  void settle(Instant now);
  void retire(std::span<WaitingJob* const> jobs);

  Layout layout_;
  Backend backend_;
  std::unique_ptr<PriorityPasses> passes_;
  Column<AssocId, AssocId> user_of_;
  Ledger ledger_;
  Dependencies dependencies_;
  Accrual accrual_;
  Accounting accounting_;
  PendingQueue queue_;
  Dispatch dispatch_;
  MainScheduler main_;
  Backfill backfill_;

  absl::node_hash_map<std::tuple<RequestId, PartitionId, std::uint32_t>, Needs> needs_;
  absl::node_hash_map<JobId, WaitingJob> waiting_;
  std::size_t arrays_ = 0;
  std::vector<WaitingJob*> arrivals_;
  std::set<std::pair<Instant, JobId>> wakeups_;
  bool has_admitted_ = false;
  std::vector<Stop> stops_;
};

}  // namespace fairwarp::slurm
