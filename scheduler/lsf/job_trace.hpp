#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "kernels/arithmetic/dynamic_priority.hpp"
#include "scheduler/lsf/obstacle.hpp"

namespace fairwarp::lsf {

/// A share account at one moment.
struct ShareAccountRow {
  std::string name;
  ShareUsage usage;
  /// How many of the usage's slots are reserved and not yet running.
  std::uint32_t reserved = 0;
  LoadTerms terms{};
  float priority = 0;
  /// What a saved `bqueues` showed.
  std::optional<double> printed_priority{};
};

/// One of the accounts through which a job is reached.
struct AccountRank {
  ShareAccountRow account;
  /// From 1, among the siblings that have pending jobs. It counts as one of them.
  std::size_t place = 1;
  std::size_t rivals = 1;
};

/// What became of one job, cycle by cycle.
struct JobTrace {
  JobId job{};
  /// How long each has held it up, until `since`. From then it is `obstacle`.
  std::map<Obstacle, Duration> waits{};
  Obstacle obstacle = Obstacle::kNextCycle;
  Instant since = kNever;
  /// Jobs that started while it waited, and those of them that were submitted after it.
  std::size_t others_started = 0;
  std::size_t later_started = 0;
  /// Since the last cycle that did not start it.
  std::vector<JobId> ended{};

  struct Dispatch {
    Instant time;
    /// From the top down, just before the job was charged. Empty without fairshare.
    std::vector<AccountRank> accounts;
    /// From 1, among the starts of its cycle.
    std::size_t place;
    bool has_backfilled;
    std::optional<Instant> reserving_since;
  };
  /// The job's latest dispatch.
  std::optional<Dispatch> dispatch{};

  void wait_for(Obstacle next, Instant now) {
    if (now > since) waits[obstacle] += now - since;
    obstacle = next;
    since = now;
  }
};

}  // namespace fairwarp::lsf
