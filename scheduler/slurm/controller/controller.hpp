#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "host/jobs/job_table.hpp"
#include "scheduler/slurm/controller/cycle_plan.hpp"
#include "scheduler/slurm/controller/main_scheduler.hpp"
#include "scheduler/slurm/limits/accrual.hpp"
#include "scheduler/slurm/priority/queue.hpp"

namespace fairwarp::slurm {

/// A controller's decision to take a job off the machine, or out of the queue.
struct JobStop {
  JobKey job;
  Ending ending = Ending::kCancelled;
  /// With kRejected and kPending, the Reason.
  std::string reason;
};

/// The state and the decisions of a slurmctld, without its clock. The simulator calls it as its
/// timers fall due, and the views and the C library ask it what it would do.
///
/// It owns its site and its jobs, and takes changes to both in any order. A record may refer only
/// to associations, partitions and QOS that are there; nodes and reservations may come later. A
/// change costs little by itself, and what follows from it is done once, at the next pass:
///
/// | A change to                                     | The next pass walks over                  |
/// |-------------------------------------------------|-------------------------------------------|
/// | a job                                           | nothing more                              |
/// | a share, or a new or removed association        | the tree                                  |
/// | limits in use, or an association's place        | the tree, the running jobs and the queue  |
/// | nodes, switches, reservations, partitions, QOS  | the nodes, the running jobs and the queue |
///
/// A change ends the life of every Entry, Needs and reference that the controller has given out.
/// One thread at a time uses a controller or copies it.
class Controller {
 public:
  /// The site's captured jobs are not taken in: put them.
  Controller(Site site, Config config, Execution execution);
  /// The copy decides as the original would, on any thread. They share the site until one changes
  /// it, so the cost follows the jobs and the associations' usage.
  Controller(const Controller& other);
  Controller& operator=(const Controller&) = delete;
  ~Controller() = default;

  // The site.

  /// Its lists of nodes are as of the last pass or apply_changes().
  const Site& site() const { return site_.site(); }
  const Config& config() const { return site_.config(); }
  const LiveSite& live_site() const { return site_; }
  /// Does now what the changes so far leave for the next pass.
  void apply_changes();

  void put_node(NodeKey key, NodeRecord node);
  /// Its jobs go on running on their other nodes. Once that is applied, the requests that named it
  /// no longer do, even if it comes back.
  void remove_node(NodeKey key);
  /// Replaces the tree of switches.
  void set_switches(std::vector<SwitchRecord> switches);
  /// Replaces one, whose nodes stay, or adds one without nodes under the next id.
  void put_partition(PartitionId id, Partition partition);
  /// Its id stays, for a partition that is inactive and has no nodes.
  void remove_partition(PartitionId id);
  /// Replaces one, whose usage stays, or adds one under the next id.
  void put_qos(QosId id, Qos qos);
  void set_licenses(TresAmounts licenses);
  /// Its nodes are those in `nodes`. Its id is any small one.
  void put_reservation(ReservationId id, Reservation reservation, KeyRanges nodes);
  /// Its jobs wait until it is put again.
  void remove_reservation(ReservationId id);
  /// `config` differs from config() only in what the backfill scheduler reads.
  void set_backfill_rules(const Config& config);

  /// It has no usage, and may get the id of one that was removed.
  AssocId add_association(Association association, UserId user);
  /// It stays a user or an account, does not come under itself, and keeps its usage.
  void put_association(AssocId assoc, Association association, UserId user);
  /// It has no dependents().
  void remove_association(AssocId assoc);
  /// Its children, or its jobs.
  std::uint32_t dependents(AssocId assoc) const { return dependents_[assoc]; }
  /// Sets what GrpWall and GrpTRESMins have counted. Usage::raw is not read.
  void set_limit_usage(std::span<const std::pair<AssocId, Usage>> associations,
                       std::span<const std::pair<QosId, Usage>> qos);

  RequestId add_request(const Request& request);
  /// Adds, under the same ids, the resources, QOS, associations and requests that a reader has
  /// appended to a copy of the site. Nothing else has been added or removed since that was made.
  void take_additions(const Site& grown);
  /// Frees the requests that no job has, once there are enough to pay for the search. Returns
  /// whether it has searched.
  bool forget_unused_requests();

  // Jobs. A put replaces any job that has the key, as if that had been removed.

