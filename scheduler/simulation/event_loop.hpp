#pragma once

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "host/jobs/job_table.hpp"
#include "scheduler/simulation/policy.hpp"

namespace fairwarp {

/// Drives a policy through a workload, one eventful second at a time. Beyond the job table it
/// holds only the running jobs.
class EventLoop {
 public:
  EventLoop(const Workload& workload, Policy& policy);

  bool done() const { return finished_ == jobs_.size(); }
  std::size_t finished() const { return finished_; }
  /// The second of the last step.
  Instant now() const { return now_; }
  /// The second of the next step, or kNever.
  Instant next_second() const;
  std::size_t running() const { return ends_.size(); }
  /// The jobs that have arrived, and neither run nor have finished.
  std::size_t waiting() const { return submitted_count_ - finished_ - running(); }
  /// Whether the last step started the job.
  bool has_started(JobId job) const { return std::ranges::count(starts_, job, &Start::job) > 0; }

  /// Goes to the next eventful second. Returns the runs that ended in it, in the order they
  /// started, and then those that the policy stopped. They are valid until the next call.
  std::span<const Run> step();

 private:
  struct End {
    Instant time;
    std::uint32_t start_order;
    std::uint32_t slot;

    /// Without a branch, which the heap would mispredict at every level.
    bool operator>(const End& other) const {
      return time + Duration{start_order > other.start_order ? 1 : 0} > other.time;
    }
  };

  Instant arrival(std::size_t row) const { return std::max(arrivals_[id_at<JobId>(row)], begin_); }
  Start::Grant request_of(JobId job) const;
  void begin_run(Start& start);
  void end_run(std::uint32_t slot);
  void apply(const Stop& stop);
  void restore_beginning(Run& run) const;

  const Workload& workload_;
  const JobTable& jobs_;
  Policy& policy_;
  const Column<JobId, Instant>& arrivals_;
  Instant begin_;
  Instant now_;
  std::size_t submitted_count_ = 0;
  std::uint32_t started_ = 0;
  std::size_t finished_ = 0;

  /// A heap with the earliest on top. Runs stay put in `running_`, so that it moves little.
  std::vector<End> ends_;
  std::vector<Run> running_;
  std::vector<std::uint32_t> free_slots_;

  /// Of the running jobs. It is made when a policy first stops one.
  std::optional<absl::flat_hash_map<JobId, std::uint32_t>> slots_;

  std::vector<Run> ended_;
  std::vector<JobId> submitted_;
  std::vector<Start> starts_;
};

}  // namespace fairwarp
