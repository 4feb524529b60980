#pragma once

#include <absl/container/flat_hash_map.h>

#include <memory>
#include <optional>
#include <vector>

#include "scheduler/slots/slot_policy.hpp"
#include "scheduler/tiers/roster.hpp"
#include "scheduler/tiers/standings.hpp"
#include "scheduler/tiers/victims.hpp"

namespace fairwarp::tiers {

/// Whether a running job may be preempted, and if not, why.
enum class Protection : std::uint8_t { kNotOpportunistic, kProtected, kPreemptible, kSwitchedOff };

/// A preempted job keeps its workers until its output is saved.
struct Save {
  JobId job{};
  /// The waiting job that it makes way for, which may yet lose the workers to another.
  JobId cause{};
  SlotAllocation allocation;
  Instant ends;
  bool fails = false;
};

/// Something that happened to the job that is followed.
struct Happening {
  enum class Kind : std::uint8_t { kClassified, kStarted, kPreempted };

  Instant time;
  Kind kind = Kind::kClassified;
  Tier tier = Tier::kNormal;
  /// For a start, the jobs that left its workers in that second. For a preemption, the cause.
  std::vector<JobId> others;
  /// For a start, whether one of those was preempted.
  bool follows_preemption = false;
};

/// Normal, Overflow, Opportunistic and Held. A worker is a node, and runs one job at a time.
///
/// A pass starts the first waiting job that fits, until none does. Then, unless a save is under
/// way, it preempts one job if that alone lets a Normal or Overflow job fit.
class TierPolicy final : public SlotPolicy {
 public:
  explicit TierPolicy(const PolicyInputs& inputs);

  Backend backend() const override { return backend_; }
  std::vector<Setting> settings() const override;

  const Roster& roster() const { return roster_; }
  const std::optional<Save>& save() const { return save_; }
  bool is_being_saved(JobId job) const { return save_ && save_->job == job; }
  /// Of a job that runs, or waits and is not being saved.
  Tier tier(JobId job) const { return standings_->tier(job); }
  std::uint32_t priority(JobId job) const;
  /// The run time that it has saved.
  Duration progress(JobId job) const;
  /// Of a running job. kNever if that does not end.
  Instant protected_until(JobId job) const { return victims_.protected_until(job); }
  Protection protection(JobId job, Instant at) const;

  /// From now on, keeps what happens to that job.
  void follow(JobId job) { followed_ = job; }
  const std::vector<Happening>& happenings() const { return happenings_; }

 private:
  void job_added(JobId job) override;
  void job_waits(JobId job) override;
  void job_leaves(JobId job) override;
  void job_adopted(JobId job, const SlotRun& run) override;
  void job_ended(JobId job, const SlotRun& run) override;
  void schedule() override;
  Instant next_pass() const override;
  std::string reason_to_wait(JobId job) const override;

  void set_allowances(std::size_t first_user);
  void stand_in_line(JobId job);
  void begin_run(JobId job, const SlotRun& run);
  void start_what_fits();
  bool preempt_one();
  std::optional<JobId> victim_for(const SlotNeeds& needs);
  void finish_save();
  void note_tier();
  void note_start(const SlotAllocation& allocation);

  Backend backend_;
  Roster roster_;
  Victims victims_;
  std::unique_ptr<Standings> standings_;
  std::optional<Save> save_;
  absl::flat_hash_map<JobId, Duration> progress_;

  std::optional<JobId> followed_;
  std::vector<Happening> happenings_;
  /// In this second, while a job is followed. Each has ended, or has been saved until then.
  std::vector<Save> vacated_;
};

std::unique_ptr<Policy> make_policy(const PolicyInputs& inputs);

}  // namespace fairwarp::tiers
