#pragma once

#include <absl/container/flat_hash_map.h>

#include <string>
#include <vector>

#include "host/workload/workload.hpp"
#include "scheduler/simulation/formula.hpp"

namespace fairwarp::classic {

/// The option `order`: the job for which a formula is highest goes first, and of equal ones the
/// older. Before them all go the jobs that a warm start finds running.
class FormulaOrder {
 public:
  /// The lesser goes first.
  struct Rank {
    double value;
    JobId job;

    bool operator<(const Rank& other) const {
      return value != other.value ? value > other.value : job < other.job;
    }
  };

  /// Throws InputError if the formula is wrong.
  FormulaOrder(const Workload& workload, const std::string& formula);

  /// If not, a job's rank never changes.
  bool depends_on_time() const { return depends_on_time_; }

  /// Whether `later`, which has the higher id, is sure to stay behind a job for as long as both
  /// wait.
  bool stays_behind(JobId job, JobId later);

  // These throw InputError if a value is not finite.
  Rank rank(JobId job, Instant now);
  void sort(std::vector<JobId>& queue, Instant now);

 private:
  const Workload& workload_;
  const JobTable& jobs_;
  RunOption origin_;
  Formula formula_;
  bool depends_on_time_;
  std::vector<Rank> ranks_;
  /// By limit, nodes and processors: whether a job's value never falls with its age.
  absl::flat_hash_map<std::tuple<std::int64_t, std::uint32_t, std::uint32_t>, bool> favours_age_;
};

}  // namespace fairwarp::classic
