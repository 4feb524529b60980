#pragma once

#include <algorithm>
#include <cstdint>

#include "kernels/core/known_value.hpp"
#include "scheduler/simulation/policy.hpp"

namespace fairwarp {

/// What every measurement of one simulation agrees on: when it begins, what the machine has, and
/// what a run holds and waits for. The workload outlives it.
class Scope {
 public:
  explicit Scope(const Workload& workload);

  const Workload& workload() const { return workload_; }
  const JobTable& jobs() const { return workload_.jobs; }
  /// The first submission, or the moment of a warm start.
  Instant begin() const { return begin_; }
  /// Up to the last submission. The simulation will last longer.
  Interval arrivals() const;
  double cpus() const { return cpus_; }
  double gpus() const { return gpus_; }
  const TresAmounts& gpus_by_type() const { return gpus_by_type_; }
  const TresAmounts& gpus_on(KindId kind) const { return gpus_by_kind_[kind]; }

  /// Whether the policy started it, and not the history before a warm start.
  bool is_measured(const Run& run) const { return run.has_run() && run.during.begin >= begin_; }
  /// Whether it is the last run of a job that the history also started.
  bool has_recorded_start(const Run& run) const {
    const Instant recorded = jobs().recorded_start[run.job];
    return recorded != kNever && recorded >= jobs().submit[run.job] &&
           run.ending != Ending::kRequeued;
  }

  /// The part of an interval from begin() on, which may be empty.
  Interval clipped(Interval during) const {
    const Instant first = std::max(during.begin, begin_);
    return {first, std::max(first, during.end)};
  }
  /// While it was eligible and waited. Empty for a job that can never start.
  Interval queued(const Run& run) const {
    const Instant left = run.has_run() ? run.during.begin : run.during.end;
    return clipped({grant_of(run).eligible, left == kNever ? begin_ : left});
  }

  std::uint32_t nodes_of(const Run& run) const {
    return run.nodes.empty() ? jobs().nodes[run.job] : node_count(run.nodes);
  }
  double gpus_of(const Run& run) const {
    if (gpus_ == 0) return 0;
    const GpuRequest& asked = gpu_requests_[jobs().request[run.job]];
    return std::max(asked.in_all, asked.per_node * nodes_of(run));
  }

  static const Start::Grant& grant_of(const Run& run) { return known_value(run.grant); }

 private:
  struct GpuRequest {
    double per_node;
    double in_all;
  };

  const Workload& workload_;
  Instant begin_;
  double cpus_ = 0;
  double gpus_ = 0;
  TresAmounts gpus_by_type_;
  Column<KindId, TresAmounts> gpus_by_kind_;
  Column<RequestId, GpuRequest> gpu_requests_;
};

}  // namespace fairwarp
