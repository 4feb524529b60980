#pragma once

#include <span>

#include "host/workload/workload.hpp"

namespace fairwarp::slurm {

class Controller;

/// A job that has left a simulation for good.
struct PastJob {
  JobId job{};
  /// From kNever, if it never ran.
  Interval during;
  bool has_succeeded = false;
};

/// What the simulated Slurm policy is besides a Policy.
class Capturable {
 public:
  virtual ~Capturable() = default;

  /// The site as a capture at `now` would give it, so that every view can take it: jobs, usage and
  /// the states of nodes. No step may be due before then. Of `past` it lists those that a waiting
  /// job depends on.
  virtual Site capture(Instant now, std::span<const PastJob> past) = 0;
};

Site capture_controller(Controller& controller, const Workload& workload, Instant now,
                        std::span<const PastJob> past);

}  // namespace fairwarp::slurm
