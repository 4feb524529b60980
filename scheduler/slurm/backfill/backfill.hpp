#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "kernels/backend.hpp"
#include "scheduler/slurm/backfill/component_starts.hpp"
#include "scheduler/slurm/backfill/horizon.hpp"
#include "scheduler/slurm/backfill/last_cycle.hpp"
#include "scheduler/slurm/backfill/trial_shortcuts.hpp"

namespace fairwarp::slurm {

/// What a backfill cycle made of one test of a waiting job that it did not start.
struct Estimate {
  /// WaitingJob::id.
  JobKey job;
  /// kNever if it gave the job up.
  Instant start;
  /// Empty if it reserved nothing.
  NodeList nodes;
  PartitionId partition{};
  /// The grid steps for which the nodes are promised.
  Interval promised = {};
  /// It follows a test of the same entry of an array.
  bool is_next_task = false;
  /// It had a start within the window, but a limit or NoReserve kept it from reserving; or it is
  /// Verdict::is_dropped.
  bool is_stopped = false;
  /// The entry has a bar or its start has failed, so the job will not really start there.
  bool is_barred = false;

  bool operator==(const Estimate&) const = default;
};

/// What sdiag tells of a backfill cycle.
struct CycleCounts {
  enum class End : std::uint8_t { kQueue, kMaxJobTest, kMaxJobStart, kMapFull };

  /// The tasks that got past the limits on jobs, and those that counted towards bf_max_job_test.
  std::size_t examined = 0;
  std::size_t tested = 0;
  std::uint32_t map_records = 0;
  End end = End::kQueue;
};

/// Slurm's sched/backfill. Each cycle walks the queue and plans from scratch.
class Backfill {
 public:
  Backfill(Dispatch& dispatch, const Execution& execution);

  /// Starts the jobs that can start now, and appends them to `starts`. Without `estimates` to fill,
  /// it may stop once no more can. `has_arrays` says whether an entry may stand for several tasks.
  void cycle(Instant now, QueueCursor queue, bool has_arrays, std::vector<JobStart>& starts,
             std::vector<Estimate>* estimates);
  /// Of the last cycle, if that had `estimates` to fill and a queue.
  const CycleCounts& counts() const { return counts_; }
  /// Call it when the time that limits count, or the nodes in service, have changed.
  void forget_last_cycle() { last_cycle_.forget(); }

 private:
  /// A cycle under way, and what it has used of its bf_* caps.
  struct Cycle {
    Instant now;
    std::vector<JobStart>& starts;
    std::vector<Estimate>* estimates;
    /// Whether it ends at the horizon.
    bool stops_early = false;
    bool is_over = false;
    /// Whether a limit has kept the last entry from any trial.
    bool is_held_by_limit = false;
    /// Whether a later cycle need not repeat this one even if no job has started or ended. Victims
    /// depend on who has had notice, and some trials and promises move with the time.
    bool is_unrepeatable = false;
    std::size_t past_limits = 0;
    std::size_t tested = 0;
    std::size_t started = 0;
    Column<PartitionId, std::size_t> examined;
    Column<PartitionId, std::size_t> reserved;
    /// Slurm keeps one count for a user's default account, and one for all their others.
    absl::flat_hash_map<std::pair<UserId, bool>, std::size_t> examined_by_user;
    absl::flat_hash_map<AssocId, std::size_t> examined_by_assoc;
    absl::flat_hash_map<std::pair<UserId, PartitionId>, std::size_t> examined_by_user_in;
    /// With bf_one_resv_per_job, the jobs that have a plan. They may still start in another
    /// partition, but not reserve there.
    absl::flat_hash_set<JobKey> planned;
    /// The last array to have reserved, and for how many tasks.
    std::optional<JobKey> array;
    std::uint32_t array_plans = 0;
    ComponentStarts components;
  };

  enum class Outcome { kStarted, kReserved, kNothing };

  std::unique_ptr<Placer> make_placer(const Execution& execution);
  /// One turn of an entry in the cycle.
  struct Turn {
    /// The entry, and those that come after it.
    std::span<const Entry> entries;
    std::size_t position = 0;
    bool count_matters = true;
    /// Under `--prefer` a job may only start now.
    bool is_preference = false;
    /// The time of its first trial.
    Instant from{};
  };

  std::size_t last_alike(const QueueCursor& queue, std::size_t position, const Cycle& cycle) const;
  void test_entry(Turn turn, Cycle& cycle);
  void test_tasks(const Turn& turn, Cycle& cycle);
  bool leaves_only_a_count(const Entry& entry) const;
  bool may_be_tried(const Entry& entry, Cycle& cycle);
  Verdict verdict_on(const Turn& turn, bool may_reserve, Cycle& cycle);
  bool admit(const Entry& entry, Cycle& cycle) const;
  bool plans_next_task(const WaitingJob& job, Cycle& cycle) const;
  Outcome start(const Entry& entry, bool may_reserve, Cycle& cycle);
  Outcome wait_for_victims(const Entry& entry, std::span<const JobKey> victims, Cycle& cycle);
  static void put_off_start(const Entry& entry, Verdict& verdict, Cycle& cycle);
  Outcome plan(const Entry& entry, const Verdict& verdict, Cycle& cycle);
  void start_heterogeneous_jobs(Cycle& cycle);
  CycleCounts::End end_of(const Cycle& cycle) const;

  Dispatch& dispatch_;
  const Config& config_;
  // The reference has neither bounds, nor a horizon, nor shortcuts.
  StartBounds* bounds_ = nullptr;
  std::unique_ptr<Horizon> horizon_;
  std::unique_ptr<Placer> placer_;
  Trials trials_;
  std::optional<TrialShortcuts> shortcuts_;
  LastCycle last_cycle_{dispatch_};
  CycleCounts counts_;
};

}  // namespace fairwarp::slurm
