#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "apps/cli/inputs/open_site.hpp"
#include "scheduler/simulation/simulation.hpp"
#include "scheduler/slurm/simulated/listing.hpp"

namespace fairwarp {

/// A site's history, replayed under one policy as far as a view needs it.
class ReplayedSite {
 public:
  /// Reads `--site` and `--workload`, and makes the policy with `--set`. Nothing has happened yet.
  /// With no history the workload has no jobs, and the site stays idle.
  ReplayedSite(const SiteOptions& options, std::string_view policy);

  /// To `--at`, or else with a notice to the first second at which most jobs wait.
  void run_to_moment();
  /// To `--at`, or else through the second in which the job first starts or leaves the queue.
  /// Throws InputError if it is not yet submitted at `--at`.
  void run_to_start_of(JobId job);

  /// The job that an id such as `56` or `56_2` names. Throws InputError if there is none.
  JobId find_job(std::string_view id) const;
  /// The runs that the job of run_to_start_of() has had so far, and how it left the queue.
  const std::vector<Run>& ended_runs() const { return ended_runs_; }

  /// Under the slurm policy, the controller at this moment.
  slurm::Listing listing() const { return policy<slurm::Listable>().listing(now_, past_); }

  /// The moment shown. The policy's last step may be earlier, but none is due until after it.
  Instant now() const { return now_; }
  const LocalTime& clock() const { return clock_; }
  const SiteFiles& files() const { return files_; }
  const Workload& workload() const { return simulation_ ? simulation_->workload() : idle_site_; }
  /// As the class that it is, or an interface that it has.
  template <class Kind>
  Kind& policy() const {
    return dynamic_cast<Kind&>(simulation_ ? simulation_->policy() : *idle_policy_);
  }

 private:
  void run_until(Instant moment);
  /// Returns whether the job that is followed has started or left.
  bool step();
  Instant busiest_moment() const;

  SiteOptions options_;
  SiteFiles files_;
  LocalTime clock_{"UTC"};
  std::unique_ptr<Simulation> simulation_;
  Workload idle_site_;
  std::unique_ptr<Policy> idle_policy_;
  Instant now_{};
  std::optional<JobId> followed_;
  std::vector<Run> ended_runs_;
  std::vector<slurm::PastJob> past_;
};

}  // namespace fairwarp
