#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "scheduler/lsf/cluster_index.hpp"
#include "scheduler/lsf/hosts.hpp"
#include "scheduler/lsf/job_trace.hpp"
#include "scheduler/lsf/reservations.hpp"
#include "scheduler/lsf/shares/ranking.hpp"
#include "scheduler/slots/slot_policy.hpp"

namespace fairwarp::lsf {

/// LSF's dispatch. A cycle serves each stage in turn, and tries its jobs in the order of its
/// ranking. Three shortcuts, none of which Backend::kReference takes, leave the schedule the same:
///
/// - A cycle that changed nothing would change nothing again, in any order of jobs. So the next
///   comes after an event, a host's waking or a reservation's expiry.
/// - Jobs that are alike are passed over together; see LineKey.
/// - Those that need more slots than are on offer are not ranked at all.
class Dispatcher final : public SlotPolicy {
 public:
  explicit Dispatcher(const PolicyInputs& inputs);

  Backend backend() const override { return backend_; }
  std::vector<Setting> settings() const override;
  std::vector<ShareTarget> share_targets() const override;
  bool allows_run_time(JobId job, Duration run_time) const override;

  // For views. Asking changes no decision.
  const LsfRules& rules() const { return rules_; }
  const ClusterIndex& layout() const { return layout_; }
  const Reservations& reservations() const { return reservations_; }
  Duration cycle_time() const { return cycle_time_; }
  /// What keeps a waiting job from starting now.
  Obstacle obstacle_of(JobId job) const;
  /// The limit that stops it, if one does, with the slots that count against it.
  std::optional<std::pair<Caps::InAll, std::uint64_t>> limit_in_the_way(JobId job) const;
  /// That of its run or its reservation, or else its first.
  Route route_of(JobId job) const;
  std::vector<AccountRank> rungs_of(Route route, Instant now) const;
  /// Keeps a job's trace from now on.
  void follow(JobId job) { trace_ = JobTrace{job}; }
  const std::optional<JobTrace>& trace() const { return trace_; }

 private:
  struct Running {
    Holding holding;
    Route route;
    JobLoad load;
  };

  void job_added(JobId job) override;
  std::string refusal(JobId job) override;
  void job_waits(JobId job) override;
  void job_leaves(JobId job) override;
  void job_adopted(JobId job, const SlotRun& run) override;
  void job_ended(JobId job, const SlotRun& run) override;
  void schedule() override;
  Instant next_pass() const override;
  std::string reason_to_wait(JobId job) const override;

  const QueueRules& queue_of(JobId job) const {
    return layout_.queue(layout_.submitter_of(job).queue);
  }
  ShareAccounts& accounts_on(Route route);
  /// Its own, or the queue's if it asked for none.
  Duration run_limit(JobId job) const { return run_limit(job, jobs().run_time[job]); }
  Duration run_limit(JobId job, Duration run_time) const;
  void note_runs_cut_short(const Notify& notify) const;
  /// 0 if it reserves nothing.
  Duration reserve_time(JobId job) const;
  JobLoad load_of(const JobTable& table, JobId job, Instant start) const;
  HostSearch search_for(JobId job, StageId stage, HostSearch::Ignoring ignoring = {}) const;
  std::uint32_t slots_lacking(JobId job) const;
  LineKey key_of(JobId job) const;
  JobRank rank_of(JobId job) const;
  void enqueue(JobId job);
  void dequeue(JobId job);
  void end_waiting(JobId job);

  void run_cycle();
  void offer_lines(StageId id, Ranking& ranking);
  void serve(StageId id);
  /// Returns whether the job started or took slots.
  bool try_job(JobId job, Route route);
  bool try_backfill(JobId job, Route route);
  bool try_reserving(JobId job, Route route);
  void dispatch(JobId job, Route route, bool has_backfilled);
  void record_run(JobId job, Running&& run);
  SlotReservation end_reservation(JobId job);
  void let_go(JobId job);

  Obstacle obstacle_on(JobId job, StageId stage) const;
  bool follows_waiting_job() const { return trace_ && phase(trace_->job) == Phase::kWaiting; }
  void tell_of_dispatch(JobId job, Route route, bool has_backfilled);

  Execution execution_;
  std::vector<Setting> given_;
  LsfRules rules_;
  bool is_own_site_;
  bool takes_shortcuts_;
  Backend backend_ = Backend::kReference;
  Duration cycle_time_;
  std::optional<TresId> gpu_;
  SlotLimits limits_;
  ClusterIndex layout_;
  Hosts hosts_;
  Reservations reservations_;
  Backlog backlog_;
  /// One for each of the layout's fairshares.
  std::vector<Ranking> rankings_;
  absl::flat_hash_map<JobId, Running> runs_;
  /// Whether any stage's hosts can hold such a job, where that has been asked.
  absl::flat_hash_map<std::pair<SubmitterId, RequestId>, bool> can_run_;

  /// Whether anything has changed since the last cycle began.
  bool is_due_ = false;
  std::uint64_t turn_ = 0;
  std::size_t started_in_cycle_ = 0;
  /// What the last search found.
  Holding found_;
  std::optional<JobTrace> trace_;
};

}  // namespace fairwarp::lsf