  /// A job that waits. It joins the queue at the next admit(). One that keeps its arrival and its
  /// number of entries keeps its stored priorities too. Jobs that no longer wait for its number do
  /// not begin to again.
  void put_job(JobKey key, Submission submission);
  /// The next stay of a job that stops() has as kRequeued.
  void requeue(JobKey key, Submission submission);
  void put_running(JobKey key, RunningJob job, Instant now);
  /// A job that has ended, for those that depend on it.
  void put_ended(const Submission& submission, Interval ran, bool has_succeeded);
  /// As if they had never been: nothing is charged. Keys that are no job's are passed over.
  void remove_jobs(std::span<const JobKey> keys);
  /// Whether an array has as many tasks running as it may.
  bool is_throttled(const WaitingJob& job) const { return dependencies_.is_throttled(job); }
  /// Announces a job that has dependencies or a throttle, before those that it refers to are put.
  /// Otherwise its coming makes the controller follow every job from then on.
  void expect(const Submission& submission);
  /// A hint that the job is about to be looked up.
  void prefetch_key(JobKey key) const { waiting_.prefetch_key(key); }
  /// A hint that these jobs are about to be put or removed. They are at most kItemsPerGroup.
  void prefetch_jobs(std::span<const JobKey> keys) const;
  /// A hint that jobs which refer to these are about to be put.
  void prefetch_for_puts(std::span<const AssocId> owners,
                         std::span<const RequestId> requests) const;

  bool has_job(JobKey key) const { return waiting(key) != nullptr || running().contains(key); }
  /// Those of all the waiting jobs.
  std::size_t entry_count() const { return queue_.size(); }
  /// What MaxJobCount counts: each task that waits or runs, or that ended within MinJobAge.
  std::size_t job_records(Instant now);
  /// Counts among those a job that has ended. They come in the order of their ends.
  void keep_record(Instant end);
  /// Null once it has started.
  const WaitingJob* waiting(JobKey key) const { return waiting_.find(key); }
  const WaitingJob* waiting(WaitingKey key) const { return waiting_.find(key); }
  /// By WaitingJob::key().
  std::vector<const WaitingJob*> all_waiting() const;
  const RunningJobs& running() const { return dispatch_.running(); }
  /// Its gate, or else the bar that all its entries have one of, or else what a scheduler found.
  Reason reason_of(const WaitingJob& job);

  // Events.

  /// Gives new jobs their priority, and lets in those whose time has come or whose dependencies are
  /// met. Returns whether any has become eligible.
  bool admit(Instant now);
  /// When admit() next has something to do by itself, or kNever.
  Instant next_admission() const {
    return lists_.wakeups.empty() ? kNever : lists_.wakeups.begin()->first;
  }
  /// Ends a running job, and charges it.
  void finish(JobKey key, bool has_succeeded, Instant now);
  /// Takes the tasks of a waiting job out of the queue.
  void withdraw(const WaitingJob& job, Ending ending, const std::string& reason, Instant now);
  /// Withdraws the jobs that admit() has found to have missed their deadline, or to be killed for a
  /// dependency that can never be met. Returns whether there were any, which admit() must follow.
  bool end_doomed_jobs(Instant now);
  /// Replaces the nodes that are out of service, and ends the jobs on those that have just failed.
  void change_nodes(const NodeSet& out_of_service, const NodeSet& failed, Instant now);
  /// Preempts the jobs whose grace time is over.
  void end_grace_times(Instant now);
  /// Or kNever.
  Instant next_grace_end() const { return dispatch_.next_grace_end(); }
  /// The jobs that the controller has stopped, until the caller clears it.
  std::vector<JobStop>& stops() { return stops_; }

  // Passes.

  /// The priority pass: decay, charges, fairshare, and every job's priority.
  void close_period(Instant now);
  /// admit(), and then every job's priority from usage as it stands. Returns the head of the order,
  /// for queue() to tell of.
  std::span<const RankedEntry> rank(Instant now, std::size_t limit);
  /// If not, neither scheduler need run: a pass leaves nothing behind but the jobs it starts.
  bool may_start_a_job() const;
  // These append the jobs that they start.
  void run_main_scheduler(Instant now, std::size_t depth, std::vector<JobStart>& starts);
  void run_backfill(Instant now, std::vector<JobStart>& starts);
  /// What both would do with entries in a given order, which may include drafts. It changes nothing
  /// that a later pass or question could tell.
  CyclePlan plan(Instant now, std::span<const Entry> order, PlanDepth depth = {});

  /// Where the priority passes run.
  Backend backend() const { return accounting_.backend(); }
  /// Call it after a DeviceError. Usage and the floors of INCR_ONLY are safe on the host, and
  /// rank() gives what it would have given.
  void leave_gpu();

  // Its parts, with all changes applied.

