#pragma once

#include <map>
#include <vector>

#include "host/text/values/local_time.hpp"
#include "kernels/priority_passes.hpp"
#include "scheduler/slurm/jobs/running_job.hpp"

namespace fairwarp::slurm {

/// Charges running jobs to their associations, decays usage, and turns it into fairshare factors.
class Accounting {
 public:
  /// Loads the site's tree and usage into `passes`. Throws InputError if charges could overflow.
  Accounting(const Layout& layout, Ledger& ledger, PriorityPasses& passes);

  /// Of a job that has been vacated.
  void job_ended(RunningJob& job, Instant now);
  /// Charges a job that ran `during` before `now`, as the periods since would have left it.
  void charge_past(const RunningJob& job, Interval during, Instant now);
  /// Call it before anything else is charged, after all the charge_past().
  void close_past();

  /// Ends a PriorityCalcPeriod: decays all usage, and charges the running jobs.
  void close_period(Instant now, RunningJobs& running);
  /// Brings the fairshare factors up to usage as the last period left it. Where PrivateData hid
  /// that usage, they are the captured ones.
  void freshen_fairshare();
  /// Of each association, as the last period left it.
  std::span<const double> usage() { return passes_.usage(); }

 private:
  void charge(RunningJob& job, Instant now, bool holds_claim);
  void reset_if_due(Instant now);
  void send_charges();

  const Site& site_;
  const Config& config_;
  Ledger& ledger_;
  PriorityPasses& passes_;
  ShareTree tree_;
  double period_decay_;
  LocalTime clock_;
  /// Unknown until the first period.
  std::optional<Instant> next_reset_;
  /// Usage changes only at a period's end, so factors are computed when a job first reads them.
  bool fairshare_is_stale_ = true;
  /// Those of ended jobs wait here for the end of the period, since nothing reads usage sooner.
  std::vector<Charge> charges_;
  /// Kept up only without Fair Tree.
  std::vector<double> usage_before_;
};

}  // namespace fairwarp::slurm
