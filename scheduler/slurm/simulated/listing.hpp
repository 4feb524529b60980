#pragma once

#include <memory>
#include <span>

#include "host/workload/workload.hpp"

namespace fairwarp::slurm {

class Controller;
struct ListedController;

/// A job that has left a simulation for good.
struct PastJob {
  JobId job{};
  /// From kNever, if it never ran.
  Interval during;
  bool has_succeeded = false;
};

/// A copy of a simulation's controller, for the views to ask, and its site for them to print from.
struct Listing {
  /// With the controller's usage, the states of its nodes, and a row for each of its jobs. Of the
  /// past jobs it has those that a waiting job depends on.
  Site site;
  std::shared_ptr<const ListedController> live;
};

/// What the simulated Slurm policy is besides a Policy.
class Listable {
 public:
  virtual ~Listable() = default;

  /// No step may be due before `now`.
  virtual Listing listing(Instant now, std::span<const PastJob> past) = 0;
};

Listing listing_of(Controller& controller, const Workload& workload, Instant now,
                   std::span<const PastJob> past);

}  // namespace fairwarp::slurm
