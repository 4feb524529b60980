#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "scheduler/maui/reservations.hpp"
#include "scheduler/maui/selection.hpp"
#include "scheduler/maui/status.hpp"
#include "scheduler/maui/usage_meter.hpp"
#include "scheduler/slots/slot_policy.hpp"

namespace fairwarp::maui {

/// Maui 3.3.1. It iterates at every event, and at each multiple of RMPOLLINTERVAL since the epoch.
/// policy.cpp follows the jobs, iteration.cpp starts them, and status.cpp serves the views.
class Scheduler final : public SlotPolicy {
 public:
  Scheduler(const PolicyInputs& inputs, Settings settings);

  Backend backend() const override { return backend_; }
  std::vector<Setting> settings() const override { return settings_.in_force; }
  std::vector<ShareTarget> share_targets() const override;
  bool allows_run_time(JobId job, Duration run_time) const override;

  const Settings& rules() const { return settings_; }
  const Credentials& credentials() const { return credentials_; }
  /// At a moment from the last step until the next is due. The policy takes no step after this.
  Status status(Instant moment);

 private:
  struct Active {
    /// As it was when it started.
    Entry entry;
    Launch launch;
    /// See UsageMeter.
    std::int64_t rate = 0;
    /// When its limit is up.
    Instant end;
  };

  void job_added(JobId job) override;
  void job_waits(JobId job) override;
  void job_leaves(JobId job) override;
  void job_adopted(JobId job, const SlotRun& run) override;
  void job_ended(JobId job, const SlotRun& run) override;
  void schedule() override;
  Instant next_pass() const override { return next_pass_; }
  std::string reason_to_wait(JobId job) const override;

  bool counts_usage() const { return settings_.usage != Settings::Usage::kNone; }
  bool keeps_reservations() const { return settings_.reserving == Settings::Reserving::kHighest; }
  bool has_steady_order() const;
  Duration planned_limit(JobId job) const;
  Entry entry_of(const JobTable& table, JobId job) const;
  std::int64_t rate_of(const Entry& entry, std::uint64_t slots, float busy_cpus) const;
  void charge_past();
  void activate(JobId job, const SlotRun& run, const Entry& entry, Launch launch);
  Instant pass_after_iteration(bool has_changed) const;

  // The steps of an iteration. It returns whether it started a job or moved a reservation.
  bool iterate();
  void screen(Instant moment, Instant previous);
  void rank(Instant moment);
  void refresh_counts();
  Entry with_user_counts(Entry entry) const;
  const Rank& ranked(std::size_t place);
  bool has_quiet_head();
  void revisit_reservations();
  void go_by_priority(bool starts_jobs);
  bool reserve(EntryId id);
  void drop_reservation(EntryId id);
  void drop_reservations();
  void backfill(Strictness level);
  void fill_window(std::size_t window, Strictness level);
  bool passes_limits(EntryId id, Strictness level) const;
  bool try_start(const Rank& job, Launch::Way way);
  void launch(const Rank& job, SlotAllocation allocation, Launch::Way way);

  Settings settings_;
  Credentials credentials_;
  Backend backend_;
  bool takes_shortcuts_;
  std::unique_ptr<Passes> passes_;
  UsageMeter meter_;
  IdleJobs queue_;
  NodeSelection selection_;
  ReservationTable plan_;
  absl::flat_hash_map<JobId, Active> active_;
  double cluster_procs_ = 0;
  double cluster_memory_ = 0;
  bool weighs_fairshare_ = false;
  /// Whether priority is a function of the time since submission that never falls.
  bool goes_by_submission_ = false;

  Instant next_pass_ = kNever;
  Instant last_iteration_{};
  /// When a job last came, left or ended, or nodes changed.
  Instant last_event_{};
  std::uint32_t just_ended_ = 0;

  /// The jobs that can start, of which the first `sorted_` are in order.
  std::span<Rank> ranks_;
  std::size_t sorted_ = 0;
  /// Whether they have their priorities, and then lie in `scored_`.
  bool is_scored_ = false;
  std::vector<Rank> scored_;
  // For the priority of one job, where fairshare has no weight.
  std::vector<Credential> for_scoring_;
  std::vector<double> no_fairshare_;
  /// Those that the last iteration took by priority, if it changed nothing.
  std::vector<JobId> quiet_head_;
  std::vector<JobId> started_;
  // Scratch.
  std::vector<Rank> candidates_;
  std::vector<std::uint32_t> reservations_left_;
};

std::unique_ptr<Policy> make_policy(const PolicyInputs& inputs);

}  // namespace fairwarp::maui
