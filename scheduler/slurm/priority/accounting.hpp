#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "host/text/values/local_time.hpp"
#include "kernels/backend.hpp"
#include "scheduler/slurm/jobs/running_job.hpp"
#include "scheduler/slurm/priority/usage_log.hpp"

namespace fairwarp::slurm {

/// Charges running jobs to their associations, decays usage, and turns it into fairshare factors.
///
/// It owns the priority passes. The host's always hold the tree. While a GPU's do the work, the
/// host only logs decays and charges, and so can reach the same usage and take over at any time.
class Accounting {
 public:
  /// Starts from the site's tree and usage. Throws InputError if charges could overflow.
  Accounting(const Layout& layout, Ledger& ledger, Execution execution);
  /// A copy, for a copy of the controller. Its passes have no queue yet.
  Accounting(const Accounting& other, const Layout& layout, Ledger& ledger);

  /// Those that are to rank the queue.
  PriorityPasses& passes() { return gpu_ ? *gpu_ : *host_; }
  /// It is never kAuto.
  Backend backend() const;
  /// Whether passes over so many entries should now move to a GPU.
  bool wants_gpu(std::size_t entries);
  // After these, passes() has no queue.
  void move_to_gpu(std::size_t entries);
  void leave_gpu();

  /// Call it after an association was put or removed. A removal takes its usage away.
  void note_change(AssocId assoc);
  /// Sets the usage of exactly these associations. If a GPU fails, the host has it already.
  void set_usage(std::span<const AssocId> ids, std::span<const double> usage);
  /// Likewise, as the last period found it. Only the algorithms from before Fair Tree read that.
  void set_usage_before(AssocId assoc, double usage) { usage_before_[index(assoc)] = usage; }

  /// Of a job that has been vacated.
  void job_ended(RunningJob& job, Instant now);
  /// Charges a job that ran `during` before `now`, as the periods since would have left it.
  void charge_past(const RunningJob& job, Interval during, Instant now);
  /// Call it before anything else is charged, after all the charge_past().
  void close_past();

  /// Ends a PriorityCalcPeriod: decays all usage, and charges the running jobs.
  void close_period(Instant now, RunningJobs& running);
  /// What a job is charged for a run at this rate, which decays over its own length.
  double charge_for(Duration ran, double rate) const;
  /// close_period(), for a caller that works out the charges. If a GPU fails, the host has them
  /// already.
  void decay_and_charge(Duration elapsed, std::span<const Charge> charges);
  /// Brings the fairshare factors up to usage as the last period left it, and returns whether they
  /// were stale. Where PrivateData hid that usage, they are the captured ones.
  bool freshen_fairshare();
  /// Of each association, as the last period left it.
  std::span<const double> usage() { return host().usage(); }
  std::span<const double> usage_before() const { return usage_before_; }

 private:
  const ShareTree& tree() const;
  /// With the log and the changes to the tree taken in.
  PriorityPasses& host();
  void charge(RunningJob& job, Instant now, bool holds_claim);
  double decay_over(Duration time) const;
  void reset_if_due(Instant now);
  void apply(double decay, std::span<const Charge> charges);
  void send_charges();

  const Layout& layout_;
  const Config& config_;
  Ledger& ledger_;
  Execution execution_;
  std::unique_ptr<PriorityPasses> host_;
  std::unique_ptr<PriorityPasses> gpu_;
  bool gpu_has_tree_ = false;
  /// What `gpu_` has done and `host_` has not. It is empty while changes to the tree wait.
  UsageLog log_;
  /// The most entries and associations that were found too few for a GPU.
  std::optional<std::size_t> too_few_for_gpu_;

  /// The site's tree with its stored order, unless the site has that itself.
  ShareTree configured_;
  /// The associations that the host's passes have yet to hear of, and those that were removed.
  std::vector<AssocId> changed_;
  std::vector<AssocId> removed_;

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

/// The same execution without a GPU.
Execution on_host(Execution execution);

}  // namespace fairwarp::slurm