  const Layout& layout();
  Ledger& ledger();
  Dispatch& dispatch();
  PendingQueue& queue();
  Accounting& accounting() { return accounting_; }
  /// For work on large batches that only reads the controller.
  Workers& workers() { return workers_; }
  /// By AssocId.
  std::span<const double> fairshares() { return queue().fairshares(); }
  double fairshare(AssocId assoc) { return fairshares()[index(assoc)]; }
  const Needs& needs(RequestId request, PartitionId partition);

  // A *draft* is a job as put_job() would hold it, apart from any queue.

  WaitingJob draft(JobKey key, Submission submission);
  /// Resolved, and without priorities.
  std::vector<Entry> draft_entries(WaitingJob& job);
  Cause gate_now(const WaitingJob& job, Instant now);

 private:
  /// They are made afresh with the machine.
  struct Schedulers {
    Schedulers(Dispatch& dispatch, const Execution& execution)
        : main(dispatch), backfill(dispatch, execution) {}

    MainScheduler main;
    Backfill backfill;
  };

  /// What changes have left for the next pass, besides LiveSite::has_changes().
  struct Stale {
    bool partitions_or_qos = false;
    /// Until the recount, the ledger only takes back what it has counted.
    bool limits = false;
    /// Of the running jobs that are keyed.
    bool allocations = false;
    /// Of the jobs that have a reservation.
    bool gates = false;
  };

  // In site_changes.cpp.
  LiveSite& own_site();
  void forget_needs();
  void drop_machine();
  void note_partition_or_qos();
  void recount_limits();
  void find_allocations();
  void find_allocation(RunningJob& job) const;
  Schedulers& schedulers();
  void leave_weights_of_a_cycle(Instant now, std::span<const Entry> order,
                                std::span<const Entry> tried);

  // In job_changes.cpp.
  void watch_all_jobs();
  void give_jobs_to(UserId user, AssocId assoc);
  void enqueue(JobKey key, Submission&& submission, std::uint32_t requeue_order);
  void enroll(WaitingJob& job);
  void unenroll(const WaitingJob& job);
  void forget_tasks(const WaitingJob& job);
  void count_submitted(WaitingJob& job);
  void count_submitted(RunningJob& job);
  void unenroll(JobKey key, const RunningJob& job);
  void retire(std::span<WaitingJob* const> jobs);

  // In controller.cpp.
  void open_gates(Instant now);
  void consider(WaitingJob& job, Instant now);
  void withdraw_tasks(WaitingJob& job, std::uint32_t tasks, Ending ending,
                      const std::string& reason, Instant now);
  void stop_other_components(const RunningJob& stopped, Ending ending, bool may_requeue,
                             Instant now);
  void account_for_end(JobKey key, RunningJob& job, Ending ending, Instant now);
  void stop(JobKey key, RunningJob job, Ending ending, bool may_requeue, Instant now);
  void prepare_pass(Instant now);
  void settle(Instant now);
  void follow_outside_jobs(Instant now);

  Execution execution_;
  Workers workers_{execution_.threads};
  LiveSite site_;
  Column<AssocId, std::uint32_t, HugePageAllocator<std::uint32_t>> dependents_;
  std::vector<AssocId> free_associations_;
  /// The size of the table of requests when it was last searched for unused ones.
  std::size_t requests_searched_ = 0;
  Stale stale_;

  Ledger ledger_;
  Dependencies dependencies_;
  Accrual accrual_;
  Accounting accounting_;
  EntryResolver resolver_;
  WaitingJobs waiting_;
  PendingQueue queue_;
  Dispatch dispatch_;
  std::unique_ptr<Schedulers> schedulers_;

  /// What the controller knows of its jobs besides their records.
  struct JobLists {
    std::vector<WaitingKey> arrivals;
    std::set<std::pair<Instant, WaitingKey>> wakeups;
    std::set<JobKey> with_reservations;
    /// Those that stood in line for a place to age in when the limits were counted again.
    std::vector<WaitingKey> out_of_line;
    /// The running jobs whose `expected_end` is not their `limit_ends`.
    std::set<JobKey> cut_short;
    /// Those that end_doomed_jobs() is to look at.
    std::vector<WaitingKey> doomed;
    /// The tasks that wait or run, and under MaxJobCount the ends of the latest others.
    std::size_t unended_tasks = 0;
    std::deque<Instant> recent_ends;
    std::size_t arrays = 0;
    std::uint32_t requeues = 0;
    /// Whether any running job was put by its nodes' keys.
    bool has_keyed_jobs = false;
    /// Whether settle_overlaps() has changed any allocation.
    bool has_overlaps = false;
    Instant last_admission{};
  } lists_;
  bool has_admitted_ = false;
  std::vector<JobStop> stops_;
};

}  // namespace fairwarp::slurm
